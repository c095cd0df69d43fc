import { readFileSync } from "node:fs";
import { brotliDecompressSync } from "node:zlib";
import { packagePath } from "../package-root.ts";

/**
 * Fifteen real OpenTofu deployments against an AWS emulator, by file name: a folder for each, and `story.json` with
 * what happened in them. Their secrets are throwaway.
 */
export function exampleFiles(): Record<string, string> {
  return JSON.parse(brotliDecompressSync(readFileSync(packagePath("examples/shop-prod.json.br"))).toString());
}
