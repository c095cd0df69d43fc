import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { generateStates } from "../../bench/history.ts";
import builtIn from "../../replay/builtin/index.ts";
import { testPolicy } from "../../replay/testing.ts";
import { exampleFolder, openApp, ROOT, story } from "../../test/harness.ts";
import { ENCRYPTED_STATE, policySource, uploaded } from "../../test/policies.ts";
import { marking, stateOf } from "../../test/states.ts";
import { Snapshot } from "../record/snapshot.ts";
import { choosePolicies } from "./choose.ts";

const [PUBLIC, SSH, VERSION] = ["aws/no-instance-in-public-subnet", "aws/no-open-ssh", "version-never-decreases"];
const DAY = 864e5;

const three = async () => (await choosePolicies([PUBLIC, SSH, join(ROOT, `examples/policies/${VERSION}.ts`)])).policies;
const failingAt = ({ findings }, policy, at) =>
  findings
    .filter((each) => each.policy === policy && each.from <= at && at <= each.to)
    .map(({ address }) => address)
    .sort();
const brief = (findings) => findings.map(({ address, verdict, from, to }) => `${address} ${verdict} ${from}-${to}`);

let app;
let now = Date.UTC(2027, 1, 1);
const replay = (policies, stack, more = {}) =>
  app.client.call("POST /replays", { body: { policies, stacks: [stack], ...more } });

/** One deployment a day. */
async function deploy(stack, ...states) {
  for (const state of states) {
    now += DAY;
    await app.write(stack, typeof state === "string" ? state : stateOf(state, { serial: now / DAY }));
  }
}

const sized = (...sizes) => sizes.map((size) => ({ "t_a.x": { id: "x", size } }));
const tooBig = (limit = 5, name = "size") =>
  uploaded(
    policySource(
      name,
      ["t_a"],
      "if (resource.attributes.size > config.limit) fail('big');",
      `config: { limit: ${limit} },`,
    ),
  );

beforeAll(async () => {
  app = await openApp({ clock: () => now });
  const folder = exampleFolder();
  await app.import("states", ...story().deployments.map(({ deployment }) => join(folder, deployment, "state.tfstate")));
  await app.import("full", folder);
  await deploy("sizes", ...sized(1, 9, 9, 7, 1, 9));
});

describe("the example history", () => {
  it.each(["states", "full"])("has the story's offenders at every deployment (%s)", async (stack) => {
    const report = await replay(await three(), stack);
    expect(report.deployments).toBe(15);
    expect(report.findings.every(({ verdict }) => verdict === "fail")).toBe(true);
    for (const [index, { ground_truth: truth }] of story().deployments.entries()) {
      const found = [PUBLIC, SSH, VERSION].map((policy) => failingAt(report, policy, index + 1));
      expect(found, `deployment ${index + 1}`).toEqual(
        [truth.a, truth.b, truth.c].map(({ offenders }) => offenders.toSorted()),
      );
    }
  });

  it("names the chain, the blocked deployments, and what only a refresh saw", async () => {
    const { findings, observed, totals } = await replay(await three(), "full");
    expect(findings[0].chain.map((address) => address.split(".").at(-2))).toEqual([
      "aws_instance",
      "aws_subnet",
      "aws_route_table_association",
      "aws_route_table",
      "aws_route",
    ]);
    expect([...new Set(findings.flatMap(({ blocks }) => blocks))].sort((a, b) => a - b)).toEqual([3, 6, 10, 12, 13]);
    expect(totals.blocked).toBe(5);
    expect(observed).toMatchObject([
      { policy: SSH, address: "aws_security_group.app", cause: "drift", after: 12, open: false },
    ]);
    expect(observed[0].until).toBe(findings.find(({ policy, from }) => policy === SSH && from === 13).since);
  });

  it("gives the same for a built-in inside the sandbox as outside", async () => {
    const copy = await uploaded(`export { default } from ${JSON.stringify(join(ROOT, "replay/builtin/index.ts"))};`);
    const [inside, outside] = [await replay(copy, "full"), await replay([{ name: "*" }], "full")];
    expect(inside.findings).toEqual(outside.findings);
    expect(outside.policies.length).toBe(builtIn.length);
  });

  it("shows a policy no secret, whatever it prints", async () => {
    const body = `for (const name of Object.keys(resource.attributes)) maybe(() => fail(JSON.stringify(resource.attributes[name])));`;
    const dump = policySource("dump", ["*", "data.*"], body).replace("fail }", "fail, maybe }");
    const text = JSON.stringify(await replay(await uploaded(dump), "full"));
    expect(readFileSync(join(exampleFolder(), "15/state.tfstate"), "utf8")).toMatch(/CANARY/);
    expect(text).toContain("shop-");
    expect(text).not.toMatch(/CANARY|Q0FOQVJZ/);
  });
});

it("gives from the log, over several threads, what a unit test gives from whole states", async () => {
  const states = [...generateStates({ resources: 40, deployments: 110, churn: 0.08 })];
  await deploy("long", ...states);
  const resources = states.map((state) => Snapshot.parse(Buffer.from(state)).snapshot.resources());
  const { findings } = await replay([{ name: PUBLIC }], "long");
  const expected = testPolicy(
    builtIn.find(({ name }) => name === PUBLIC),
    resources,
  ).findings;
  expect(brief(findings).sort()).toEqual(brief(expected).sort());
  expect(findings.length).toBeGreaterThan(3);
});

it("matches Pulumi's resources under Terraform's names, and cannot compare what Pulumi has encrypted", async () => {
  const encrypted = { "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", ciphertext: "v1:abc" };
  const urn = "urn:pulumi:dev::shop::aws:ec2/instance:Instance::web";
  const stateWith = (instanceType) => {
    const resource = {
      urn,
      type: "aws:ec2/instance:Instance",
      custom: true,
      id: "i-1",
      outputs: { instanceType, userData: encrypted },
    };
    return JSON.stringify({
      version: 3,
      deployment: { manifest: { time: new Date(now).toISOString() }, resources: [resource] },
    });
  };
  await deploy("bridged", stateWith("t3.micro"), stateWith("p5.48xlarge"), stateWith("t3.micro"));
  const run = async (body) =>
    brief((await replay(await uploaded(policySource("p", ["aws_instance"], body)), "bridged")).findings);
  expect(await run("if (resource.attributes.instance_type !== 't3.micro') fail('big');")).toEqual([`${urn} fail 2-2`]);
  expect(await run("graph.where('aws_instance', 'user_data', resource.attributes.user_data);")).toEqual([
    `${urn} unknown 1-3`,
  ]);
});

describe("the answer", () => {
  it("says who, when and for how long", async () => {
    const { findings, totals } = await replay(await tooBig(), "sizes", { until: "6" });
    expect(findings).toMatchObject([
      {
        from: 2,
        to: 4,
        actor: "tester",
        since: "2027-02-03T00:00:00.000Z",
        seconds: 3 * 86400,
        open: false,
        blocks: [2],
      },
      { from: 6, to: 6, open: true, seconds: (now - Date.UTC(2027, 1, 7)) / 1000 },
    ]);
    expect(totals).toMatchObject({ failing: 2, open: 1, blocked: 2, matched: 1 });
  });

  it("keeps the true start of a finding that began before the range, and counts only the range", async () => {
    const report = await replay(await tooBig(), "sizes", { since: "2027-02-04T12:00", until: "2027-02-05T12:00" });
    expect(report).toMatchObject({ deployments: 2, findings: [{ from: 2, to: 4, open: true, blocks: [] }] });
    expect(report.totals.exposedSeconds).toBe(86400);
  });

  it("says so when a policy matches nothing", async () => {
    const { policies } = await replay(await uploaded(policySource("typo", ["t_b"], "")), "sizes");
    expect(policies).toMatchObject([{ matched: 0, notes: ["not applicable: no resource has its type (t_b)"] }]);
  });

  it("cannot evaluate an encrypted state", async () => {
    await deploy("sealed", ...sized(9), ENCRYPTED_STATE, ...sized(9));
    expect(brief((await replay(await tooBig(), "sealed")).findings)).toEqual([
      "t_a.x fail 1-1",
      " unknown 2-2",
      "t_a.x fail 3-3",
    ]);
  });

  it("includes what has come to fail since the last deployment", async () => {
    await deploy("aging", ...sized(1));
    now += 3 * DAY;
    const body = "if (time - graph.lastChanged(resource, 'size') > 864e5) fail('old');";
    const report = await replay(
      await uploaded(policySource("age", ["t_a"], body).replace("fail }", "fail, time }")),
      "aging",
    );
    expect(report).toMatchObject({ findings: [], observed: [{ cause: "time", after: 1, open: true }] });
  });

  it("does not take a secret boolean for true", async () => {
    await deploy("flag", { "t_a.x": { encrypted: false, $instance: marking("encrypted") } });
    const source = policySource("p", ["t_a"], "if (!resource.attributes.encrypted) fail('clear')");
    expect(brief((await replay(await uploaded(source), "flag")).findings)).toEqual(["t_a.x unknown 1-1"]);
  });

  it("scrubs a secret that a policy has in its own text", async () => {
    await deploy("leaky", { "t_a.x": { password: "correct-horse-9" } });
    const { findings } = await replay(
      await uploaded(policySource("p", ["t_a"], "fail('is correct-horse-9')")),
      "leaky",
    );
    expect(findings[0].message).toBe("is (secret)");
  });

  it("takes settings by the kind of their defaults", async () => {
    const [choice] = await tooBig();
    const run = (config) => replay([{ ...choice, config }], "sizes");
    expect(brief((await run({ limit: "8" })).findings)).toEqual(["t_a.x fail 2-3", "t_a.x fail 6-6"]);
    await expect(run({ limit: "many" })).rejects.toThrow("the setting limit of size must be a number");
    await expect(run({ limt: "8" })).rejects.toThrow("none of these policies has the setting limt");
  });

  it("compares two versions", async () => {
    const narrow = await uploaded(policySource("renamed", ["t_a"], "if (resource.attributes.size < 8) fail('x');"));
    const report = await replay(narrow, "sizes", { against: { policies: await tooBig() } });
    expect(brief(report.added)).toEqual(["t_a.x fail 1-1", "t_a.x fail 5-5"]);
    expect(brief(report.removed)).toEqual(["t_a.x fail 2-3", "t_a.x fail 6-6"]);
    expect(brief(report.unchanged)).toEqual(["t_a.x fail 4-4"]);
  });

  it("is recorded, and is the same again after more deployments", async () => {
    await deploy("again", ...sized(9, 9));
    const { id, findings } = await replay(await tooBig(), "again");
    await deploy("again", ...sized(9, 1));
    const again = await app.client.call("POST /replays/{id}/reproduction", { params: { id } });
    expect(again.reproduced).toBe(true);
    expect(brief(again.findings)).toEqual(brief(findings));
    expect((await app.client.call("GET /replays")).replays[0]).toMatchObject({
      id,
      ranges: [{ stack: "again", from: 1, to: 2 }],
    });
  });
});

describe("a policy that goes wrong", () => {
  const broken = async (body) => {
    const report = await replay(
      [...(await uploaded(policySource("broken", ["t_a"], body))), ...(await tooBig())],
      "sizes",
    );
    expect(report.findings.filter(({ policy }) => policy === "size")).toHaveLength(2);
    return report.findings.filter(({ policy }) => policy === "broken");
  };

  it("gives an error where it throws, with its file and line", async () => {
    expect(
      await broken("const a = 1;\nif (resource.attributes.size === 7) resource.attributes.no.such;"),
    ).toMatchObject([{ verdict: "error", from: 4, to: 4, message: expect.stringMatching(/^rule\.ts:6: TypeError/) }]);
  });

  it.each([
    ["loops", "while (true) {}", /^rule\.ts:[45]: it ran for more than 3 s/],
    ["backtracks", "/^(a+)+$/.test('a'.repeat(60) + 'b');", /^rule\.ts:5: it ran for more than 3 s/],
    [
      "fills the memory",
      "for (const all = []; ; ) all.push(new ArrayBuffer(1e7));",
      /^rule\.ts:5: it used more than 256 MB/,
    ],
  ])("is stopped when it %s", async (_, body, message) => {
    expect(await broken(`if (resource.attributes.size === 7) { ${body} } fail('earlier');`)).toMatchObject([
      { verdict: "fail", from: 1, to: 3 },
      { verdict: "error", from: 4, to: 6, message: expect.stringMatching(message) },
    ]);
  });

  it.each([
    ["fail();", /^it fails the policy$/],
    ["fail(JSON.stringify([2n ** 64n]));", /^\["18446744073709551616"\]$/],
    ["fail(JSON.stringify(resource));", /^{"address":"t_a\.x","type":"t_a",.*"attributes":{"id":"x","size":\d+}}$/],
  ])("still has a readable message for %s", async (body, message) => {
    expect(await broken(body)).toMatchObject([{ verdict: "fail", message: expect.stringMatching(message) }]);
  });

  it("leaves the server answering while it loops", async () => {
    const body = { policies: await uploaded(policySource("loop", ["t_a"], "while (true) {}")), stacks: ["sizes"] };
    const lines = (await app.client.raw("POST /replays", { body, query: { progress: true } })).body.getReader();
    const next = async () => JSON.parse(Buffer.from((await lines.read()).value));
    expect(await next()).toEqual({ done: 0 });
    await deploy("meanwhile", ...sized(1));
    const { replays } = await app.client.call("GET /replays");
    expect(replays.flatMap(({ policies }) => policies).map(({ name }) => name)).not.toContain("loop");
    await lines.cancel();
  });

  it.each([
    ["(function again() { again(); })();", /rule\.ts:5: InternalError: stack overflow/],
    ["JSON.parse('['.repeat(1e6));", /stack/],
    ["Date.now();", /rule\.ts:5: Error: a policy has no clock/],
    ["Math.random();", /rule\.ts:5: Error: a policy has no randomness/],
    ["process.env;", /'process' is not defined/],
    ["graph.where('t_a', 'a[', 1);", /rule\.ts:5: .*is not a path/],
  ])("gives an error for %s", async (body, message) => {
    expect(await broken(body)).toMatchObject([
      { verdict: "error", from: 1, to: 6, message: expect.stringMatching(message) },
    ]);
  });

  it.each([
    ["export default {", /rule\.ts:1: Expected/],
    ['import "node:fs";', /no access to Node's modules/],
    ["\nthrow new Error('early');", /rule\.ts:2: Error: early/],
    ["export const a = 1;", /rule\.ts has no policy/],
    ["export default { name: 'p', types: ['t'] };", /rule\.ts: the policy p: check: expected a function/],
  ])("is refused for %j", async (source, message) => {
    await expect(uploaded(source).then((policies) => replay(policies, "sizes"))).rejects.toThrow(message);
  });
});

it("shows a limited reader only its own stacks", async () => {
  const token = await app.token("reader", ["siz*"]);
  const post = (body) =>
    app.request("/api/v1/replays", {
      method: "POST",
      token,
      body: JSON.stringify({ policies: [{ name: SSH }], ...body }),
    });
  expect((await (await post({})).json()).ranges.map(({ stack }) => stack)).toEqual(["sizes"]);
  expect((await post({ stacks: ["full"] })).status).toBe(403);
  expect((await post({ ranges: [{ stack: "full", from: 1, to: 2 }] })).status).toBe(403);
  const { replays } = await (await app.request("/api/v1/replays", { token })).json();
  expect(new Set(replays.flatMap(({ ranges }) => ranges.map(({ stack }) => stack)))).toEqual(new Set(["sizes"]));
});

it("reports progress, and then the same report", async () => {
  const response = await app.client.raw("POST /replays", {
    body: { policies: [{ name: SSH }], stacks: ["states"] },
    query: { progress: true },
  });
  const lines = (await response.text()).trim().split("\n").map(JSON.parse);
  expect(lines[0]).toHaveProperty("done");
  expect(lines.at(-1).report.totals.failing).toBe(2);
});
