import { join } from "node:path";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { UNKNOWN } from "../../model/value.ts";
import { exampleFolder, openApp, story } from "../../test/harness.ts";
import { ENCRYPTED_STATE, policySource, uploaded } from "../../test/policies.ts";
import { stateOf } from "../../test/states.ts";
import { evaluateProposal } from "./evaluate.ts";

const DAY = 864e5;

let app;
let now = Date.UTC(2027, 1, 1);
const call = (...args) => app.client.call(...args);
const deploy = (stack, resources) => app.write(stack, stateOf(resources, { serial: ++now }));
const size = () =>
  uploaded(
    policySource("size", ["t_a"], "if (resource.attributes.size > config.limit) fail('big');", "config: { limit: 5 },"),
  );
const publish = async (config, more) =>
  (await call("POST /policies", { body: { policies: [{ ...(await size())[0], config }], ...more } })).published[0];
const compliance = async (stack) => (await call("GET /compliance", { query: { stacks: [stack] } })).stacks[0];
const raw = (address, attributes) => ({
  address,
  type: "t_a",
  mode: "managed",
  provider: "registry.terraform.io/hashicorp/t",
  attributes,
  dependencies: [],
  sensitive: [],
});

beforeAll(async () => {
  app = await openApp({ clock: () => now });
  await app.core.startJobs();
  await deploy("app", { "t_a.x": { size: 7 }, "t_a.xy[0]": { size: 7 } });
  await deploy("other", { "t_a.x": { size: 7 } });
});

describe("publishing", () => {
  it("makes a version only for a change, and keeps each one replayable", async () => {
    expect(await publish({ limit: 8 }, { stacks: ["app", "new*"] })).toMatchObject({ version: 1, changed: true });
    expect(await publish({ limit: 8 })).toMatchObject({ version: 1, changed: false });
    expect(await publish({})).toMatchObject({ version: 2, changed: true });
    const body = { policies: [{ name: "size" }], against: { policies: [{ name: "size@1" }] }, stacks: ["app"] };
    expect((await call("POST /replays", { body })).added).toHaveLength(2);
  });

  it("applies a policy only to its stacks", async () => {
    expect([(await compliance("app")).status, (await compliance("other")).status]).toEqual(["failing", "unchecked"]);
    const token = await app.token("reader", ["other"], "limited");
    expect((await (await app.request("/api/v1/policies", { token })).json()).published).toEqual([]);
  });

  it("evaluates each new deployment, and logs the verdicts", async () => {
    await deploy("new", { "t_a.x": { size: 9 } });
    const evaluated = async () =>
      (await call("GET /stacks/{stack}/events", { params: { stack: "new" }, query: { type: "policy" } })).events;
    await vi.waitFor(async () => expect(await evaluated()).toHaveLength(1), { timeout: 60_000, interval: 200 });
    expect((await evaluated())[0]).toMatchObject({
      deployment: 1,
      data: { findings: [{ address: "t_a.x", introduced: true }] },
    });
    expect((await compliance("new")).status).toBe("failing");
    await deploy("new", { "t_a.x": { size: 1 } });
    expect((await compliance("new")).status).toBe("passing");
    await app.write("new", ENCRYPTED_STATE);
    expect((await compliance("new")).status).toBe("unknown");
  });

  it("is for admins, as are waivers", async () => {
    const token = await app.token("deployer");
    for (const path of ["policies", "waivers"])
      expect((await app.request(`/api/v1/${path}`, { method: "POST", token })).status).toBe(403);
  });

  it("survives a rebuild", async () => {
    const before = await call("GET /policies/versions", { query: { name: "size" } });
    await app.core.history.rebuild();
    expect(await call("GET /policies/versions", { query: { name: "size" } })).toEqual(before);
  });
});

describe("a proposal", () => {
  const judge = async (request) => {
    const { findings } = await evaluateProposal(app.core, { stack: "app", policies: "published", ...request });
    return findings.map(
      ({ address, verdict, introduced }) => `${address} ${verdict}${introduced ? " introduced" : ""}`,
    );
  };

  it("tells what it introduces from what is there", async () => {
    const resources = [raw("t_a.moved", { size: 7 }), raw("t_a.big", { size: 6 }), raw("t_a.later", { size: UNKNOWN })];
    expect(await judge({ resources, intent: { moves: [["t_a.x", "t_a.moved"]] } })).toEqual([
      "t_a.big fail introduced",
      "t_a.later unknown introduced",
      "t_a.moved fail",
    ]);
  });

  it("does not blame a plan for what its refresh found", async () => {
    const found = [raw("t_a.drifted", { size: 6 })];
    expect(await judge({ prior: found, resources: found })).toEqual(["t_a.drifted fail"]);
  });

  it("hides a secret that only it has", async () => {
    const policies = await uploaded(policySource("p", ["t_a"], "fail(resource.attributes.note)"));
    const resources = [raw("t_a.x", { password: "correct-horse-9", note: "is correct-horse-9" })];
    for (const stack of ["app", undefined])
      expect(await judge({ stack, policies, resources })).toEqual(["t_a.x unknown introduced"]);
  });

  it("has the tombstones of a history that it does not replay", async () => {
    const folder = exampleFolder();
    const policies = [{ name: "aws/no-instance-in-public-subnet" }, { name: "aws/no-open-ssh" }];
    for (const { deployment, ground_truth: truth } of story().deployments) {
      await app.import("shop", join(folder, deployment, "state.tfstate"));
      const expected = [...truth.a.offenders, ...truth.b.offenders].map((address) => `${address} fail`);
      expect(await judge({ stack: "shop", policies }), deployment).toEqual(expected);
    }
  });
});

describe("a waiver", () => {
  const waived = async () => {
    const results = [
      await call("POST /replays", { body: { policies: [{ name: "size" }], stacks: ["app"] } }),
      await evaluateProposal(app.core, { stack: "app", policies: "published" }),
      await compliance("app"),
    ];
    const [first, ...others] = results.map(({ findings }) =>
      findings.flatMap(({ waiver, address }) => (waiver ? address : [])),
    );
    expect(others).toEqual([first, first]);
    return first;
  };
  const grant = (more) =>
    call("POST /waivers", { body: { policy: "size", stack: "app", reason: "migrating", expires: "2d", ...more } });

  it("means the same in a replay, the gate and compliance, until it expires", async () => {
    await grant({ address: "t_a.x" });
    await grant({ stack: "other" });
    expect(await waived()).toEqual(["t_a.x"]);
    now += 3 * DAY;
    expect(await waived()).toEqual([]);
  });

  it("covers a resource's instances, in many stacks, until it is revoked", async () => {
    const { id } = await grant({ policy: "si*", stack: "a*", address: "t_a.xy" });
    expect(await waived()).toEqual(["t_a.xy[0]"]);
    expect(await call("DELETE /waivers/{id}", { params: { id } })).toMatchObject({ status: "revoked" });
    expect(await waived()).toEqual([]);
  });

  it("needs a reason, and an expiry in the future", async () => {
    await expect(grant({ reason: " " })).rejects.toThrow("a waiver needs a reason");
    await expect(grant({ expires: "2020-01-01" })).rejects.toThrow("must expire in the future");
  });
});

it("stops applying a policy that is withdrawn", async () => {
  await call("DELETE /policies", { query: { name: "size" } });
  expect((await compliance("app")).status).toBe("unchecked");
});
