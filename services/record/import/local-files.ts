import { closeSync, openSync, readdirSync, readFileSync, readSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { parseJson } from "../../../model/json.ts";
import { Problem } from "../../../model/problem.ts";
import type { PendingFile } from "./run.ts";
import { byName, groupIntoRuns, orderRuns, type SurveyedFile, type SurveyedRun, Surveyor } from "./survey.ts";

const MUST_IMPORT = /\.(?:tfstate(?:\.(?!lock)[^/]*)?|jsonl|ndjson)$/i;
const LOOKS_LIKE_OURS = /"(?:lineage|terraform_version|resource_changes)"/;

type LocalFile = SurveyedFile & PendingFile;

export interface LocalImport {
  runs: SurveyedRun<LocalFile>[];
  /** JSON files in a folder that are neither states, plans nor streams. */
  skipped: string[];
}

/** Finds, checks and orders the runs in files, folders of them, and folders with one subfolder for each run. */
export function surveyPaths(paths: string[], maxBytes: number): LocalImport {
  const surveyor = new Surveyor();
  const skipped: string[] = [];

  const survey = (name: string, named: boolean): LocalFile[] => {
    const stats = statSync(name);
    const required = named || MUST_IMPORT.test(name);
    if (!required && !name.toLowerCase().endsWith(".json") && !startsLikeJson(name)) return [];
    if (stats.size > maxBytes)
      throw new Problem("too-large", `${name}: it is larger than the limit of ${maxBytes / 1e6} MB`);
    const bytes = readFileSync(name);
    try {
      return [
        {
          ...surveyor.examine(name, bytes),
          name,
          size: bytes.length,
          modified: Math.floor(stats.mtimeMs),
          readInto: reader(name, stats, bytes),
        },
      ];
    } catch (error) {
      if (required || !isOtherJson(bytes)) throw error;
      skipped.push(name);
      return [];
    }
  };

  const surveyFolder = (folder: string, levels: number): SurveyedRun<LocalFile>[] => {
    const names = readdirSync(folder)
      .filter((name) => !name.startsWith("."))
      .sort(byName)
      .map((name) => join(folder, name));
    const own = groupIntoRuns(names.filter((name) => statSync(name).isFile()).flatMap((name) => survey(name, false)));
    // That folder holds a working folder's other workspaces, and each of those is another stack.
    const subfolders = names.filter(
      (name) => levels > 1 && statSync(name).isDirectory() && basename(name) !== "terraform.tfstate.d",
    );
    return [...own, ...subfolders.flatMap((subfolder) => surveyFolder(subfolder, levels - 1))];
  };

  const runs: SurveyedRun<LocalFile>[] = [];
  const namedByFolder = new Map<string, LocalFile[]>();
  for (const path of paths) {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) throw new Problem("invalid", `${path}: there is no such file or folder`);
    if (stats.isDirectory()) runs.push(...surveyFolder(path, 2));
    else
      namedByFolder.get(dirname(path))?.push(...survey(path, true)) ??
        namedByFolder.set(dirname(path), survey(path, true));
  }
  const all = [...runs, ...[...namedByFolder.values()].flatMap((files) => groupIntoRuns(files))];
  if (all.length === 0) throw new Problem("invalid", `there is no state, plan or stream in ${paths.join(", ")}`);
  return { runs: orderRuns(all), skipped };
}

function reader(name: string, stats: Stats, bytes: Buffer): (target: Buffer) => void {
  // A pipe can be read only once.
  return stats.isFile() ? rereader(name) : bytes.copy.bind(bytes);
}

function rereader(name: string): (target: Buffer) => void {
  return (target) => {
    if (readStart(name, target) !== target.length)
      throw new Problem("invalid", `${name}: it changed during the import`);
  };
}

function readStart(name: string, target: Buffer): number {
  const file = openSync(name, "r");
  try {
    return readSync(file, target);
  } finally {
    closeSync(file);
  }
}

function startsLikeJson(name: string): boolean {
  const start = Buffer.alloc(64);
  return /^\s*\{\s*"/.test(start.toString("utf8", 0, readStart(name, start)));
}

/** A damaged state must be reported, not skipped, so this is only what is valid and shows no sign of being one. */
function isOtherJson(bytes: Buffer): boolean {
  try {
    const document = parseJson(new TextDecoder().decode(bytes));
    return !LOOKS_LIKE_OURS.test(JSON.stringify(Object.keys(document ?? {})));
  } catch {
    return false;
  }
}
