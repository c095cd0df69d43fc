import { readFileSync, writeFileSync } from "node:fs";
import { parseJson } from "../../model/json.ts";
import { about, Problem } from "../../model/problem.ts";
import type { PeriodText } from "../../model/time.ts";
import type { Reply } from "../api/client.ts";
import { checkpointSchema } from "../audit/evidence/checkpoint-format.ts";
import { verifyEvidence } from "../audit/evidence/document.ts";
import type { Evidence } from "../audit/evidence/evidence.ts";
import { countOf } from "../audit/evidence/page.ts";
import { validate } from "../validate.ts";
import { showPeriod } from "./history-text.ts";
import type { Invocation } from "./invocation.ts";
import { plural, printable, showTime } from "./text.ts";

export async function exportEvidence(
  cli: Invocation,
  stack: string,
  { output, ...query }: PeriodText & { output?: string },
): Promise<void> {
  const client = await cli.client();
  const page = await (await client.raw("GET /stacks/{stack}/evidence", { params: { stack }, query })).text();
  const evidence = verifyEvidence(page, (await client.call("GET /public-key")).publicKey);
  const file = output ?? `${stack}-evidence.html`;
  writeFileSync(file, page);
  const { since, until } = evidence;
  cli.print({ file, stack, since, until }, () => printable(`Wrote ${file}: ${describe(evidence)}.`));
}

export function checkEvidence(cli: Invocation, file: string, keyFile: string): void {
  const [page, publicKey] = [readText(file), readText(keyFile)];
  const evidence = about(file, () => verifyEvidence(page, publicKey));
  cli.print({ ok: true, ...evidence }, () =>
    printable(`The evidence is genuine, signed ${showTime(evidence.time)}: ${describe(evidence)}.`),
  );
}

export async function verifyCheckpoint(
  cli: Invocation,
  options: { checkpoint?: string; publicKey?: string },
): Promise<Reply<"POST /checkpoint/verify">> {
  const { checkpoint: file, publicKey: keyFile } = options;
  if (file === undefined || keyFile === undefined) {
    throw new Problem(
      "invalid",
      "give both --checkpoint and --public-key: a key from the log itself would prove nothing",
    );
  }
  const [text, publicKey] = [readText(file), readText(keyFile)];
  const checkpoint = validate(
    checkpointSchema,
    about(file, () => parseJson(text)),
    `${file} is not a checkpoint`,
  );
  return (await cli.client()).call("POST /checkpoint/verify", { body: { checkpoint, publicKey } });
}

function describe(evidence: Evidence): string {
  return `${plural(countOf(evidence, "deployments"), "deployment")} of ${evidence.stack}${showPeriod(evidence)}`;
}

function readText(file: string): string {
  return new TextDecoder().decode(readFileSync(file));
}
