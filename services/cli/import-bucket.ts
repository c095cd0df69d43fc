import { paceForRequests } from "../pacer.ts";
import { type BucketImport, type ImportedBucket, type ImportedStack, importBucket } from "../record/s3/import.ts";
import type { Invocation } from "./invocation.ts";
import { plural, printable, table } from "./text.ts";

const LOG_EVERY_MS = 5000;
const MAX_LISTED = 10;

export async function importFromBucket(cli: Invocation, options: BucketImport): Promise<void> {
  // The downloads have to go on while a batch is recorded.
  paceForRequests();
  cli.progress(`Listing ${options.source}`);
  let logged = performance.now();
  const onProgress = (done: number, total: number): void => {
    const message = `Read ${done} of ${plural(total, "version")}`;
    cli.progress(message);
    // A CI log has no line to rewrite.
    if (process.stderr.isTTY || performance.now() - logged < LOG_EVERY_MS) return;
    logged = performance.now();
    cli.note(message);
  };
  const result = await importBucket(await cli.client(), { ...options, onProgress }).finally(() => cli.progress());
  if (result.problems.length > 0) process.exitCode = 1;
  cli.print(result, () => describe(result, options.dryRun));
}

function describe({ deployments, stacks, ignored, problems }: ImportedBucket, dryRun = false): string[] {
  const row = ({ stack, source, versions, fresh, deployments: added, deleted }: ImportedStack): (string | number)[] => {
    return [stack, versions, fresh, dryRun ? "" : added, deleted ? `${source} (now deleted)` : source];
  };
  const notes = [
    ...firstFew(ignored.map((key) => `Ignored ${key}: it is not a state.`)),
    ...firstFew(stacks.flatMap(({ source, skipped }) => skipped.map((cause) => `Skipped ${source}, ${cause}`))),
    ...stacks.flatMap(({ stack, waiting }) =>
      waiting > 0 ? `Left ${plural(waiting, "version")} for later: a run of ${stack} is being recorded.` : [],
    ),
    ...firstFew(problems.map((problem) => `Not imported: ${problem}`)),
  ];
  return [
    ...table([["STACK", "VERSIONS", "NEW", dryRun ? "" : "ADDED", "SOURCE"], ...stacks.map(row)]),
    ...notes.map(printable),
    dryRun
      ? "Nothing was imported."
      : `Added ${plural(deployments, "deployment")} to ${plural(stacks.length, "stack")}.`,
  ];
}

function firstFew(lines: string[]): string[] {
  const more = lines.length - MAX_LISTED;
  return more > 0 ? [...lines.slice(0, MAX_LISTED), `… and ${more} more; --json lists them all.`] : lines;
}
