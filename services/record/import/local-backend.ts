import { existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { type BackendFile, findStacks, isHistoryFile } from "../pulumi/backend.ts";

/** The files of a self-managed Pulumi backend at a path: its folder, its `.pulumi`, or a part of its history. */
export function backendFilesAt(path: string): BackendFile[] {
  if (!statSync(path).isDirectory()) return isHistoryFile(slashed(path)) ? [describe(path)] : [];
  const root = existsSync(join(path, ".pulumi")) ? join(path, ".pulumi") : path;
  const inHistory = /\/\.pulumi\/history(?:\/|$)/.test(slashed(root));
  if (inHistory || readdirSync(root).some(isHistoryFile)) return below(root);
  const history = below(join(root, "history")).filter(({ name }) => isHistoryFile(name));
  const isBackend = history.length > 0 || slashed(root).endsWith("/.pulumi") || existsSync(join(root, "meta.yaml"));
  const files = isBackend ? [...history, ...below(join(root, "stacks"))] : [];
  return findStacks(files).length > 0 ? files : [];
}

function below(folder: string): BackendFile[] {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => !entry.isDirectory()).map((entry) => describe(join(entry.parentPath, entry.name)));
}

function describe(path: string): BackendFile {
  return { name: slashed(path), modified: Math.floor(statSync(path).mtimeMs) };
}

function slashed(path: string): string {
  return resolve(path).replaceAll(sep, "/");
}
