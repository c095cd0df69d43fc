import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { exampleFolder, folderWith, openApp, ROOT, serve, statetape, story } from "../../test/harness.ts";
import { afterApply, planOf } from "../../test/plans.ts";
import { stateOf } from "../../test/states.ts";
import { describeWithSamples, SAMPLES } from "../../test/tools.ts";
import { formatGate } from "./formats.ts";
import { checkPlan } from "./send.ts";

const example = exampleFolder();
const planAt = (number) => join(example, String(number).padStart(2, "0"), "plan.json");
const RULES = { a: "aws/no-instance-in-public-subnet", b: "aws/no-open-ssh", c: "version-never-decreases" };
const POLICIES = [RULES.a, RULES.b, join(ROOT, "examples/policies/version-never-decreases.ts"), "ownership/no-clobber"];

let app;
beforeAll(async () => {
  app = await openApp({ config: { stacks: { strict: { gate: { unknown: "block", block: "all" } } } } });
});
const check = (plan, policies, options) => checkPlan(app.client, { plan, policies, ...options });

/** The path of a file with one policy about buckets. */
function bucketPolicy(body, more = "") {
  const source = `import { policy } from "statetape/policy";
    export default policy({ name: "own", types: ["aws_s3_bucket"], ${more} check({ resource: { attributes }, fail }) { ${body} } });`;
  return [join(folderWith({ "own.ts": source }), "own.ts")];
}

describe("the example history's plans", () => {
  const results = [];
  beforeAll(async () => {
    for (let number = 1; number <= 15; number++) results.push(await check(readFileSync(planAt(number)), POLICIES));
  });
  const where = (test) =>
    results.flatMap(({ findings }, i) => findings.filter(test).map(({ address }) => `${i + 1} ${address}`));

  it.each(Object.entries(RULES))("fail exactly what the apply then breaks: %s, %s", (rule, name) => {
    const offenders = story().deployments.flatMap(({ ground_truth }, i) =>
      ground_truth[rule].offenders.map((address) => `${i + 1} ${address}`),
    );
    expect(where(({ policy, verdict }) => policy === name && verdict === "fail")).toEqual(offenders);
  });

  it("block only for what each introduces", () => {
    expect(where(({ blocks }) => blocks)).toEqual([
      "3 aws_security_group.app",
      '6 aws_instance.app["b"]',
      '10 aws_instance.app["a"]',
      '10 aws_instance.app["b"]',
      "12 aws_instance.batch",
      "12 aws_security_group.db",
      "13 aws_security_group.db",
      "14 aws_security_group.db",
    ]);
  });

  it("are undecided only while the whole network is new", () => {
    expect(
      results.flatMap(({ findings }, i) => (findings.some(({ verdict }) => verdict !== "fail") ? i + 1 : [])),
    ).toEqual([1]);
    expect(results[0].status).toBe("unknown");
  });

  it("note the rule that was made by hand, and no other", () => {
    const notes = results.flatMap(({ policies }, i) =>
      policies.flatMap(({ notes }) => notes.map((note) => `${i + 1} ${note}`)),
    );
    expect(notes).toEqual([expect.stringMatching(/^13 aws_security_group.app has 1 entry in ingress/)]);
  });
});

describe("an unknown value", () => {
  const plan = planOf({ "aws_s3_bucket.b": { after: { bucket: "b", acl: afterApply() } } });

  it.each([
    ["must have", 'if (!attributes.acl) fail("none")'],
    ["must not equal", 'if (attributes.acl === "public-read") fail("public")'],
  ])("gives unknown for a rule that it %s", async (_, body) => {
    expect(await check(plan, bucketPolicy(body))).toMatchObject({
      status: "unknown",
      findings: [{ verdict: "unknown", blocks: false }],
    });
  });

  it("blocks when the request or the stack says so, and a request cannot loosen the stack", async () => {
    const policies = bucketPolicy('if (!attributes.acl) fail("none")');
    expect((await check(plan, policies, { unknown: "block" })).status).toBe("blocked");
    expect((await check(plan, policies, { stack: "strict", unknown: "warn" })).status).toBe("blocked");
  });

  it("is resolved to a bucket's name, but not when another name is made from it", async () => {
    const id = afterApply("aws_s3_bucket.a.id");
    const plan = planOf({
      "aws_s3_bucket.a": { after: { id: afterApply(), bucket: "a", policy: afterApply() } },
      "aws_s3_bucket.logs": { after: { bucket: id } },
      "aws_s3_bucket_acl.a": { after: { bucket: id, acl: "public-read" } },
    });
    expect((await check(plan, ["aws/no-public-bucket"])).findings).toMatchObject([
      { address: "aws_s3_bucket_acl.a", verdict: "unknown" },
      { address: "aws_s3_bucket.a", verdict: "fail" },
      { address: "aws_s3_bucket.logs", verdict: "unknown" },
    ]);
  });
});

describe("what blocks", () => {
  const FAILS = 'fail("always")';
  const existing = planOf({ "aws_s3_bucket.b": { same: { id: "b" } } });
  const created = planOf({ "aws_s3_bucket.b": { after: { bucket: "b" } } });

  it("is not a finding that was there before, even at another address, unless all do", async () => {
    const moved = planOf({ "aws_s3_bucket.c": { same: { id: "b" }, previous_address: "aws_s3_bucket.b" } });
    for (const plan of [existing, moved]) {
      expect(await check(plan, bucketPolicy(FAILS))).toMatchObject({
        status: "passed",
        findings: [{ introduced: false }],
      });
    }
    expect((await check(existing, bucketPolicy(FAILS), { block: "all" })).status).toBe("blocked");
  });

  it("is not an advisory policy", async () => {
    expect(await check(created, bucketPolicy(FAILS, 'level: "advisory",'))).toMatchObject({
      status: "passed",
      findings: [{ introduced: true }],
    });
  });

  it("is a policy that throws, whatever changes", async () => {
    expect(await check(existing, bucketPolicy("attributes.a.b"))).toMatchObject({
      status: "blocked",
      findings: [{ verdict: "error" }],
    });
  });

  it("is a plan that stopped early, even with no policy", async () => {
    const result = await check(planOf({}, { errored: true }));
    expect(result).toMatchObject({ status: "blocked", errored: true });
    expect(formatGate("junit", result)).toContain('errors="1"');
  });

  it("is a deleted database, but not a forgotten one", async () => {
    const leaving = async (action) =>
      (
        await check(planOf({ "aws_db_instance.d": { before: { id: "d" }, actions: [action] } }), [
          "general/keep-stateful-resources",
        ])
      ).status;
    expect([await leaving("delete"), await leaving("forget")]).toEqual(["blocked", "passed"]);
  });
});

describe("the route", () => {
  it("refuses a state", async () => {
    await expect(check(Buffer.from(stateOf({})))).rejects.toThrow("it is a state, not a plan");
  });

  it("takes a bare plan, from a deployer of that stack only", async () => {
    const send = async (token) =>
      app.request("/api/v1/stacks/a/checks?policy=aws/no-open-ssh", {
        method: "POST",
        token: await token,
        body: readFileSync(planAt(3)),
      });
    expect(await (await send(app.token("deployer", ["a"], "a"))).json()).toMatchObject({ status: "blocked" });
    expect((await send(app.token("deployer", ["b"], "b"))).status).toBe(403);
    expect((await send(app.token("reader"))).status).toBe(403);
  });

  it("logs the verdict of a run's plan, and of no other", async () => {
    const plan = readFileSync(planAt(3));
    await app.write("logged", stateOf({}));
    await check(plan, [RULES.b], { stack: "logged" });
    await check(plan, [RULES.b], { stack: "logged", run: "r1" });
    const { events } = await app.client.call("GET /stacks/{stack}/events", { params: { stack: "logged" } });
    expect(events.filter(({ type }) => type === "policy.checked")).toMatchObject([
      {
        actor: "tester",
        data: { status: "blocked", findings: [{ policy: RULES.b, address: "aws_security_group.app", blocks: true }] },
      },
    ]);
  });

  it("keeps a plan's secrets out of messages", async () => {
    const plan = planOf({
      "aws_s3_bucket.b": { after: { password: "CANARY-0123456789", note: "is CANARY-0123456789" } },
    });
    const result = await check(plan, bucketPolicy("fail(attributes.note)"));
    expect(result.findings).toHaveLength(1);
    expect(JSON.stringify(result)).not.toContain("CANARY");
  });
});

describe("the comment for a pull request", () => {
  it("keeps users' text as text", async () => {
    const plan = planOf({ "aws_s3_bucket.b": { after: { bucket: "a|b\n# <img src=x> [c](d) @team" } } });
    const row = formatGate("markdown", await check(plan, bucketPolicy("fail(attributes.bucket)")))
      .split("\n")
      .find((line) => line.includes("img"));
    expect(row.split(/(?<!\\)\|/)).toHaveLength(7);
    expect(row).not.toMatch(/(?<!\\)(?:<img|\[c\])/);
  });

  it("fits in a comment, and says what it leaves out", async () => {
    const many = Object.fromEntries(Array.from({ length: 900 }, (_, i) => [`aws_s3_bucket.b${i}`, { after: {} }]));
    const text = formatGate("markdown", await check(planOf(many), bucketPolicy('fail("x".repeat(200))')));
    expect(text.length).toBeLessThan(65_536);
    expect(text).toMatch(/Blocked by 900 findings[\s\S]*and \d+ more/);
  });
});

it("runs the published policies from the command line, and honours a waiver", async () => {
  const { env } = await serve();
  const cli = (...args) => statetape(args, { env });
  expect(await cli("check", planAt(3))).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("Nothing was checked"),
  });
  expect((await cli("policy", "publish", RULES.b)).status).toBe(0);
  expect(await cli("check", planAt(3), "--stack", "shop")).toMatchObject({
    status: 2,
    stdout: expect.stringContaining("Blocked by 1 finding"),
  });
  expect(
    (
      await cli(
        "waiver",
        "grant",
        RULES.b,
        "--stack",
        "shop",
        "--reason",
        "a vendor needs it",
        "--expires",
        "2999-01-01",
      )
    ).status,
  ).toBe(0);
  const waived = await statetape(["check", "-", "--stack", "shop", "--json"], { env, input: readFileSync(planAt(3)) });
  expect([waived.status, waived.json().findings[0].waiver.reason]).toEqual([0, "a vendor needs it"]);
  expect((await cli("check", planAt(3), "--stack", "other")).status).toBe(2);
});

describeWithSamples("the public plans", () => {
  it("give their expected counts, and no built-in policy throws", async () => {
    const rows = [".", "generated"].flatMap((folder) =>
      readFileSync(join(SAMPLES, folder, "EXPECTED.tsv"), "utf8")
        .split("\n")
        .filter((line) => line.startsWith("terraform-plan/"))
        .map((line) => [folder, ...line.split("\t")]),
    );
    expect(rows.length).toBeGreaterThan(10);
    for (const [folder, file, , , ...counts] of rows) {
      const plan = readFileSync(join(SAMPLES, folder, file));
      for (const [policies, stack] of [[[]], [["aws/*", "azure/*", "google/*", "general/*", "ownership/*"], "new"]]) {
        const { changes, findings } = await check(plan, policies, { stack });
        expect([file, ...Object.values(changes)]).toEqual([file, ...counts.map(Number)]);
        expect(findings.filter(({ verdict }) => verdict === "error")).toEqual([]);
      }
    }
  });
});
