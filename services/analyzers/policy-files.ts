import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { Problem } from "../../model/problem.ts";

/** Texts by their paths, which never lead upwards. */
export type Files = Record<string, string>;

export const MANIFEST = /\.analyzer\.(?:ya?ml|json)$/;
export const PACK = "PulumiPolicy.yaml";
const MAX_FILES = 5000;

export function readFiles(roots: string[], isWanted: (file: string) => boolean): Files {
  const files = new Map<string, string>();
  const seen = new Set<string>();
  for (const [index, root] of roots.entries()) {
    for (const file of filesIn(root).filter((each) => isWanted(each) && !seen.has(resolve(each)))) {
      const name = relative(root, file) || basename(file);
      files.set(files.has(name) ? `${index}-${name}` : name, readText(file));
      seen.add(resolve(file));
    }
  }
  return Object.fromEntries(files);
}

/** A Pulumi policy pack, and a subfolder with manifests, count as the files that mark them. */
export function filesIn(root: string): string[] {
  const found: string[] = [];
  const queue = [root];
  for (const path of queue) {
    if (queue.length > MAX_FILES) throw new Problem("too-large", `${root} has more than ${MAX_FILES} files`);
    if (isFile(path)) found.push(path);
    else if (path === root || existsSync(path)) {
      const inside = readdirOf(path);
      const manifests = inside.filter((file) => MANIFEST.test(file));
      const isPack = inside.includes(join(path, PACK));
      if (manifests.length > 0 && (isPack || path !== root)) found.push(...manifests);
      else queue.push(...(isPack ? [join(path, PACK)] : inside));
    }
  }
  return found;
}

export function readdirOf(folder: string): string[] {
  const names = reading(folder, () => readdirSync(folder).sort());
  return names.filter((name) => name[0] !== "." && name !== "node_modules").map((name) => join(folder, name));
}

export function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

export function readText(file: string): string {
  return reading(file, () => new TextDecoder().decode(readFileSync(file)));
}

function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new Problem("invalid", `cannot read ${path}: ${(error as NodeJS.ErrnoException).code}`);
  }
}
