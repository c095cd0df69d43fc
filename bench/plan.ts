import { isDeepStrictEqual } from "node:util";
import { Snapshot } from "../services/record/snapshot.ts";

/** The plan that leads from one generated state to another. It has the same parts as a real one. */
export function planBetween(states: string[]): Buffer {
  const [before, after] = states.map((state) =>
    Snapshot.parse(Buffer.from(state))
      .snapshot.resources()
      .map(({ address, type, mode, attributes }) => ({ address, type, mode, values: attributes })),
  );
  const resource_changes = after!.map(({ values, ...name }, index) => {
    const old = before![index]!.values;
    return {
      ...name,
      change: { actions: [isDeepStrictEqual(old, values) ? "no-op" : "update"], before: old, after: values },
    };
  });
  const planned_values = { root_module: { resources: after } };
  const prior_state = { values: { root_module: { resources: before } } };
  return Buffer.from(JSON.stringify({ format_version: "1.2", planned_values, resource_changes, prior_state }));
}
