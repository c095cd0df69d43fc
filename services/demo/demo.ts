import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, relative } from "node:path";
import type { Core } from "../core.ts";
import { checkStack } from "../drift/check.ts";
import { converge } from "../engine/server/converge.ts";
import { packagePath } from "../package-root.ts";
import { importRuns } from "../record/import/importer.ts";
import { groupIntoRuns, orderRuns, Surveyor } from "../record/import/survey.ts";
import { exampleFiles } from "./example-history.ts";
import { LIVE_STACK, livePath } from "./live-stack.ts";

const STACK = "demo-shop";
const ACTOR = "system:demo";

/** Loads the example history and the live stack, unless they are there already. Returns commands that are worth trying. */
export async function loadDemo(core: Core): Promise<string[]> {
  const surveyor = new Surveyor();
  const files = Object.entries(exampleFiles())
    .filter(([name]) => name.includes("/"))
    .map(([name, text]) => ({ name, bytes: Buffer.from(text), modified: core.now() }))
    .map((file) => ({ ...file, ...surveyor.examine(file.name, file.bytes) }));
  const folders = [...new Set(files.map(({ name }) => dirname(name)))];
  const runs = folders.flatMap((folder) => groupIntoRuns(files.filter(({ name }) => dirname(name) === folder)));
  await importRuns(core, STACK, ACTOR, orderRuns(runs));
  if (!core.history.store.stream(LIVE_STACK)) await startLiveStack(core);
  return [
    `deployments ${STACK}`,
    `blame ${STACK} aws_security_group.app`,
    "replay aws/no-open-ssh aws/no-instance-in-public-subnet",
    `drift history ${STACK}`,
    `drift check ${LIVE_STACK}`,
    `up ${LIVE_STACK} ${relative(".", livePath(core, "flags.ts"))}`,
  ];
}

/** Deploys the feature flags, and then changes one behind the engine's back. */
async function startLiveStack(core: Core): Promise<void> {
  cpSync(packagePath("examples/engine/flags.ts"), livePath(core, "flags.ts"));
  await converge(core, { name: ACTOR, role: "deployer" }, LIVE_STACK);
  await checkStack(core, LIVE_STACK, ACTOR);
  const flags = JSON.parse(readFileSync(livePath(core, "flags.json"), "utf8"));
  flags["new-checkout"].percent = 100;
  writeFileSync(livePath(core, "flags.json"), JSON.stringify(flags, undefined, 2));
  await checkStack(core, LIVE_STACK, ACTOR);
}
