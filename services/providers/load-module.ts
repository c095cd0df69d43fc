import { createHash } from "node:crypto";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { type BuildFailure, build, type Plugin } from "esbuild";
import { Problem } from "../../model/problem.ts";
import { packagePath } from "../package-root.ts";

/** By the hash of their code. Node never unloads a module, so one that has not changed is not loaded again. */
const loaded = new Map<string, unknown>();

const thisPackage: Plugin = {
  name: "statetape",
  setup(bundler) {
    const path = pathToFileURL(packagePath("dist/engine.js")).href;
    bundler.onResolve({ filter: /^statetape\/engine$/ }, () => ({ path, external: true }));
  },
};

/** Runs a user's TypeScript or JavaScript file with this process's rights, and gives its default export. */
export async function loadModule(file: string): Promise<unknown> {
  const code = await bundle(file);
  const hash = createHash("sha256").update(code).digest("hex");
  if (loaded.has(hash)) return loaded.get(hash);
  const folder = await mkdtemp(join(tmpdir(), "statetape-module-"));
  try {
    await writeFile(join(folder, "module.mjs"), code);
    process.setSourceMapsEnabled(true);
    loaded.set(hash, (await import(pathToFileURL(join(folder, "module.mjs")).href)).default);
    return loaded.get(hash);
  } catch (error) {
    throw thrownBy(file, error);
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** What a user's code threw, and where in their own files. `instead` replaces its message. */
export function thrownBy(subject: string, error: unknown, instead?: string): Problem {
  const frames =
    error instanceof Error ? [...(error.stack ?? "").matchAll(/^ {4}at (?:.* \()?(.+?):(\d+):\d+\)?$/gm)] : [];
  const [, file, line] = frames.find(([, path]) => path!.startsWith("/") && !isOurs(path!)) ?? [];
  const message = instead ?? (error instanceof Error ? error.message : String(error));
  return new Problem("invalid", `${file ? `${file}, line ${line}` : subject}: ${message}`);
}

function isOurs(path: string): boolean {
  return ["dist", "services", "node_modules"].some((folder) => path.startsWith(packagePath(folder)));
}

async function bundle(file: string): Promise<string> {
  const url = JSON.stringify(pathToFileURL(file).href);
  try {
    const { outputFiles } = await build({
      entryPoints: [file],
      // With this as the base of the source map, stack traces give whole paths.
      outfile: "/module.mjs",
      sourceRoot: "/",
      sourcemap: "inline",
      sourcesContent: false,
      write: false,
      bundle: true,
      format: "esm",
      platform: "node",
      target: "node20",
      banner: {
        js: `import { createRequire as __requireFrom } from "node:module"; const require = __requireFrom(${url});`,
      },
      define: {
        "import.meta.url": url,
        "import.meta.filename": JSON.stringify(file),
        "import.meta.dirname": JSON.stringify(dirname(file)),
      },
      plugins: [thisPackage],
      logLevel: "silent",
    });
    return outputFiles[0]!.text;
  } catch (error) {
    const [first] = (error as BuildFailure).errors ?? [];
    if (!first) throw error;
    throw new Problem(
      "invalid",
      `${first.location ? `${first.location.file}, line ${first.location.line}` : file}: ${first.text}`,
    );
  }
}
