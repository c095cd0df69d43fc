import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { parseJson } from "../../../model/json.ts";
import { about, Problem } from "../../../model/problem.ts";
import {
  type BackendFile,
  type BackendStack,
  chooseStack,
  describeCurrent,
  describeUpdate,
  findStacks,
} from "../pulumi/backend.ts";
import { COMPRESSED_NAME, decompressFile } from "./decompress.ts";
import { FileReader, readStart } from "./file-reader.ts";
import { backendFilesAt } from "./local-backend.ts";
import type { PendingFile } from "./run.ts";
import { byName, groupIntoRuns, orderRuns, type SurveyedFile, type SurveyedRun, Surveyor } from "./survey.ts";

const MUST_IMPORT = /\.(?:tfstate(?:\.(?!lock)[^/]*)?|jsonl|ndjson)$/i;
const LOOKS_LIKE_OURS =
  /"(?:lineage|terraform_version|resource_changes|checkpoint|changeSummary)"|"version","deployment"/;

type LocalFile = SurveyedFile & PendingFile;

export interface LocalImport {
  runs: SurveyedRun<LocalFile>[];
  /** JSON files in a folder that are neither states, plans nor streams. */
  skipped: string[];
}

/**
 * Finds, checks and orders the runs in files, folders of them, folders with one subfolder for each run, and Pulumi
 * backends. `stack` chooses among a backend's stacks.
 */
export function surveyPaths(paths: string[], maxBytes: number, stack?: string): LocalImport {
  const surveyor = new Surveyor();
  const reader = new FileReader(maxBytes);
  const skipped: string[] = [];

  const survey = (name: string, named: boolean): LocalFile[] => {
    const stats = statSync(name);
    const plainName = name.replace(COMPRESSED_NAME, "");
    const required = named || MUST_IMPORT.test(plainName);
    if (!required && !plainName.toLowerCase().endsWith(".json") && !startsLikeJson(name)) return [];
    const { bytes, readInto } = reader.read(name, stats, surveyor.held);
    try {
      return [
        {
          ...surveyor.examine(name, bytes),
          name,
          size: bytes.length,
          modified: Math.floor(stats.mtimeMs),
          readInto,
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

  const surveyBackend = ({ updates, current }: BackendStack<BackendFile>): SurveyedRun<LocalFile>[] => {
    const runs = updates.map((update) => {
      const { name } = update.history ?? update.checkpoint;
      const facts = about(name, () =>
        describeUpdate(update, update.history && decompressFile(readFileSync(name), maxBytes)),
      );
      return { ...facts, files: survey(update.checkpoint.name, true) };
    });
    const [file] = current ? survey(current.name, true) : [];
    if (file?.kind !== "state") return runs;
    return [...runs, { ...describeCurrent(current!, file.time, runs.at(-1)?.finished), files: [file] }];
  };

  const runs: SurveyedRun<LocalFile>[] = [];
  const backendFiles: BackendFile[] = [];
  const namedByFolder = new Map<string, LocalFile[]>();
  for (const path of paths) {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) throw new Problem("invalid", `${path}: there is no such file or folder`);
    const ofBackend = backendFilesAt(path);
    if (ofBackend.length > 0) for (const file of ofBackend) backendFiles.push(file);
    else if (stats.isDirectory()) runs.push(...surveyFolder(path, 2));
    else
      namedByFolder.get(dirname(path))?.push(...survey(path, true)) ??
        namedByFolder.set(dirname(path), survey(path, true));
  }
  const stacks = findStacks(backendFiles);
  const updates = stacks.length > 0 ? surveyBackend(chooseStack(stacks, stack)) : [];
  const all = [...runs, ...updates, ...[...namedByFolder.values()].flatMap((files) => groupIntoRuns(files))];
  if (all.length === 0) throw new Problem("invalid", `there is no state, plan or stream in ${paths.join(", ")}`);
  return { runs: orderRuns(all), skipped };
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
