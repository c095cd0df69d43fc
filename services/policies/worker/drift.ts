import { append } from "../../../model/groups.ts";
import { type Change, keyOf, type RawResource } from "../../../model/resource.ts";
import { stepsOf } from "../../../replay/steps.ts";
import type { Step } from "../../../replay/version.ts";
import type { World } from "../../../replay/world.ts";
import { observationsOf, type PastObservation } from "../../drift/past.ts";
import type { StackView } from "../../history/stack-view.ts";
import type { DeploymentRow } from "../../history/timeline.ts";

interface Drifted {
  since: number;
  until: number | undefined;
  steps(world: World): Step[];
}

/** What drift checks saw after each deployment. Each sight lasts until the next, or until the next state. */
export function driftByDeployment(view: StackView): (deployment: DeploymentRow) => Drifted[] {
  const seen = new Map<string, PastObservation[]>();
  for (const observation of observationsOf(view)) append(seen, observation.deployment, observation);

  return ({ id, number, position }) => {
    const observations = seen.get(id);
    if (!observations) return [];
    const next = view.timeline.statesAfter(position, 1)[0];
    const end = next && view.timeline.deployment(next.deployment)!.time;
    return observations.map(({ time, changes }, index) => {
      const until = observations[index + 1]?.time ?? end;
      const source = { moment: { deployment: number + 0.5, time }, redactor: view.redactor };
      const steps = (world: World): Step[] => {
        const stored = new Map(Array.from(world.current.versions.values(), (each) => [keyOf(each.name), each]));
        const pairs = changes().flatMap(({ key, resource: after }): Change<RawResource>[] => {
          const before = stored.get(key)?.raw;
          return before ? [{ action: after ? "update" : "delete", before, after }] : [];
        });
        return stepsOf(world, pairs, source);
      };
      return { since: time, until: until === undefined ? until : Math.max(time, until), steps };
    });
  };
}
