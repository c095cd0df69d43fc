// Bundles the program. Loading a few chunks starts several times faster than loading each dependency's files.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";

const ENTRY = /\.(entry|worker)\.ts$/;
const BUNDLED =
  /^(hono|@hono\/node-server|zod|drizzle-orm|lru-cache|lossless-json|picomatch|get-east-asian-width|commander|@commander-js\/extra-typings)(\/|$)/;

const entryPoints = ["replay", "services"]
  .filter((folder) => existsSync(folder))
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)))
  .filter((file) => ENTRY.test(file))
  .map((file) => ({ in: file, out: basename(file).replace(/(\.entry)?\.ts$/, "") }));

const externalPackages = {
  name: "external-packages",
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, ({ path, kind, importer }) => {
      const inside = kind === "entry-point" || BUNDLED.test(path) || importer.includes("node_modules");
      return inside ? undefined : { external: true };
    });
  },
};

rmSync("dist", { recursive: true, force: true });
const forNode = {
  outdir: "dist",
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20.20",
  // Names are kept, for stack traces.
  minifySyntax: true,
  // Bundled CommonJS packages need `require` for the modules of Node itself.
  banner: {
    js: `import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);`,
  },
  chunkNames: "chunk-[hash]",
  plugins: [externalPackages],
  logLevel: "warning",
};
// A worker needs nearly all of its code, and each further file costs it about a millisecond.
const isWorker = (entry) => entry.out.endsWith(".worker");
const workers = build({ ...forNode, entryPoints: entryPoints.filter(isWorker) });
const program = build({ ...forNode, entryPoints: entryPoints.filter((entry) => !isWorker(entry)), splitting: true });
const web = build({
  entryPoints: ["main.tsx", "style.css", "index.html", "logo.svg"].map((name) => join("services/web/app", name)),
  outdir: "dist/web",
  loader: { ".html": "copy", ".svg": "copy" },
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  chunkNames: "chunk-[hash]",
  logLevel: "warning",
});
await Promise.all([program, workers, web]);
await import("../dist/write-bundles.js");
