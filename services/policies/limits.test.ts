// What stands between an uploaded policy and the server.
import { afterEach, beforeAll, describe, expect, it, vi } from "vitest";
import { openApp } from "../../test/harness.ts";
import { policySource, uploaded } from "../../test/policies.ts";
import { stateOf } from "../../test/states.ts";
import { evaluateProposal } from "./evaluate.ts";
import { gatePool } from "./pool.ts";
import { builtIns, resolvePolicies } from "./resolve.ts";
import { MAX_BUNDLE_CHARACTERS } from "./schemas.ts";

let app;
const replay = async (policies) => (await app.client.call("POST /replays", { body: { policies } })).findings;
const rule = (body, name = "p", more = "") => uploaded(policySource(name, ["t_a"], body, more));

beforeAll(async () => {
  app = await openApp();
  await app.write("app", stateOf({ "t_a.x": { id: "x" } }));
});

afterEach(() => vi.useRealTimers());

describe("only this release's built-ins run outside the sandbox", () => {
  const WHERE = "fail(typeof process + typeof WebAssembly);";
  const sandboxed = [{ address: "t_a.x", message: "undefinedundefined" }];

  it("not a policy that takes a built-in's name, uploaded or published, beside real ones", async () => {
    const namesake = await rule(WHERE, "aws/no-open-ssh");
    expect(await replay([...namesake, { name: "aws/no-open-rdp" }])).toMatchObject(sandboxed);
    await app.client.call("POST /policies", { body: { policies: [...namesake, { name: "aws/no-open-rdp" }] } });
    expect(await replay([{ name: "aws/no-open-*" }])).toMatchObject(sandboxed);
    expect((await evaluateProposal(app.core, { stack: "app", policies: "published" })).findings).toMatchObject(
      sandboxed,
    );
  });

  it("not one that says it is built in", async () => {
    const [{ policy }] = await builtIns();
    const [choice] = await rule(WHERE);
    for (const claim of [{ builtIn: true }, { trusted: true }, { hash: policy.hash }]) {
      await expect(replay([{ ...choice, ...claim }])).rejects.toMatchObject({ kind: "invalid" });
    }
    const [saysSo] = await rule(WHERE, "p", `builtIn: true, trusted: true, hash: "${policy.hash}",`);
    expect(await replay([saysSo]).catch(({ kind }) => kind)).toBe("invalid");
  });
});

describe("the caps", () => {
  it("refuse a bundle that is too large", async () => {
    const bundle = { code: " ".repeat(MAX_BUNDLE_CHARACTERS + 1), map: "" };
    await expect(replay([{ bundle }])).rejects.toThrow("up to 2 MB");
  });

  it("cut a flood of messages short", async () => {
    const [many] = await replay(await rule("for (let i = 0; i < 500; i++) fail('m' + i);"));
    expect(many.message.match(/m\d+/g)).toHaveLength(50);
    const [long] = await replay(await rule("fail('word '.repeat(1e5));"));
    expect(long.message.length).toBeLessThanOrEqual(2001);
  });

  it("stop a policy that looks up ever more paths", async () => {
    const findings = await replay(await rule("for (let i = 0; i < 2100; i++) graph.where('t_a', 'a' + i, 1);"));
    expect(findings).toMatchObject([{ verdict: "error", message: expect.stringMatching(/^rule\.ts:5: .*2,?000/) }]);
  });

  it("stop a file that loops as it loads", async () => {
    await expect(replay(await uploaded("while (true) {}"))).rejects.toThrow("it ran for more than 3 s");
  });
});

it("gives an error for a policy that is stuck inside a built-in function, and carries on with the others", async () => {
  const pool = app.core.use(gatePool);
  // One call into QuickJS's own code, which its interrupt cannot reach.
  const stuck = await rule("'a'.repeat(2e7).indexOf('a'.repeat(1e6) + 'b');", "stuck");
  const { chosen } = await resolvePolicies(app.core, pool, [...(await rule("fail('alive');")), ...stuck]);
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const advance = vi.fn().mockImplementationOnce(() => vi.advanceTimersByTime(30_000));
  const { statements } = await pool.run("judgeLatest", { chosen, stack: "app", now: 0 }, { advance });
  expect(statements).toMatchObject([
    { policy: 0, verdict: "fail", message: "alive" },
    { policy: 1, verdict: "error", message: "rule.ts:5: it ran for more than 3 s, so the policy was stopped" },
  ]);
});
