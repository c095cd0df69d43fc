import { readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { groupBy } from "../../../model/groups.ts";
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
import { checkSize } from "./sizes.ts";
import { byName, groupIntoRuns, orderRuns, type SurveyedFile, type SurveyedRun, Surveyor } from "./survey.ts";

const MUST_IMPORT = /\.(?:tfstate(?:\.(?!lock)[^/]*)?|jsonl|ndjson)$/i;
const HIDDEN = /(?:^|[\\/])\./;
const START_BYTES = 64;
const LOOKS_LIKE_OURS =
  /"(?:lineage|terraform_version|resource_changes|checkpoint|changeSummary)"|"version","deployment"/;

type LocalFile = SurveyedFile & PendingFile;
type LocalRun = SurveyedRun<LocalFile>;

export interface LocalImport {
  runs: LocalRun[];
  /** The files in a folder that might have been meant, each with why it is left out. */
  skipped: string[];
}

/**
 * Finds, checks and orders the runs in files, folders of them, folders with one subfolder for each run, and Pulumi
 * backends. `stack` chooses among a backend's stacks.
 */
export function surveyPaths(paths: string[], maxBytes: number, stack?: string): LocalImport {
  const survey = new LocalSurvey(maxBytes);
  const inFolders: LocalRun[][] = [];
  const ofBackends: BackendFile[][] = [];
  const named: LocalFile[] = [];
  for (const path of paths) {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) throw new Problem("invalid", `${path}: there is no such file or folder`);
    const backendFiles = backendFilesAt(path);
    if (backendFiles.length > 0) ofBackends.push(backendFiles);
    else if (stats.isDirectory()) inFolders.push(survey.folder(path, 2));
    else named.push(...survey.file(path, { named: true }));
  }
  const stacks = findStacks(ofBackends.flat());
  const runs = [
    ...inFolders.flat(),
    ...(stacks.length > 0 ? survey.backend(chooseStack(stacks, stack)) : []),
    ...[...groupBy(named, ({ name }) => dirname(name)).values()].flatMap((files) => groupIntoRuns(files)),
  ];
  if (runs.length === 0) {
    const skipped = survey.skipped.slice(0, 1).map((cause) => `; skipped ${cause}`);
    throw new Problem("invalid", `there is no state, plan or stream in ${paths.join(", ")}${skipped}`);
  }
  for (const run of runs) checkSize(run, maxBytes);
  return { runs: orderRuns(runs), skipped: survey.skipped };
}

class LocalSurvey {
  readonly skipped: string[] = [];
  readonly #surveyor = new Surveyor();
  readonly #reader: FileReader;

  constructor(private readonly maxBytes: number) {
    this.#reader = new FileReader(maxBytes);
  }

  /** A file that was only found in a folder may turn out to be something else, and then gives nothing. */
  file(name: string, { named }: { named: boolean }): LocalFile[] {
    const stats = statSync(name);
    const plainName = name.replace(COMPRESSED_NAME, "");
    const required = named || MUST_IMPORT.test(plainName);
    const isNamedJson = required || plainName.toLowerCase().endsWith(".json");
    const isCompressed = plainName !== name && !plainName.endsWith(".tar");
    const start = Buffer.alloc(START_BYTES);
    if (!isNamedJson && !isCompressed && !startsLikeJson(start.subarray(0, readStart(name, start)))) return [];
    const { bytes, readInto } = this.#reader.read(name, stats, this.#surveyor.held);
    if (!isNamedJson && !startsLikeJson(bytes)) return [];
    try {
      const examined = this.#surveyor.examine(name, bytes);
      return [{ ...examined, name, size: bytes.length, modified: Math.floor(stats.mtimeMs), readInto }];
    } catch (error) {
      if (required || !isOtherJson(bytes)) throw error;
      this.skipped.push(`${name}: it is not a state, plan or stream`);
      return [];
    }
  }

  folder(folder: string, levels: number): LocalRun[] {
    const names = readdirSync(folder)
      .filter((name) => !name.startsWith("."))
      .sort(byName)
      .map((name) => join(folder, name));
    // A link can lead nowhere.
    const statsOf = (name: string): Stats | undefined => statSync(name, { throwIfNoEntry: false });
    const files = names.filter((name) => statsOf(name)?.isFile()).flatMap((name) => this.file(name, { named: false }));
    // That folder holds a working folder's other workspaces, and each of those is another stack.
    const subfolders = names.filter((name) => statsOf(name)?.isDirectory() && basename(name) !== "terraform.tfstate.d");
    if (levels > 1) return [...groupIntoRuns(files), ...subfolders.flatMap((each) => this.folder(each, levels - 1))];
    for (const subfolder of subfolders.filter(holdsOurs))
      this.skipped.push(`${subfolder}: it lies too deep; name the folders that hold its files`);
    return groupIntoRuns(files);
  }

  backend({ updates, current }: BackendStack<BackendFile>): LocalRun[] {
    const runs = updates.map((update) => {
      const { name } = update.history ?? update.checkpoint;
      const facts = about(name, () =>
        describeUpdate(update, update.history && decompressFile(readFileSync(name), this.maxBytes)),
      );
      return { ...facts, files: this.file(update.checkpoint.name, { named: true }) };
    });
    const [file] = current ? this.file(current.name, { named: true }) : [];
    if (file?.kind !== "state") return runs;
    return [...runs, { ...describeCurrent(file, file.time, runs.at(-1)?.finished), files: [file] }];
  }
}

function holdsOurs(folder: string): boolean {
  return readdirSync(folder, { recursive: true, withFileTypes: true }).some(
    ({ name, parentPath }) =>
      MUST_IMPORT.test(name.replace(COMPRESSED_NAME, "")) && !HIDDEN.test(relative(folder, parentPath)),
  );
}

/** In any encoding, so that a file in the wrong one is reported and not passed over. */
function startsLikeJson(bytes: Buffer): boolean {
  return bytes
    .toString("latin1", 0, START_BYTES)
    .replace(/[^!-~]/g, "")
    .startsWith('{"');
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
