import { Problem } from "../../../model/problem.ts";
import type { Value } from "../../../model/value.ts";

export interface AddressParts {
  module?: string | undefined;
  mode: string;
  type: string;
  name: string;
  key?: Value | undefined;
}

const ESCAPES: Record<string, string> = {
  "\n": "\\n",
  "\r": "\\r",
  "\t": "\\t",
  '"': '\\"',
  "\\": "\\\\",
  "${": "$${",
  "%{": "%%{",
};

/** An instance's address, spelled as the tools spell it in plans and streams. */
export function formatAddress({ module, mode, type, name, key }: AddressParts): string {
  return `${module ? `${module}.` : ""}${mode === "data" ? "data." : ""}${type}.${name}${formatKey(key)}`;
}

function formatKey(key: Value | undefined): string {
  if (key === undefined || key === null) return "";
  if (typeof key === "number") return `[${key}]`;
  if (typeof key !== "string") throw new Problem("invalid", 'an "index_key" is neither a number nor text');
  return `["${key.replace(/[$%]\{|["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (text) => ESCAPES[text] ?? escapeCodePoint(text))}"]`;
}

function escapeCodePoint(char: string): string {
  const hex = char.codePointAt(0)!.toString(16);
  return hex.length > 4 ? `\\U${hex.padStart(8, "0")}` : `\\u${hex.padStart(4, "0")}`;
}

/** Turns `module.a.provider["SOURCE"].ALIAS`, or the older `provider.NAME.ALIAS`, into `SOURCE#ALIAS`. */
export function parseProvider(reference: string | undefined, resourceType: string): string {
  const [, source, name, alias] =
    /^(?:module\.[^.]+\.)*provider(?:\["([^"]+)"\]|\.([\w-]+))(?:\.(.+))?$/.exec(reference ?? "") ?? [];
  const provider = source ?? name ?? resourceType.split("_")[0]!;
  return alias ? `${provider}#${alias}` : provider;
}
