import { randomBytes } from "node:crypto";
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { folderWith, openApp, statetape } from "../../test/harness.ts";
import { describeLogContract } from "../../test/log-contract.ts";
import { stateOf } from "../../test/states.ts";
import { Documents } from "./documents.ts";
import { verify } from "./verify.ts";

describeLogContract("embedded", async () => {
  const first = await openApp();
  return [first, await openApp({ data: first.data })];
});

test("any range of any version reads as it was written, and no chain of deltas grows long", async () => {
  const app = await openApp();
  const resources = Object.fromEntries(
    Array.from({ length: 40 }, (_, i) => [`a_b.x[${i}]`, { text: `${i}`.repeat(9000) }]),
  );
  const texts = fc
    .sample(fc.array(fc.tuple(fc.nat(45), fc.option(fc.string())), { maxLength: 3 }), { seed: 5, numRuns: 120 })
    .map((edits, serial) => {
      for (const [index, text] of edits) {
        if (text === null) delete resources[`a_b.x[${index}]`];
        else resources[`a_b.x[${index}]`] = { text: `${index}`.repeat(9000) + text };
      }
      return Buffer.from(stateOf(resources, { serial }));
    });
  for (const text of texts) await app.write("s", text);

  const { history } = app.core;
  const stream = history.stack("s");
  const states = history.timeline(stream).statesAfter(0);
  const depths = states.map((state) => history.documents.open(stream, state).chain.depth);
  expect(Math.max(...depths)).toBeGreaterThan(3);
  expect(Math.max(...depths)).toBeLessThan(25);
  fc.assert(
    fc.property(fc.nat(texts.length - 1), fc.nat(), fc.nat(), (index, from, size) => {
      const [documents, text] = [new Documents(history.store), texts[index]];
      const expected = text.subarray(from % text.length).subarray(0, size % 50_000);
      expect(
        documents
          .open(stream, states[index])
          .read(from % text.length, expected.length)
          .equals(expected),
      ).toBe(true);
      expect(documents.read(stream, states[index]).equals(text)).toBe(true);
    }),
    { seed: 5, numRuns: 150 },
  );
});

describe("verify names the first damaged commit", () => {
  const where = "stream = (select id from streams where name = 's')";
  test.each([
    [
      `update parts set sealed = randomblob(length(sealed)) where ${where} and "commit" >= 6 and part = 1`,
      6,
      "do not match",
    ],
    [`delete from parts where ${where} and "commit" = 6 and part = 1`, 6, "do not match"],
    [`delete from commits where ${where} and version = 6`, 6, "missing"],
    [`delete from commits where ${where} and version = 10`, 10, "cut short"],
    ["update streams set wrapped_key = x'' where name = 's'", 1, "key"],
  ])("after: %s", async (damage, version, reason) => {
    const app = await openApp();
    for (const serial of [1, 2, 3]) await app.write("s", stateOf({ "a_b.x": { serial } }, { serial }));
    expect((await verify(app.core.history.store)).ok).toBe(true);
    app.core.db.$client.exec(damage);
    const result = await statetape(["verify", "--data", app.data, "--json"]);
    expect(result.status).toBe(1);
    expect(result.json().damage).toEqual([{ stream: "s", version, reason: expect.stringContaining(reason) }]);
  });
});

describe("the master key", () => {
  test("is generated into a private file, and its loss is a clear error", async () => {
    const data = join(folderWith(), "new");
    const results = await Promise.all([1, 2, 3].map((n) => statetape(["--data", data, "token", "create", `t${n}`])));
    expect(results.map(({ stderr }) => stderr)).toEqual(["", "", ""]);
    for (const file of ["master.key", "statetape.db"]) expect(statSync(join(data, file)).mode & 0o777).toBe(0o600);
    await expect(openApp({ data, env: { STATETAPE_KEY: randomBytes(32).toString("hex") } })).rejects.toThrow(
      "the master key is wrong",
    );
    await expect(openApp({ data, env: { STATETAPE_KEY: "short" } })).rejects.toThrow("32 bytes");
    rmSync(join(data, "master.key"));
    await expect(openApp({ data })).rejects.toThrow("the master key is missing");
  });

  test("can come from the environment, and is then never on disk", async () => {
    const key = randomBytes(32);
    const { data } = await openApp({ env: { STATETAPE_KEY: key.toString("base64") } });
    await openApp({ data, env: { STATETAPE_KEY: key.toString("hex") } });
    expect(readdirSync(data)).not.toContain("master.key");
  });
});

test("a newer format is refused", async () => {
  const { core, data } = await openApp();
  core.db.$client.pragma("user_version = 2");
  await expect(openApp({ data })).rejects.toThrow("has format 2");
});
