import type { Ownership } from "../../model/ownership/row.ts";
import { OWNERSHIP, ownershipsOf } from "../../model/ownership/table.ts";
import { type Attributes, type Child, policy, type Resource } from "../policy.ts";

/** Finds clobbers in states. A plan shows more, so the gate uses `findClobbers` under this name instead. */
export default policy({
  name: "ownership/no-clobber",
  description: "No update of a parent removes a child that a standalone resource declares",
  severity: "high",
  types: [...new Set(OWNERSHIP.flatMap(({ kind, parents }) => (kind === "reflected" ? [] : parents)))],
  check({ resource, previous, refreshed, action, graph, fail }) {
    if (!previous || action === "replace" || (action === "none" && !refreshed)) return;
    for (const row of ownershipsOf(resource.type)) {
      if (row.kind === "reflected" || row.form === "value" || !(refreshed || wasRewritten(row, previous, resource)))
        continue;
      // A parent is read again after its update, so its list is fresh: an older child that it lacks is gone.
      const missing = graph.children(resource, row.attribute).filter((child) => child.resource && !child.listed);
      if (missing.length === 0) continue;
      const older = graph.previous
        .children(refreshed ?? previous, row.attribute)
        .filter((old) => old.listed || !refreshed || row.resent);
      const lost = missing.filter((child) => older.some((old) => isUntouched(old, child)));
      const owners = [...new Set(lost.map((child) => child.resource!))];
      if (owners.length > 0)
        fail(`its update removed ${owners.map(({ address }) => address).join(", ")} from ${row.attribute}`, owners);
    }
  },
});

function wasRewritten({ attribute, resent }: Ownership, before: Resource, after: Resource): boolean {
  const name = attribute.split(/[.[]/)[0]!;
  return resent ? !same(before.attributes, after.attributes) : !same(before.attributes[name], after.attributes[name]);
}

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
