import { about } from "../../../model/problem.ts";
import { localClient } from "../../api/local-client.ts";
import type { Stop } from "../../area.ts";
import { type Core, SELF } from "../../core.ts";
import { startSchedule } from "../../drift/schedule.ts";
import { logLine } from "../../server-log.ts";
import type { BucketImport } from "./import.ts";
import { followSettings } from "./settings.ts";
import { checkPattern } from "./stack-names.ts";

/** Starts one schedule for each name or pattern in the configuration file that follows a bucket. */
export function followBuckets(core: Core): Stop[] {
  return core.config.stacks(followSettings).flatMap(([stack, { follow }]) => {
    if (!follow) return [];
    about(`stacks.${stack}.follow`, () => checkPattern(stack));
    return startSchedule(core, follow, {
      what: "the import",
      targets: () => [stack],
      // An import that finds nothing new leaves no trace and costs one listing, so there is one at each start.
      lastRun: () => 0,
      // It needs no claim in the log: if two nodes import the same version, the second adds nothing.
      run: () => importNow(core, { ...follow, stack, signal: core.stopping.signal }),
    });
  });
}

async function importNow(core: Core, options: BucketImport): Promise<void> {
  const { importBucket } = await import("./import.ts");
  const { stacks, problems } = await importBucket(localClient(core, { name: SELF, role: "deployer" }), options);
  const skipped = stacks.flatMap(({ source, skipped }) => skipped.map((cause) => `${source}, ${cause}`));
  const [first, ...more] = [...problems, ...skipped];
  if (first)
    logLine(`the import of ${options.stack} left out ${first}${more.length > 0 ? `, and ${more.length} more` : ""}`);
}
