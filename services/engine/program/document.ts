// The document form: a stack as JSON or YAML, for Jsonnet, CUE or anything else to generate.
import { resolve } from "node:path";
import * as z from "zod";
import { canonicalJson } from "../../../model/json.ts";
import { parsePath } from "../../../model/path.ts";
import { about, Problem } from "../../../model/problem.ts";
import { isObject } from "../../../model/value.ts";
import { cidrSubnet } from "../../../replay/helpers/cidr.ts";
import { suggest } from "../../providers/coerce.ts";
import type { CustomProvider } from "../../providers/custom-definition.ts";
import { loadModule } from "../../providers/load-module.ts";
import { formatAddress } from "../../record/terraform/address.ts";
import { validate } from "../../validate.ts";
import { concat, outputOf, secret } from "./output.ts";
import type { Program, ProviderHandle, ResourceOptions } from "./program.ts";

const members = z.record(z.string(), z.unknown());
const documentSchema = z.strictObject({
  providers: z
    .record(
      z.string().regex(/^[\w-]+(?:\.[\w-]+)?$/),
      z
        .strictObject({ source: z.string().optional(), version: z.string().optional(), config: members.nullish() })
        .nullable(),
    )
    .default({}),
  // Required, so that a generator which printed nothing does not read as "delete everything".
  resources: z.record(z.string(), members.nullable()),
  outputs: members.default({}),
});

const FUNCTIONS: Record<string, (argument: unknown) => unknown> = {
  $ref: referenceTo,
  $literal: (value) => value,
  $secret: (value) => secret(inputOf(value)),
  $concat: (parts) => concat(Array.isArray(parts) ? parts.map(inputOf) : refuse("$concat takes a list")),
  $json: (input) => outputOf({ kind: "transform", input: inputOf(input), transform: canonicalJson }),
  $env: (name) => secret(process.env[String(name)] ?? refuse(`the environment variable ${name} is not set`)),
  $cidrSubnet: (input) =>
    outputOf({
      kind: "transform",
      input: inputOf(input),
      transform: (given: Parameters<typeof cidrSubnet>) => cidrSubnet(...given),
    }),
};

/** `folder` is where the paths of custom providers start from. */
export function programOf(content: unknown, file: string, folder: string): Program {
  const document = validate(documentSchema, content, file);
  return async (stack) => {
    const handles = new Map<string, ProviderHandle>();
    for (const [key, entry] of Object.entries(document.providers)) {
      const [name, alias] = key.split(".") as [string, string?];
      const { source = document.providers[name]?.source ?? name, version, config } = entry ?? {};
      const provider = /^[./]/.test(source) ? ((await loadModule(resolve(folder, source))) as CustomProvider) : source;
      const settings = about(`the provider ${key}`, () => inputOf(config)) as Record<string, unknown>;
      handles.set(key, stack.provider(provider as string, settings, { alias, version }));
    }
    for (const [address, body] of Object.entries(document.resources).sort(([a], [b]) => (a < b ? -1 : 1))) {
      const [, data, type, name] =
        /^(data\.)?([\w-]+)\.(.+)$/s.exec(address) ?? refuse(`${address} is not an address; write TYPE.NAME`);
      const { $provider, $options, ...attributes } = body ?? {};
      const [inputs, options] = about(address, () => [inputOf(attributes), inputOf($options)]);
      const handle = about(address, () => handleFor(handles, type!, $provider));
      handle[data ? "data" : "resource"](type!, name!, inputs as Record<string, unknown>, options as ResourceOptions);
    }
    for (const [name, value] of Object.entries(document.outputs))
      stack.output(
        name,
        about(`the output ${name}`, () => inputOf(value)),
      );
  };
}

function handleFor(handles: Map<string, ProviderHandle>, type: string, named: unknown): ProviderHandle {
  const key = String(named ?? type.split("_")[0]);
  return (
    handles.get(key) ??
    refuse(`there is no "${key}" under providers${named ? "" : "; add it, or name another with $provider"}`)
  );
}

function inputOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(inputOf);
  if (!isObject(value)) return value;
  const keys = Object.keys(value);
  const name = keys.find((key) => Object.hasOwn(FUNCTIONS, key));
  if (name && keys.length === 1) return FUNCTIONS[name]!(value[name]);
  // Taken as data, a misspelt or misplaced function would be deployed as text.
  if (name) refuse(`${name} must be alone in its object; wrap the object in $literal if it is data`);
  const meant = keys.length === 1 && keys[0]!.startsWith("$") ? suggest(keys[0]!, Object.keys(FUNCTIONS)) : "";
  if (meant) refuse(`there is no function ${keys[0]}${meant}`);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inputOf(item)]));
}

function referenceTo(text: unknown): unknown {
  const [, data, type, name, key, rest] =
    (typeof text === "string" &&
      /^(data\.)?([\w-]+)\.([^.[]+)(?:\[(\d+|"(?:[^"\\]|\\.)*")\])?(?:\.(.+))?$/s.exec(text)) ||
    refuse("$ref takes an address and a path, such as aws_vpc.main.id");
  const address = formatAddress({
    mode: data ? "data" : "managed",
    type: type!,
    name: name!,
    key: key && parsePath(`[${key}]`)[0],
  });
  return outputOf({ kind: "reference", address, path: parsePath(rest ?? "") });
}

function refuse(cause: string): never {
  throw new Problem("invalid", cause);
}
