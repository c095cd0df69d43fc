// A caller's text must not reach the server's files. A bundler can be led to them in more ways than imports (globs,
// source map comments), so the text is only transformed, which has no file system, and gets its imports as it runs.
import { type TransformFailure, transform } from "esbuild";
import { Problem } from "../../model/problem.ts";
import { type Bundle, EXPORTS } from "../../replay/bundle.ts";
import { ownBundle } from "../../replay/own-bundles.ts";
import type { Core } from "../core.ts";

const FILE = "policy.ts";

const REQUIRE = `var require = ((api) => (name) => {
  if (name === "statetape/policy") return api;
  throw new Error("a policy that is written here can import only statetape/policy");
})(${EXPORTS});`;

const policyApi = (): Bundle => ownBundle("policy-api");

export async function bundleText(core: Core, source: string): Promise<{ bundle: Bundle; file: string }> {
  const { code, map } = await transform(source, {
    loader: "ts",
    sourcefile: FILE,
    format: "iife",
    globalName: EXPORTS,
    target: "es2023",
    banner: core.use(policyApi).code + REQUIRE,
    sourcemap: "external",
    sourcesContent: false,
  }).catch(({ errors: [first] }: TransformFailure) => {
    throw new Problem("invalid", `${FILE}:${first!.location?.line ?? 1}: ${first!.text}`);
  });
  return { bundle: { code, map }, file: FILE };
}
