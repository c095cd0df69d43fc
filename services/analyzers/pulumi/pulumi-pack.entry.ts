// Starts the policy pack in the current folder. Pulumi's own launcher fails beside TypeScript 7, and checks types slowly.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const load = createRequire(import.meta.url);

load.extensions[".ts"] = (module, file) => {
  const { transformSync } = load("esbuild") as typeof import("esbuild");
  const { code } = transformSync(readFileSync(file, "utf8"), { loader: "ts", format: "cjs", sourcefile: file });
  (module as unknown as { _compile(code: string, file: string): void })._compile(code, file);
};

try {
  const exported = load(join(process.cwd(), "/"));
  if (typeof exported === "function") await exported();
} catch (error) {
  console.error(String(error).split("\nRequire stack")[0]);
  process.exit(1);
}
