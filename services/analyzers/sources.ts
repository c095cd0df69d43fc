// Tells what kind of policy each file or folder holds, and reads it.
import { hash } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import * as z from "zod";
import { Problem } from "../../model/problem.ts";
import type { Core } from "../core.ts";
import { validate } from "../validate.ts";
import { parseYaml } from "../yaml.ts";
import { analyzerSettings } from "./area.ts";
import { type Files, filesIn, isFile, MANIFEST, PACK, readdirOf, readFiles, readText } from "./policy-files.ts";

interface Source<Kind> {
  kind: Kind;
  name: string;
  hash: string;
  timeoutSeconds: number;
}

export type RegoSource = Source<"rego"> & { files: Files; data: Files; namespaces?: string[] | undefined };
export type CueSource = Source<"cue"> & { files: Files };
export type ProgramSource = Source<"program"> & { folder: string; command: string[]; config: Record<string, unknown> };
export type PackSource = Source<"pulumi"> & { folder: string; config: Record<string, unknown> };

/** Each of these runs a program, so the API must never accept one. */
export type AnalyzerSource = RegoSource | CueSource | ProgramSource | PackSource;

/** One JSON Schema, and the files beside it that it may refer to. */
export interface SchemaSource {
  file: string;
  files: Files;
}

export interface Found {
  analyzers: AnalyzerSource[];
  schemas: SchemaSource[];
  /** The arguments that name policies of other kinds, or as well. */
  rest: string[];
}

const TIMEOUT_SECONDS = 60;
const SCHEMA = /\.schema\.(?:ya?ml|json)$/;
const DATA = /\.(?:ya?ml|json)$/;

const paths = z.union([z.string().transform((path) => [path]), z.array(z.string()).min(1)]);
const config = z.record(z.string(), z.unknown()).default({});
const timeoutSeconds = z.number().positive().max(3600).default(TIMEOUT_SECONDS);
const MANIFESTS = {
  command: z.strictObject({ command: z.array(z.string()).min(1), config, timeoutSeconds }),
  rego: z.strictObject({ rego: paths, data: paths.optional(), namespaces: paths.optional(), timeoutSeconds }),
  cue: z.strictObject({ cue: paths, timeoutSeconds }),
  pulumi: z.strictObject({ pulumi: z.string(), config, timeoutSeconds }),
};

/** As conftest and cue would, it takes all the Rego as one program, and the CUE files that are named as one package. */
export async function findAnalyzers(args: string[]): Promise<Found> {
  const found: Found = { analyzers: [], schemas: [], rest: [] };
  const loose: Record<"rego" | "cue", string[]> = { rego: [], cue: [] };
  for (const arg of args) {
    const files = existsSync(arg) ? filesIn(arg) : [];
    const manifests = files.filter((file) => MANIFEST.test(file));
    // A manifest speaks for its folder, which holds its program or rules.
    const free = files.filter((file) => !manifests.some((each) => !relative(dirname(each), file).startsWith("..")));
    const packs = free.filter((file) => basename(file) === PACK);
    const schemas = free.filter((file) => basename(file) !== PACK && (file === arg ? DATA : SCHEMA).test(file));
    const [rego, cue] = [".rego", ".cue"].map((suffix) => free.filter((file) => file.endsWith(suffix))) as [
      string[],
      string[],
    ];
    for (const manifest of manifests) found.analyzers.push(await readManifest(manifest));
    for (const pack of packs) found.analyzers.push(readPack(dirname(pack)));
    for (const file of schemas) found.schemas.push(readSchema(file));
    if (rego.length > 0) loose.rego.push(arg);
    if (cue.includes(arg)) loose.cue.push(arg);
    else for (const folder of cuePackages(cue)) found.analyzers.push(readCue([folder]));
    const claimed = [manifests, packs, schemas, rego, cue].some((list) => list.length > 0);
    if (!claimed || free.some((file) => /\.[cm]?[jt]s$/.test(file))) found.rest.push(arg);
  }
  if (loose.rego.length > 0) found.analyzers.push(readRego(loose.rego));
  if (loose.cue.length > 0) found.analyzers.push(readCue(loose.cue));
  return found;
}

/** What the server's configuration gives a name to. */
export async function configuredAnalyzers(core: Core, name: string): Promise<AnalyzerSource[] | undefined> {
  const { analyzers: configured } = core.config.get(analyzerSettings);
  if (!Object.hasOwn(configured, name)) return undefined;
  const { analyzers } = await findAnalyzers([core.config.path(configured[name]!)]);
  if (analyzers.length > 0) return analyzers;
  throw new Problem("invalid", `the path of the analyzer ${name} has no Rego, CUE, manifest or Pulumi policy pack`);
}

async function readManifest(file: string): Promise<AnalyzerSource> {
  const text = readText(file);
  const document = await parseYaml(text, file);
  const kind = (["command", "rego", "cue", "pulumi"] as const).find((key) => Object.hasOwn(Object(document), key));
  if (!kind) throw new Problem("invalid", `${file} must have one of command, rego, cue and pulumi`);
  const manifest = validate(MANIFESTS[kind], document, file);
  const folder = resolve(dirname(file));
  const at = (list: string[]): string[] => list.map((path) => resolve(folder, path));
  const own = { name: basename(file).replace(MANIFEST, ""), timeoutSeconds: manifest.timeoutSeconds };
  const rehash = <S extends AnalyzerSource>(source: S): S => ({ ...source, ...own, hash: hashOf([source.hash, text]) });
  if ("cue" in manifest) return rehash(readCue(at(manifest.cue)));
  if ("pulumi" in manifest) return rehash({ ...readPack(resolve(folder, manifest.pulumi)), config: manifest.config });
  if ("rego" in manifest) {
    return rehash({
      ...readRego(at(manifest.rego), manifest.data && at(manifest.data)),
      namespaces: manifest.namespaces,
    });
  }
  const scripts = at(manifest.command).filter((path) => !relative(folder, path).startsWith("..") && isFile(path));
  return { kind: "program", ...manifest, ...own, folder, hash: hashOf([text, scripts.map(readText)]) };
}

/** Without `dataPaths`, the data is what lies among the rules, and a folder named `data` is its root. */
function readRego(roots: string[], dataPaths?: string[]): RegoSource {
  const files = readFiles(roots, (file) => file.endsWith(".rego") && !file.endsWith("_test.rego"));
  const isData = (file: string): boolean => DATA.test(file) && !SCHEMA.test(file) && !MANIFEST.test(file);
  const data = Object.fromEntries(
    (dataPaths ?? roots).flatMap((root) =>
      Object.entries(readFiles([root], isData)).map(([name, text]) => [
        dataPaths ? name : name.replace(/^(?:.*\/)?data\//, ""),
        text,
      ]),
    ),
  );
  return { kind: "rego", ...describe(roots[0]!, [files, data]), files, data };
}

/** The folders that hold constraints. Those inside a module are only what its root imports. */
function cuePackages(files: string[]): string[] {
  const folders = [...new Set(files.map(dirname))];
  const modules = folders.filter((folder) => existsSync(join(folder, "cue.mod")));
  return folders.filter(
    (folder) => !modules.some((root) => root !== folder && !relative(root, folder).startsWith("..")),
  );
}

function readCue(roots: string[]): CueSource {
  const files = readFiles(roots, (file) => file.endsWith(".cue"));
  return { kind: "cue", ...describe(roots[0]!, files), files };
}

function readPack(folder: string): PackSource {
  const code = readdirOf(folder).filter((file) => isFile(file) && /\.(?:[cm]?[jt]s|json|yaml)$/.test(file));
  return { kind: "pulumi", ...describe(folder, code.map(readText)), folder: resolve(folder), config: {} };
}

function readSchema(file: string): SchemaSource {
  const beside = readdirOf(dirname(file)).filter(
    (other) => DATA.test(other) && isFile(other) && statSync(other).size < 2e6,
  );
  return {
    file: basename(file),
    files: Object.fromEntries([...beside, file].map((each) => [basename(each), readText(each)])),
  };
}

function describe(path: string, content: unknown): Omit<Source<never>, "kind"> {
  return {
    name: basename(resolve(path)).replace(/\.(?:rego|cue)$/, ""),
    hash: hashOf(content),
    timeoutSeconds: TIMEOUT_SECONDS,
  };
}

function hashOf(content: unknown): string {
  return hash("sha256", JSON.stringify(content));
}
