import { hash } from "node:crypto";
import { sql, sum } from "drizzle-orm";
import { expect, test } from "vitest";
import { folderWith, openApp } from "../../test/harness.ts";
import { planOf } from "../../test/plans.ts";
import { attachments } from "../history/tables.ts";
import { parts } from "../log/tables.ts";

/** 500 resources that do not compress, of which one changes. */
function plan(day) {
  const values = (i) => ({ id: `i-${i}`, text: hash("sha512", `${i}`) });
  const change = (i) => (i === day * 20 ? { before: values(i), after: { ...values(i), day } } : { same: values(i) });
  const resources = Object.fromEntries(Array.from({ length: 500 }, (_, i) => [`a_b.r${i}`, change(i)]));
  return planOf(resources, { timestamp: new Date(Date.UTC(2026, 0, day)).toISOString() }).toString();
}

test("a plan costs about what differs from the last, in one import or several, and comes back whole", async () => {
  const app = await openApp();
  const { db, history } = app.core;
  const stored = () =>
    Number(
      db
        .select({ bytes: sum(sql`length(${parts.sealed})`) })
        .from(parts)
        .get().bytes,
    );
  const plans = Array.from({ length: 9 }, (_, day) => plan(day + 1));
  await app.import("s", folderWith({ plan: plans[0] }));
  const first = stored();
  for (const some of [plans.slice(1, 5), plans.slice(5)]) await app.import("s", folderWith({ ...some }));
  expect(stored() - first).toBeLessThan(first / 2);
  const rows = db.select().from(attachments).orderBy(attachments.version).all();
  expect(rows.map((row) => history.documents.read(history.stack("s"), row).toString())).toEqual(plans);
});
