// From the POLICY arguments of a command to what is sent. This runs on the machine that has the files.
import { existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { Problem } from "../../model/problem.ts";
import { bundleFile, bundleFiles } from "../../replay/bundle.ts";
import { type AnalyzerSource, findAnalyzers } from "../analyzers/sources.ts";
import type { PolicyChoice } from "./schemas.ts";

export interface Choices {
  policies: PolicyChoice[];
  /** These run here, and never on a server. */
  analyzers: AnalyzerSource[];
  /** The files and folders that all this came from. */
  files: string[];
}

const SCRIPT = /\.[cm]?[jt]s$/;
const NOT_A_POLICY = /\.(?:test|spec|config|d)\.[cm]?[jt]s$/;
const ANALYZER_FOLDER = /^PulumiPolicy\.yaml$|\.analyzer\.(?:ya?ml|json)$/;

/** `set` holds settings, each as `NAME=VALUE`. */
export async function choosePolicies(
  args: string[],
  { set = [] }: { set?: string[] | undefined } = {},
): Promise<Choices> {
  const config = Object.fromEntries(set.map(parseSetting));
  const { analyzers, schemas, rest } = await findAnalyzers(args);
  const files = args.filter((arg) => existsSync(arg)).map((arg) => resolve(arg));
  const choose = async (arg: string): Promise<PolicyChoice> => {
    if (!existsSync(arg)) {
      if (/^\.{0,2}\/|\.(?:[cm]?[jt]s|rego|cue|json|ya?ml)$/.test(arg))
        throw new Problem("not-found", `there is no file ${arg}`);
      return { name: arg, config };
    }
    const { inputs, ...bundle } = await bundleOf(arg);
    files.push(...inputs);
    return { bundle, file: arg, config };
  };
  const policies = await Promise.all(rest.map(choose));
  for (const source of schemas) {
    const { schemaBundle } = await import("../analyzers/schema.ts");
    const { code, map } = await schemaBundle(source);
    policies.push({ bundle: { code, map }, file: source.file });
  }
  if (set.length > 0 && rest.length === 0) throw new Problem("invalid", "--set applies only to TypeScript policies");
  return { policies, analyzers, files };
}

function bundleOf(path: string): ReturnType<typeof bundleFile> {
  if (statSync(path).isDirectory()) {
    const scripts = scriptsIn(path, ".");
    if (scripts.length === 0) throw new Problem("invalid", `there is no policy in the folder ${path}`);
    return bundleFiles(path, scripts);
  }
  if (SCRIPT.test(path)) return bundleFile(path);
  throw new Problem("invalid", `${path} is not a policy: those are TypeScript, JavaScript, Rego, CUE or JSON Schema`);
}

function scriptsIn(root: string, folder: string): string[] {
  const names = readdirSync(join(root, folder)).sort();
  if (names.some((name) => ANALYZER_FOLDER.test(name))) return [];
  return names.flatMap((name) => {
    const path = `${folder}/${name}`;
    if (name.startsWith(".") || name === "node_modules") return [];
    if (statSync(join(root, path), { throwIfNoEntry: false })?.isDirectory()) return scriptsIn(root, path);
    return SCRIPT.test(name) && !NOT_A_POLICY.test(name) ? [path] : [];
  });
}

function parseSetting(text: string): [string, string] {
  const at = text.indexOf("=");
  if (at < 1) throw new Problem("invalid", "write a setting as NAME=VALUE, such as --set regions=eu-west-1,eu-west-2");
  return [text.slice(0, at), text.slice(at + 1)];
}
