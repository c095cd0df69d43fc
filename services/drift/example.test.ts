import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { exampleFolder, openApp } from "../../test/harness.ts";

import { driftOf, refreshOf } from "../../test/refresh.ts";

const folder = exampleFolder();
const name = (number) => String(number).padStart(2, "0");
const states = (from, to) =>
  Array.from({ length: to - from + 1 }, (_, i) => join(folder, name(from + i), "state.tfstate"));
const LOGS = ["", "_public_access_block", "_versioning"].map((part) => `aws_s3_bucket${part}.this["logs"]`);

/** Each refresh file, the last deployment before it, and its real drift. */
const FILES = [
  ["01/refresh-only-after.json", 1, {}],
  ["04/refresh-only-before.json", 3, { 'aws_instance.app["a"]': ["tags.Owner"] }],
  ["06/refresh-only-after.json", 6, {}],
  ["08/refresh-only-after.json", 8, {}],
  ["11/refresh-only-before.json", 10, Object.fromEntries(LOGS.map((address) => [address, []]))],
  ["13/refresh-only-before.json", 12, { "aws_security_group.app": ["ingress[0]"] }],
];

let app;
beforeAll(async () => {
  app = await openApp();
  await app.import("states", ...states(1, 15));
});

const record = (stack, file) => driftOf(app, stack).record(readFileSync(join(folder, file), "utf8"));
const pathsOf = ({ findings }) =>
  Object.fromEntries(findings.map((each) => [each.address, each.attributes.map(({ path }) => path)]));

describe.each(FILES)("%s", (file, after, expected) => {
  test("against a history that goes on after it", async () => {
    const result = await record("states", file);
    expect(pathsOf(result)).toEqual(expected);
    expect(result).toMatchObject({
      status: Object.keys(expected).length ? "drifted" : "clean",
      deployment: after,
      stale: true,
    });
  });

  test("against the last deployment alone", async () => {
    const own = ["state.tfstate", "plan.json"].map((each) => join(folder, name(after), each));
    await app.import(`last-${after}`, ...own);
    expect(pathsOf(await record(`last-${after}`, file))).toEqual(expected);
  });

  test("against the last state alone", async () => {
    await app.import(`state-${after}`, ...states(after, after));
    expect(pathsOf(await record(`state-${after}`, file))).toEqual(expected);
  });

  test("against no history", async () => {
    expect(pathsOf(await record(`none-${after}`, file))).toEqual(expected);
  });
});

describe("a route that left its table, with no child in the history to explain it", () => {
  const TABLE = 'module.subnet["private-b"].aws_route_table.this';
  const tableIn = (resources) => resources.find(({ address }) => address.endsWith("aws_route_table.this"));
  const file = () => JSON.parse(readFileSync(join(folder, "08/refresh-only-after.json"), "utf8"));

  test("is a child's where the table's block gets all its routes from children", async () => {
    expect(await driftOf(app, "undeclared").record(file())).toMatchObject({
      status: "clean",
      muted: [{ address: TABLE, path: "route[0]", class: "explained", rule: "undeclared-item" }],
    });
  });

  test.each([
    [
      "the table declares routes",
      (plan) => (tableIn(plan.configuration.root_module.module_calls.subnet.module.resources).expressions.route = {}),
    ],
    ["the file has no configuration", (plan) => delete plan.configuration],
    [
      "another instance has a route that is no child's, as from a dynamic block",
      (plan) =>
        tableIn(plan.prior_state.values.root_module.child_modules[0].resources).values.route.push({
          cidr_block: "10.9.0.0/16",
        }),
    ],
    [
      "no instance has a child",
      ({ prior_state: { values } }) => {
        values.root_module.resources = values.root_module.resources.filter(({ type }) => type !== "aws_route");
        for (const { resources } of values.root_module.child_modules) (tableIn(resources)?.values ?? {}).route = [];
      },
    ],
    [
      "the plan would put it back",
      (plan) => {
        const [{ change, ...entry }] = plan.resource_drift;
        plan.resource_changes = [{ ...entry, change: { ...change, before: change.after, after: change.before } }];
      },
    ],
  ])("is drift if %s", async (title, alter) => {
    const plan = file();
    alter(plan);
    const { findings } = await driftOf(await openApp(), "s").record(plan);
    expect(pathsOf({ findings }), title).toEqual({ [TABLE]: ["route[0]"] });
  });

  test("is drift if the history saw it come without a child", async () => {
    const own = await openApp();
    await own.import("s", ...states(5, 5), ...states(8, 8));
    expect(pathsOf(await driftOf(own, "s").record(file()))).toEqual({ [TABLE]: ["route[0]"] });
  });
});

test("a history that stops short of the file still knows the children that went", async () => {
  await app.import("short", ...states(6, 7));
  expect((await record("short", "08/refresh-only-after.json")).status).toBe("clean");
});

test("a real and a false change share a list, and the false one stays inspectable", async () => {
  const { findings, muted } = await record("states", "13/refresh-only-before.json");
  expect(findings[0].attributes).toMatchObject([
    { before: null, after: { from_port: 22, cidr_blocks: ["0.0.0.0/0"] } },
  ]);
  expect(muted.find((each) => each.address === "aws_security_group.db" && each.class === "explained")).toMatchObject({
    rule: "standalone-child",
    by: ["aws_vpc_security_group_ingress_rule.db_metrics"],
    after: { from_port: 9187 },
  });
});

describe("drift that breaks a published policy", () => {
  let strict;
  beforeAll(async () => {
    strict = await openApp();
    const policies = [{ name: "aws/no-open-ssh" }, { name: "aws/no-instance-in-public-subnet" }];
    await strict.client.call("POST /policies", { body: { policies } });
  });
  const read = (file) => JSON.parse(readFileSync(join(folder, file), "utf8"));

  test("takes its severity, and other drift takes none", async () => {
    const { severity, findings } = await driftOf(strict, "ssh").record(read("13/refresh-only-before.json"));
    expect(findings).toMatchObject([{ severity, violations: [{ policy: "aws/no-open-ssh", severity }] }]);
    // SSH was open here too, but a deployment had opened it.
    expect((await driftOf(strict, "tag").record(read("04/refresh-only-before.json"))).findings).toMatchObject([
      { violations: [] },
    ]);
  });

  test("at another address is laid on the finding that caused it", async () => {
    const stored = {
      "aws_instance.a": { id: "i-1", subnet_id: "subnet-1" },
      "aws_subnet.a": { id: "subnet-1", vpc_id: "vpc-1" },
      "aws_route_table_association.a": { id: "a-1", subnet_id: "subnet-1", route_table_id: "rtb-1" },
      "aws_route_table.a": { id: "rtb-1", vpc_id: "vpc-1", route: [] },
    };
    const route = [{ cidr_block: "0.0.0.0/0", gateway_id: "igw-1" }];
    const file = refreshOf(stored, { "aws_route_table.a": { route }, "aws_subnet.a": { tags: { a: "b" } } });
    expect((await driftOf(strict, "route").record(file)).findings).toMatchObject([
      { address: "aws_route_table.a", violations: [{ address: "aws_instance.a" }] },
      { address: "aws_subnet.a", violations: [] },
    ]);
  });
});

describe("the imported plans", () => {
  const ENDINGS = [
    ['aws_instance.app["a"]', 3, "reverted", 4],
    ...LOGS.map((address) => [address, 10, "reverted", 11]),
    ["aws_security_group.app", 12, "absorbed", 13],
    ["aws_security_group.app", 13, "absorbed", 14],
    ["aws_vpc_security_group_ingress_rule.db_metrics", 13, "reverted", 14],
  ];
  const findingsOf = (stack) => driftOf(app, stack).findings();
  const endings = (findings) =>
    findings.map(({ address, deployment, ended }) => [address, deployment, ended?.how, ended?.deployment]);

  test("give each finding, how it ended, and the update that lost a child", async () => {
    await app.import("whole", folder);
    const findings = await findingsOf("whole");
    expect(endings(findings)).toEqual(ENDINGS);
    expect(findings[0]).toMatchObject({ lastClean: "2027-01-02T14:45:45.000Z", firstSeen: "2027-01-02T14:47:31.000Z" });
    expect(findings.filter((each) => each.lostTo)).toMatchObject([
      { kind: "deleted", lostTo: { stack: "whole", deployment: 13, parent: "aws_security_group.db" } },
    ]);
  });

  test.each([
    [11, "reverted", 3],
    [13, "absorbed", 1],
  ])("of a history that begins at %i end in its first deployment", async (number, how, count) => {
    const own = (each) => ["state.tfstate", "plan.json", "apply.jsonl"].map((file) => join(folder, name(each), file));
    for (const each of [number, number + 1]) await app.import(`from-${number}`, ...own(each));
    const early = (await findingsOf(`from-${number}`)).filter(({ deployment }) => deployment === undefined);
    expect(early).toMatchObject(Array(count).fill({ ended: { how, deployment: 1 } }));
  });

  test("count in the timeline's order when the past is attached later, and after a rebuild", async () => {
    const folders = (from, to) => states(from, to).map((file) => join(file, ".."));
    for (const each of folders(9, 15)) await app.import("attached", each);
    await findingsOf("attached");
    for (const each of folders(1, 8)) await app.import("attached", each);
    const findings = await findingsOf("attached");
    expect(endings(findings)).toEqual(ENDINGS);
    await app.core.history.rebuild();
    // Any new event makes the findings be worked out again.
    await driftOf(app, "attached").ignore({ type: "none", reason: "none" });
    expect(await findingsOf("attached")).toEqual(findings);
  });
});
