import type { Client } from "../../api/client.ts";
import type { PendingRun } from "./run.ts";
import { BUNDLE_BYTES, BUNDLE_RUNS, sizeOf } from "./sizes.ts";

export interface Sent {
  deployments: number;
  files: number;
}

/** Sends ordered runs in bundles. If it is interrupted, sending them again adds what is missing. */
export async function sendRuns(
  client: Client,
  stack: string,
  runs: PendingRun[],
  onProgress: (runsSent: number) => void = () => {},
): Promise<Sent> {
  const sent: Sent = { deployments: 0, files: 0 };
  let after: string | undefined;
  let count = 0;
  const send = async (bundle: Bundle): Promise<void> => {
    const { bytes } = bundle;
    const result = await client.call("POST /stacks/{stack}/imports", { params: { stack }, query: { after }, bytes });
    sent.deployments += result.deployments;
    sent.files += result.files;
    after = result.last;
    count += bundle.runs;
    onProgress(count);
  };
  // Other threads read each bundle while the one before it is imported.
  let ready: Bundle | undefined;
  for (const next of inBundles(runs)) {
    const encoding = encodeBundle(next);
    encoding.catch(() => {});
    if (ready) await send(ready);
    ready = await encoding;
  }
  if (ready) await send(ready);
  return sent;
}

interface Bundle {
  runs: number;
  bytes: Buffer;
}

function* inBundles(runs: PendingRun[]): Generator<PendingRun[]> {
  let [bundle, bytes]: [PendingRun[], number] = [[], 0];
  for (const run of runs) {
    if (bundle.length > 0 && (bytes + sizeOf(run) > BUNDLE_BYTES || bundle.length === BUNDLE_RUNS)) {
      yield bundle;
      [bundle, bytes] = [[], 0];
    }
    bundle.push(run);
    bytes += sizeOf(run);
  }
  if (bundle.length > 0) yield bundle;
}

async function encodeBundle(runs: PendingRun[]): Promise<Bundle> {
  const manifest = runs.map(({ files, started, finished, approximate, claims, outcome }) => {
    return {
      files: files.map(({ name, kind, size }) => ({ name, kind, size })),
      started,
      finished,
      approximate,
      claims,
      outcome,
    };
  });
  const line = Buffer.from(`${JSON.stringify(manifest)}\n`);
  const body = Buffer.allocUnsafe(runs.reduce((sum, run) => sum + sizeOf(run), line.length));
  let at = line.copy(body);
  const reads = runs
    .flatMap((run) => run.files)
    .map(({ size, readInto }) => {
      at += size;
      return readInto(body.subarray(at - size, at));
    });
  await Promise.all(reads);
  return { runs: runs.length, bytes: body };
}
