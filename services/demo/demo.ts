import { dirname } from "node:path";
import type { Core } from "../core.ts";
import { importRuns } from "../record/import/importer.ts";
import { groupIntoRuns, orderRuns, Surveyor } from "../record/import/survey.ts";
import { exampleFiles } from "./example-history.ts";

const STACK = "demo-shop";
const ACTOR = "system:demo";

/** Loads the example history, unless it is there already. Returns commands that are worth trying on it. */
export async function loadDemo(core: Core): Promise<string[]> {
  const surveyor = new Surveyor();
  const files = Object.entries(exampleFiles())
    .filter(([name]) => name.includes("/"))
    .map(([name, text]) => ({ name, bytes: Buffer.from(text), modified: core.now() }))
    .map((file) => ({ ...file, ...surveyor.examine(file.name, file.bytes) }));
  const folders = [...new Set(files.map(({ name }) => dirname(name)))];
  const runs = folders.flatMap((folder) => groupIntoRuns(files.filter(({ name }) => dirname(name) === folder)));
  await importRuns(core, STACK, ACTOR, orderRuns(runs));
  return [
    `deployments ${STACK}`,
    `blame ${STACK} aws_security_group.app`,
    "replay aws/no-open-ssh aws/no-instance-in-public-subnet",
    `drift report ${STACK}`,
  ];
}
