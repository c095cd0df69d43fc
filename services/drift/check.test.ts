import { chmodSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { folderWith, openApp, run, serve, statetape } from "../../test/harness.ts";
import { PLUGINS, toolEnv } from "../../test/lab.ts";
import { driftOf, refreshOf } from "../../test/refresh.ts";
import { stateOf } from "../../test/states.ts";
import { describeWith } from "../../test/tools.ts";
import { remoteClient } from "../api/client.ts";
import { acquireLock } from "../record/locks.ts";
import { ABANDONED } from "./lease.ts";

const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });
const clientOf = ({ url, token }) => ({ client: remoteClient(url, { authorization: `Bearer ${token}` }) });
const configFile = (config) => ["--config", join(folderWith({ "statetape.yaml": config }), "statetape.yaml")];

for (const tool of ["tofu", "terraform"]) {
  describeWith([tool, "provider:local"], `through ${tool}`, () => {
    test("a check sees a file that was deleted by hand, under someone's lock, and leaves lock and state alone", async () => {
      const dir = folderWith();
      const server = await serve({
        args: configFile({ stacks: { app: { drift: { tool, dir, env: { TF_HTTP_USERNAME: "x" } } } } }),
      });
      const address = `${server.url}/tf/app`;
      writeFileSync(
        join(dir, "main.tf"),
        `terraform {
           required_providers { local = { source = "registry.terraform.io/hashicorp/local" } }
           backend "http" {
             address        = "${address}"
             lock_address   = "${address}"
             unlock_address = "${address}"
             username       = "x"
             password       = "${server.token}"
           }
         }
         resource "local_file" "motd" {
           filename = "motd"
           content  = "hello"
         }`,
      );
      const check = () => statetape(["drift", "check", "app", "--json"], { env: server.env });
      const uninitialised = await check();
      expect([uninitialised.status, uninitialised.json()]).toMatchObject([
        1,
        { status: "unknown", failure: expect.stringMatching(/initialization required/) },
      ]);

      for (const args of [
        ["init", `-plugin-dir=${PLUGINS}`],
        ["apply", "-auto-approve"],
      ]) {
        expect(await run(tool, args, { cwd: dir })).toMatchObject({ status: 0 });
      }
      expect((await check()).json()).toMatchObject({ status: "clean", checked: 1, deployment: 1 });

      rmSync(join(dir, "motd"));
      const recordPlan = async (...flags) => {
        await run(tool, ["plan", "-out=plan", ...flags], { cwd: dir });
        const { stdout } = await run(tool, ["show", "-json", "plan"], { cwd: dir });
        return (await driftOf(clientOf(server), "from-ci").record(stdout)).status;
      };
      expect([await recordPlan("-refresh=false"), await recordPlan()]).toEqual(["unknown", "drifted"]);

      const { client } = clientOf(server);
      await client.send("/tf/app", {
        method: "LOCK",
        body: Buffer.from('{"ID":"mine","Operation":"OperationTypeApply"}'),
      });
      const drifted = await check();
      expect([drifted.status, drifted.json()]).toMatchObject([
        2,
        { findings: [{ address: "local_file.motd", kind: "deleted" }] },
      ]);
      expect(await client.call("GET /stacks/{stack}", { params: { stack: "app" } })).toMatchObject({
        deployments: 1,
        lock: { id: "mine" },
      });
    }, 120_000);
  });
}

/** Stands in for tofu where the test has to decide when it ends. It waits while the file `hold` exists. */
function scriptedTool({ plan, status = 0, drift }) {
  const dir = folderWith({
    "plan.json": plan,
    tofu: `#!/bin/sh
      [ "$1" = show ] && exec cat plan.json
      echo run >> runs
      while [ -e hold ]; do sleep 0.05; done
      exit ${status}`,
  });
  chmodSync(join(dir, "tofu"), 0o755);
  return {
    env: { ...toolEnv, PATH: [dir, toolEnv.PATH].join(delimiter) },
    config: { stacks: { app: { drift: { tool: "tofu", dir, ...drift } } } },
    show: (next) => writeFileSync(join(dir, "plan.json"), JSON.stringify(next)),
    hold: () => writeFileSync(join(dir, "hold"), ""),
    release: () => rmSync(join(dir, "hold")),
    runs: () => (existsSync(join(dir, "runs")) ? readFileSync(join(dir, "runs"), "utf8").length / "run\n".length : 0),
  };
}

const sized = (size) => ({ "x_y.a": { id: "1", size, tags: null } });

test.each([
  ["no drift", { ...refreshOf(sized(1)), resource_drift: undefined }, "clean"],
  ["null against empty", refreshOf(sized(1), { "x_y.a": { tags: {} } }), "clean"],
  ["a real change", refreshOf(sized(1), { "x_y.a": { size: 2 } }), "drifted"],
])("the verdict comes from the JSON, whatever the exit status: %s", async (_, plan, expected) => {
  const tool = scriptedTool({ plan, status: expected === "clean" ? 2 : 0 });
  expect((await driftOf(await openApp(tool), "app").check()).status).toBe(expected);
});

test("a tool that finds an empty state, where ours is not, proves nothing", async () => {
  const app = await openApp(scriptedTool({ plan: refreshOf({}) }));
  await app.write("app", stateOf(sized(1)));
  expect(await driftOf(app, "app").check()).toMatchObject({
    status: "unknown",
    failure: expect.stringContaining("empty state"),
  });
});

test.each([{ args: ["-target=x_y.a"] }, { env: { TF_CLI_ARGS_plan: "-parallelism=2 -exclude x_y.b" } }])(
  "a tool that is limited to some targets proves nothing: %j",
  async (drift) => {
    const app = await openApp(scriptedTool({ plan: refreshOf(sized(1)), drift }));
    expect(await driftOf(app, "app").check()).toMatchObject({
      status: "unknown",
      failure: expect.stringContaining("targets"),
    });
  },
);

test("a check that takes too long is ended, and is unknown", async () => {
  const tool = scriptedTool({ plan: refreshOf(sized(1)), drift: { timeoutSeconds: 0.3 } });
  tool.hold();
  expect(await driftOf(await openApp(tool), "app").check()).toMatchObject({
    status: "unknown",
    failure: "the check took more than 0.3 s",
  });
});

test("a check that a deployment overtakes is discarded and run again", async () => {
  const tool = scriptedTool({ plan: refreshOf(sized(1), { "x_y.a": { size: 2 } }) });
  const app = await openApp(tool);
  const drift = driftOf(app, "app");
  await app.write("app", stateOf(sized(1)));
  tool.hold();
  const checking = drift.check();
  await eventually(() => expect(tool.runs()).toBe(1));
  await acquireLock(app.core, "app", "tester", {
    id: "a",
    operation: "OperationTypeApply",
    who: "",
    info: "",
    version: "",
  });
  tool.release();
  await app.client.send("/tf/app?ID=a", { method: "POST", body: Buffer.from(stateOf(sized(2), { serial: 2 })) });
  tool.show(refreshOf(sized(2)));
  await app.client.send("/tf/app", { method: "UNLOCK", body: Buffer.from('{"ID":"a"}') });
  expect(await checking).toMatchObject({ status: "clean", deployment: 2, stale: false });
  expect(await drift.findings()).toEqual([]);
  expect(tool.runs()).toBe(2);
});

test("an encrypted state cannot be evaluated", async () => {
  const app = await openApp();
  await app.write("app", JSON.stringify({ serial: 1, lineage: "l", encryption_version: "v0", encrypted_data: "AAAA" }));
  expect(await driftOf(app, "app").check()).toMatchObject({
    status: "unknown",
    failure: expect.stringContaining("encrypted"),
  });
});

describe("schedules", () => {
  const EVERY_SECOND = "* * * * * *";

  test("a check leaves an operator's lock alone, notes the state that it read, and goes stale after an apply", async () => {
    const app = await openApp(scriptedTool({ plan: refreshOf(sized(1)), drift: { schedule: EVERY_SECOND } }));
    const events = () => [...app.core.history.store.events(app.core.history.stack("app"))];
    await app.write("app", stateOf(sized(1)));
    await app.client.send("/tf/app", { method: "LOCK", body: Buffer.from('{"ID":"mine"}') });
    const before = events();
    await app.core.startJobs();
    await eventually(() => expect(events().map(({ type }) => type)).toContain("drift.checked"));
    vi.spyOn(app.core, "owns").mockReturnValue(false);
    await eventually(() => expect(events().at(-1).type).toBe("drift.checked"));

    expect(
      events()
        .slice(before.length)
        .filter(({ type }) => !type.startsWith("drift.")),
    ).toEqual([]);
    expect(events().at(-1).data.state).toBe(before.findLast(({ type }) => type === "state.written").version);
    expect((await app.client.call("GET /stacks/{stack}", { params: { stack: "app" } })).lock.id).toBe("mine");
    expect(await driftOf(app, "app").result()).toMatchObject({ status: "clean", deployment: 1, stale: false });
    await app.client.send("/tf/app?ID=mine", { method: "POST", body: Buffer.from(stateOf(sized(2), { serial: 2 })) });
    expect(await driftOf(app, "app").result()).toMatchObject({ deployment: 1, stale: true });
  });

  test("the lease of a worker on another host holds until it expires", async () => {
    let skipped = 0;
    const tool = scriptedTool({ plan: refreshOf(sized(1)), drift: { schedule: EVERY_SECOND } });
    const app = await openApp({ ...tool, clock: () => Date.now() + skipped });
    const drift = driftOf(app, "app");
    await drift.check();
    skipped += 1000;
    const lease = { tick: 1, holder: "elsewhere 1", until: Date.now() + 3_600_000 };
    await app.core.log.write("app", "tester", (draft) => draft.add({ type: "drift.started", data: lease }));
    expect((await drift.result()).status).toBe("clean");
    skipped += 3_600_000;
    expect(await drift.result()).toMatchObject({ status: "unknown", unknownSince: expect.any(String) });
    await app.core.startJobs();
    await eventually(async () =>
      expect(await drift.checks()).toMatchObject([{ status: "clean" }, { failure: ABANDONED }, { status: "clean" }]),
    );
  });

  test("a crash in mid-check is logged as a failure, is never clean, and stops no later check", async () => {
    const tool = scriptedTool({ plan: refreshOf(sized(1)), drift: { schedule: EVERY_SECOND } });
    const options = { args: configFile(tool.config), env: tool.env };
    const first = await serve(options);
    const drift = driftOf(clientOf(first), "app");
    await eventually(async () => expect((await drift.result()).status).toBe("clean"));
    const runs = tool.runs();
    tool.hold();
    await eventually(() => expect(tool.runs()).toBeGreaterThan(runs));
    await first.stop("SIGKILL");
    tool.release();

    const report = await statetape(["--data", first.data, "drift", "report", "app", "--json"]);
    expect([report.status, report.json()]).toMatchObject([1, { status: "unknown", unknownSince: expect.any(String) }]);
    const second = await serve({ ...options, data: first.data });
    const again = driftOf(clientOf({ ...second, token: first.token }), "app");
    await eventually(async () =>
      expect(await again.checks()).toMatchObject([
        { status: "clean" },
        { status: "unknown", failure: ABANDONED },
        { status: "clean" },
      ]),
    );
    await second.stop();
  }, 120_000);

  test("two nodes that both own a stack run each tick once, and never two at a time", async () => {
    const tool = scriptedTool({ plan: refreshOf(sized(1)), drift: { schedule: EVERY_SECOND } });
    const servers = [await serve({ args: configFile(tool.config), env: tool.env })];
    servers.push(await serve({ args: configFile(tool.config), env: tool.env, data: servers[0].data }));
    await eventually(() => expect(tool.runs()).toBeGreaterThan(3));
    const { events } = await clientOf(servers[0]).client.all("GET /stacks/{stack}/events", "events", {
      params: { stack: "app" },
    });
    await Promise.all(servers.map((server) => server.stop()));
    const ticks = events.flatMap(({ data }) => data.tick ?? []);
    expect(new Set(ticks).size).toBe(ticks.length);
    expect(events.map(({ type }) => type.slice("drift.".length)).join(" ")).toMatch(/^(started checked ?)+(started)?$/);
  }, 120_000);

  test("ticks that were missed in downtime are made up for by one run, on the node that owns the stack", async () => {
    const tool = scriptedTool({
      plan: refreshOf(sized(1)),
      drift: { schedule: "0 0 1 1 *", timezone: "Pacific/Auckland" },
    });
    const past = await openApp({ ...tool, clock: () => Date.parse("2020-06-01") });
    await driftOf(past, "app").check();
    const { core } = await openApp({ ...tool, data: past.data });
    const owns = vi.spyOn(core, "owns").mockReturnValue(false);
    await core.startJobs();
    const ticks = () =>
      [...core.history.store.events(core.history.stack("app"))]
        .filter(({ type }) => type.startsWith("drift."))
        .slice(1);
    expect(ticks()).toEqual([]);
    owns.mockReturnValue(true);
    for (const takeOver of core.takeovers) takeOver();
    await eventually(() => expect(ticks().map(({ type }) => type)).toEqual(["drift.started", "drift.checked"]));
    expect(new Date(ticks()[0].data.tick).toISOString()).toMatch(/12-31T11:00:00/);
    for (const takeOver of core.takeovers) takeOver();
    await core.close();
    expect(tool.runs()).toBe(2);
  });

  test.each([
    [{ schedule: "often" }, /not a cron pattern/],
    [{ schedule: "0 0 13 * 5" }, /not both/],
    [{ schedule: "0 * * * *", timezone: "Mars/Olympus" }, /not a time zone/],
    [{ tool: "tofu" }, /tool and dir go together/],
  ])("%j is refused at the start", async (drift, cause) => {
    await expect(openApp({ config: { stacks: { app: { drift } } } })).rejects.toThrow(cause);
  });
});
