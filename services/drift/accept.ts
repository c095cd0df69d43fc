import { identify } from "../../model/drift/assessment.ts";
import { Problem } from "../../model/problem.ts";
import type { Core } from "../core.ts";
import { track } from "./tracking.ts";

/** Closes the open finding with an id or address. Its differences stay muted until they change. */
export async function accept(
  core: Core,
  stack: string,
  actor: string,
  request: { finding: string; reason: string },
): Promise<void> {
  await core.log.write(stack, actor, async (draft) => {
    const { open } = await track(core, stack);
    const finding = open.get(request.finding) ?? [...open.values()].find(({ id }) => id === request.finding);
    if (!finding) throw new Problem("not-found", `${stack} has no open finding with that id or address`);
    const { id, differing, differences } = finding;
    draft.add({
      type: "drift.accepted",
      address: differing.address,
      data: { finding: id, reason: request.reason },
      raw: { differences: differences.map((difference) => identify(differing, difference).whole) },
    });
  });
}
