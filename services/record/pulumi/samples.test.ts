import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { countChanges } from "../../../model/plan.ts";
import { openApp } from "../../../test/harness.ts";
import { describeWithSamples, SAMPLES } from "../../../test/tools.ts";
import { readPlan } from "../files.ts";

describeWithSamples("Pulumi's public samples", () => {
  const expected = (folder) =>
    readFileSync(join(SAMPLES, "EXPECTED.tsv"), "utf8")
      .split("\n")
      .filter((line) => line.startsWith(folder))
      .map((line) => line.split("\t"));

  test("each state has its count of managed resources, and comes back byte for byte", async () => {
    const app = await openApp();
    expect(expected("pulumi-state/").length).toBeGreaterThan(0);
    for (const [index, [file, , count]] of expected("pulumi-state/").entries()) {
      const params = { stack: `s${index}` };
      await app.import(params.stack, join(SAMPLES, file));
      const { resources } = await app.client.call("GET /stacks/{stack}/state", { params, query: { limit: 1000 } });
      expect(resources.filter(({ mode, deposed }) => mode === "managed" && !deposed).length, file).toBe(Number(count));
      expect(JSON.stringify(resources), file).not.toMatch(/4dabf1819307|__defaults|7c4f897aca9c|fE\+Jesqco6w2/);
      const raw = await app.client.send(`/tf/${params.stack}`, { method: "GET" });
      expect(Buffer.from(await raw.arrayBuffer()).equals(readFileSync(join(SAMPLES, file))), file).toBe(true);
    }
  });

  test("each event log has its counts of changes, and can be imported", async () => {
    const app = await openApp();
    expect(expected("pulumi-events/").length).toBeGreaterThan(0);
    for (const [file, , , ...counts] of expected("pulumi-events/")) {
      const changes = countChanges(readPlan(readFileSync(join(SAMPLES, file))));
      expect([changes.create, changes.update, changes.delete, changes.replace], file).toEqual(counts.map(Number));
      expect((await app.import("logs", join(SAMPLES, file))).files, file).toBe(1);
    }
  });

  test("a refresh finds changed outputs that Pulumi calls the same, and keeps old copies apart", () => {
    const plan = readPlan(readFileSync(join(SAMPLES, "pulumi-events/pulumi-testrefreshbasics-all-0-0-preview.jsonl")));
    expect(plan).toMatchObject({ refreshOnly: true, errored: false, changes: [] });
    expect(plan.drift.map(({ address, deposed, action }) => [address.slice(-4), deposed, action])).toEqual([
      ["resC", "pending-delete", "delete"],
      ["resC", undefined, "delete"],
      ["resB", undefined, "update"],
      ["resA", "pending-delete-2", "update"],
    ]);
  });
});
