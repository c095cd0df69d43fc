import { OWNERSHIP, ownershipsOf } from "../../model/ownership/table.ts";
import { type Attributes, type Child, policy } from "../policy.ts";

export const NO_CLOBBER = "ownership/no-clobber";

/** Finds clobbers in states. A plan shows more, so the gate uses `findClobbers` under this name instead. */
export default policy({
  name: NO_CLOBBER,
  description: "No update of a parent removes a child that a standalone resource declares",
  severity: "high",
  types: [...new Set(OWNERSHIP.flatMap(({ kind, parents }) => (kind === "reflected" ? [] : parents)))],
  check({ resource, previous, action, graph, fail }) {
    if (!previous || action === "none" || action === "replace") return;
    for (const { attribute, kind, form, resent } of ownershipsOf(resource.type)) {
      if (kind === "reflected" || form === "value") continue;
      // A parent that changed was read again, so its list is fresh: an older child that it lacks is gone.
      const name = attribute.split(/[.[]/)[0]!;
      if (
        resent
          ? same(resource.attributes, previous.attributes)
          : same(resource.attributes[name], previous.attributes[name])
      )
        continue;
      const missing = graph.children(resource, attribute).filter((child) => child.resource && !child.listed);
      const lost = missing.filter((child) =>
        graph.previous.children(previous, attribute).some((old) => isUntouched(old, child)),
      );
      const owners = [...new Set(lost.map((child) => child.resource!))];
      if (owners.length > 0)
        fail(`its update removed ${owners.map(({ address }) => address).join(", ")} from ${attribute}`, owners);
    }
  },
});

function isUntouched(old: Child, now: Child): boolean {
  return (
    old.resource?.type === now.resource!.type &&
    old.resource.attributes.id === now.resource!.attributes.id &&
    same(old.value, now.value)
  );
}

/** Secrets are compared by `===` alone, which is all that a policy may do with them. */
function same(a: Attributes, b: Attributes): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
  const names = Object.keys(a);
  return names.length === Object.keys(b).length && names.every((name) => same(a[name], b[name]));
}
