// The layout of a self-managed backend: the `.pulumi` folder, on disk or in a bucket.
import type { Claims, Outcome } from "../../../model/events.ts";
import { Problem } from "../../../model/problem.ts";
import { member } from "../../../model/value.ts";
import { textField } from "../fields.ts";
import type { ImportedRun } from "../import/run.ts";
import { parseDocument } from "../json-text.ts";
import { secondsField } from "./values.ts";

const HISTORY = /(?:^|\/)(?:history\/([^/]+)\/[^/]+\/)?([^/]+)-(\d{16,})\.(history|checkpoint)\.json(?:\.gz|\.zst)?$/;
const CURRENT = /(?:^|\/)stacks\/(?:([^/]+)\/)?([^/]+)\.json(?:\.gz|\.zst)?$/;

export interface BackendFile {
  /** Its path or key, with `/` between folders. */
  name: string;
  modified: number;
}

export interface Update<File> {
  /** When it was saved, in nanoseconds. */
  saved: bigint;
  checkpoint: File;
  /** Says what kind of operation it was, and how it ended. */
  history?: File | undefined;
}

export interface BackendStack<File> {
  /** `project/stack`, or `stack` in the legacy layout. */
  name: string;
  /** Oldest first. */
  updates: Update<File>[];
  /** Differs from the last update's checkpoint after an interrupted update, or an edit by hand. */
  current?: File | undefined;
}

export function isHistoryFile(name: string): boolean {
  return HISTORY.test(name.replace(/\.attrs$/, ""));
}

/** When a file of the history was saved, in nanoseconds. */
export function savedAt(name: string): bigint | undefined {
  const digits = HISTORY.exec(name)?.[3];
  return digits === undefined ? undefined : BigInt(digits);
}

/** Sorts a backend's files into stacks. Backups only repeat the history, and are left out with everything else. */
export function findStacks<File extends BackendFile>(files: File[]): BackendStack<File>[] {
  const stacks = new Map<string, BackendStack<File>>();
  const histories = new Map<string, File>();
  const stackOf = (project: string | undefined, stack: string): BackendStack<File> => {
    const name = project ? `${project}/${stack}` : stack;
    return stacks.get(name) ?? stacks.set(name, { name, updates: [] }).get(name)!;
  };
  for (const file of files) {
    const [found, project, name, saved, kind] = HISTORY.exec(file.name) ?? CURRENT.exec(file.name) ?? [];
    if (!found) continue;
    const stack = stackOf(project, name!);
    if (kind === "history") histories.set(`${stack.name} ${saved}`, file);
    else if (saved) stack.updates.push({ saved: BigInt(saved), checkpoint: file });
    else if (file.modified >= (stack.current?.modified ?? 0)) stack.current = file;
  }
  for (const { name, updates } of stacks.values()) {
    updates.sort((a, b) => Number(a.saved - b.saved));
    for (const update of updates) update.history = histories.get(`${name} ${update.saved}`);
  }
  return [...stacks.values()].filter(({ updates, current }) => updates.length > 0 || current);
}

/** The only stack, or the one that `wanted` names: `dev`, `web-dev` and `web/dev` all name `web/dev`. */
export function chooseStack<Stack extends { name: string }>(stacks: Stack[], wanted: string | undefined): Stack {
  const isNamed = ({ name }: Stack): boolean =>
    [name, name.replace("/", "-"), name.slice(name.indexOf("/") + 1)].includes(wanted ?? "");
  const [only, other] = stacks.length === 1 ? stacks : stacks.filter(isNamed);
  if (only && !other) return only;
  const names = stacks.map(({ name }) => name).sort();
  throw new Problem(
    "invalid",
    `the backend has ${names.length} stacks (${names.slice(0, 10).join(", ")}${names.length > 10 ? ", …" : ""}); ` +
      `name the stack ${names[0]!.replace("/", "-")}, or import a folder such as .pulumi/history/${names[0]}`,
  );
}

export type RunFacts = Omit<ImportedRun, "files">;

const CLAIMS = { commit: "git.head", branch: "git.headName", author: "git.author", job: "ci.build.url" };
const OUTCOMES: Record<string, Outcome> = { succeeded: "succeeded", failed: "failed", "in-progress": "interrupted" };

/** What is known of an update, from its name and the decompressed bytes of its history file. */
export function describeUpdate({ saved }: Pick<Update<unknown>, "saved">, history: Uint8Array | undefined): RunFacts {
  const record = history ? parseDocument(history) : {};
  const named = Number(saved / 1_000_000n);
  // The record's times are whole seconds. The name is finer, and so keeps quick updates apart.
  const ended = secondsField(record, "endTime") ?? named;
  const finished = named - ended >= 0 && named - ended < 2000 ? named : ended;

  const version = member(record.environment, "pulumi.version");
  const given = {
    tool: typeof version === "string" ? `pulumi ${version}` : "pulumi",
    operation: textField(record, "kind"),
    message: textField(record, "message"),
    ...Object.fromEntries(Object.entries(CLAIMS).map(([claim, key]) => [claim, member(record.environment, key)])),
  };
  const claims: Claims = {};
  for (const [claim, text] of Object.entries(given)) {
    if (typeof text === "string" && text !== "") claims[claim] = text.replace(/^refs\/heads\//, "").slice(0, 2000);
  }
  const result = textField(record, "result") ?? "";
  const outcome = Object.hasOwn(OUTCOMES, result) ? OUTCOMES[result] : undefined;
  return {
    started: Math.min(secondsField(record, "startTime") ?? finished, finished),
    finished,
    approximate: false,
    claims,
    outcome,
  };
}

/** An edit by hand keeps the time in the checkpoint's manifest, so only the file's own date is left to go by. */
export function describeCurrent(file: BackendFile, written: number | undefined, lastUpdate = 0): RunFacts {
  const exact = written !== undefined && written > lastUpdate;
  const time = exact ? written : Math.max(file.modified, lastUpdate + 1);
  return { started: time, finished: time, approximate: !exact };
}
