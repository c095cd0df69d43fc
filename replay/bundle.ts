// Policies become one script each, on the machine that has their files. Bundling reads them and runs nothing.
import { basename, dirname, join, resolve } from "node:path";
import type { BuildFailure, BuildOptions, Plugin } from "esbuild";
import { Problem } from "../model/problem.ts";

/** A script that sets the variable `EXPORTS`, and the map that leads back to its sources. */
export interface Bundle {
  code: string;
  map: string;
}

export const EXPORTS = "__exports";

/** Sources that are part of statetape have this in front of their names, wherever it is installed. */
export const OWN_SOURCE = "statetape:";

/** This module and the built chunks both lie one folder below the package's root. */
const ROOT = join(import.meta.dirname, "..");

/** A user's file. `inputs` are the files that it is made of. */
export function bundleFile(file: string): Promise<Bundle & { inputs: string[] }> {
  return bundle({ entryPoints: [resolve(file)], absWorkingDir: dirname(resolve(file)) });
}

/** Several files in a folder, as one. Those that export no policy are there to be imported, and are passed over. */
export function bundleFiles(folder: string, files: string[]): Promise<Bundle & { inputs: string[] }> {
  const contents = `${files.map((file, index) => `import * as m${index} from ${JSON.stringify(file)};`).join("")}
    const exported = [${files.map((_, index) => `m${index}`)}].map((m) => m.default ?? Object.values(m)).flat(2);
    export default [...new Set(exported)].filter((item) => item?.check || item?.types);`;
  return bundle({ stdin: { contents, resolveDir: resolve(folder) }, absWorkingDir: resolve(folder) });
}

/** Generated TypeScript, which can import statetape's own dependencies. */
export function bundleSource(contents: string, name: string): Promise<Bundle> {
  return bundle({
    stdin: { contents, sourcefile: basename(name), loader: "ts", resolveDir: ROOT },
    absWorkingDir: ROOT,
  });
}

/** A file of this package. */
export function bundleOwn(file: string): Promise<Bundle> {
  return bundle({ entryPoints: [file], absWorkingDir: ROOT });
}

const policyApi: Plugin = {
  name: "policy-api",
  setup(build) {
    const path = join(ROOT, "replay/policy.entry.ts");
    build.onResolve({ filter: /^statetape\/policy$/ }, () => ({ path }));
    // A policy that uses no helper is then bundled without them.
    build.onResolve({ filter: /^\.\/.*\.ts$/ }, ({ importer, resolveDir, path: name }) =>
      importer === path || dirname(importer) === join(ROOT, "replay/helpers")
        ? { path: join(resolveDir, name), sideEffects: false }
        : undefined,
    );
  },
};

async function bundle(options: BuildOptions & { absWorkingDir: string }): Promise<Bundle & { inputs: string[] }> {
  const { build } = await import("esbuild");
  const folder = options.absWorkingDir;
  const { outputFiles, metafile } = await build({
    ...options,
    bundle: true,
    format: "iife",
    globalName: EXPORTS,
    platform: "neutral",
    mainFields: ["module", "main"],
    target: "es2023",
    // Without paths and comments in it, a bundle's hash is the same on every machine.
    minify: true,
    legalComments: "none",
    banner: { js: '"use strict";' },
    sourcemap: "external",
    sourcesContent: false,
    outfile: "bundle.js",
    write: false,
    metafile: true,
    logLevel: "silent",
    plugins: [policyApi],
  }).catch(explain);
  const text = (suffix: string): string => outputFiles!.find(({ path }) => path.endsWith(suffix))!.text;
  const map = JSON.parse(text(".map"));
  map.sources = map.sources.map((source: string) => nameOf(resolve(folder, source), source));
  const inputs = Object.keys(metafile!.inputs).map((input) => resolve(folder, input));
  return { code: text(".js"), map: JSON.stringify({ ...map, names: [] }), inputs };
}

function nameOf(path: string, relative: string): string {
  const library = /^.*node_modules[\\/](?!statetape[\\/])(.*)/.exec(path)?.[1];
  const isOwn = ["replay", "model"].some((folder) => path.startsWith(join(ROOT, folder, "/")));
  return library ? OWN_SOURCE + library : isOwn ? OWN_SOURCE + path.slice(ROOT.length + 1) : relative;
}

function explain({ errors, message }: BuildFailure): never {
  const faults = errors?.slice(0, 5).map(({ location, text }) => {
    const hint = text.startsWith('Could not resolve "node:') ? " (a policy has no access to Node's modules)" : "";
    return `${location ? `${location.file}:${location.line}: ` : ""}${text}${hint}`;
  });
  throw new Problem("invalid", faults?.join("\n") ?? message);
}
