// What is built on the log, on two real nodes.
import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { json } from "node:stream/consumers";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { exampleFolder, folderWith, onCleanUp, run, serve, statetape } from "../../test/harness.ts";
import { canStartBroker, startBroker } from "../../test/kafka.ts";
import { toolEnv } from "../../test/lab.ts";
import { refreshOf } from "../../test/refresh.ts";
import { describeWith } from "../../test/tools.ts";
import { remoteClient } from "../api/client.ts";

const eventually = (check) => vi.waitFor(check, { timeout: 90_000, interval: 300 });
let broker;

/** Each node has a host name of its own, as on separate machines. */
async function twoNodes(config = {}, more = {}) {
  const kafka = { brokers: [broker.address], topic: `log-${randomUUID()}`, partitions: 3 };
  const folder = folderWith({
    "statetape.yaml": { kafka, ...config },
    "host.cjs": `require("node:os").hostname = () => process.env.NODE; require("node:module").syncBuiltinESMExports();`,
  });
  const env = { STATETAPE_KEY: randomBytes(32).toString("hex"), NODE_OPTIONS: `-r ${folder}/host.cjs`, ...more };
  const nodes = [];
  for (const name of ["a", "b"]) {
    const node = await serve({ args: ["--config", join(folder, "statetape.yaml")], env: { ...env, NODE: name } });
    const token = nodes[0]?.token ?? node.token;
    const cliEnv = { ...node.env, STATETAPE_TOKEN: token, STATETAPE_SPOOL: folderWith() };
    nodes.push({
      ...node,
      name,
      token,
      client: remoteClient(node.url, { authorization: `Bearer ${token}` }),
      cli: (args, options) => statetape(["--json", ...args], { env: cliEnv, ...options }),
    });
  }
  return nodes;
}

/** A `tofu` that notes which node ran it, waits while that node is held, and shows a drifted resource. */
function scriptedTofu() {
  const plan = refreshOf({ "x_y.a": { id: "1", size: 1 } }, { "x_y.a": { size: 2 } });
  const folder = folderWith({ "plan.json": plan, runs: "" });
  const script = `#!/bin/sh
    [ "$1" = show ] && exec cat ${folder}/plan.json
    echo "$NODE $STACK" >> ${folder}/runs
    while [ -e ${folder}/hold-$NODE ]; do touch ${folder}/held; sleep 0.2; done`;
  writeFileSync(join(folder, "tofu"), script);
  chmodSync(join(folder, "tofu"), 0o755);
  return {
    folder,
    env: { PATH: folder + delimiter + toolEnv.PATH },
    runs: () => readFileSync(join(folder, "runs"), "utf8").split("\n").filter(Boolean),
  };
}

async function receiver() {
  const messages = [];
  const server = createServer(async (request, response) => {
    messages.push(await json(request));
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => server.close().closeAllConnections());
  return { messages, url: `http://127.0.0.1:${server.address().port}/` };
}

describe.skipIf(!canStartBroker())("on two nodes", { timeout: 300_000 }, () => {
  beforeAll(async () => {
    broker = await startBroker();
    onCleanUp(() => broker.remove());
  });

  test("each tick runs once, a webhook hears once, and a node killed in mid-check is taken over", async () => {
    const [tofu, hook, stacks] = [scriptedTofu(), await receiver(), ["s1", "s2", "s3", "s4", "s5", "s6"]];
    const drift = (STACK) => ({ schedule: "*/3 * * * * *", tool: "tofu", dir: tofu.folder, env: { STACK } });
    const [a, b] = await twoNodes(
      {
        stacks: Object.fromEntries(stacks.map((stack) => [stack, { drift: drift(stack) }])),
        notifications: { ops: { webhook: { url: hook.url, secret: "key" } } },
      },
      tofu.env,
    );
    const eventsOf = async (stack) =>
      (await a.client.all("GET /stacks/{stack}/events", "events", { params: { stack } })).events;
    await eventually(async () => {
      expect(
        new Set(
          tofu
            .runs()
            .slice(-12)
            .map(([node]) => node),
        ),
      ).toEqual(new Set(["a", "b"]));
      for (const stack of stacks) expect((await eventsOf(stack)).map(({ type }) => type)).toContain("drift.delivered");
    });
    expect(hook.messages.map(({ stack }) => stack).sort()).toEqual(stacks);

    writeFileSync(join(tofu.folder, "hold-b"), "");
    await eventually(() => readFileSync(join(tofu.folder, "held")));
    await b.stop("SIGKILL");
    rmSync(join(tofu.folder, "hold-b"));
    const before = tofu.runs().length;
    await eventually(() =>
      expect(tofu.runs().slice(before)).toEqual(expect.arrayContaining(stacks.map((stack) => `a ${stack}`))),
    );

    const runs = tofu.runs();
    for (const stack of stacks) {
      const leases = (await eventsOf(stack)).filter(({ type }) => type === "drift.started").map(({ data }) => data);
      // Only the check that the kill cut off may be run again.
      const cutOff = leases.findLast(({ holder }) => holder.startsWith("b "));
      const ticks = leases.filter((lease) => lease !== cutOff).map(({ tick }) => tick);
      expect(ticks).toEqual([...new Set(ticks)].sort());
      expect(runs.filter((line) => line.endsWith(stack)).length).toBeLessThanOrEqual(leases.length);
    }
    expect(new Set(hook.messages.map(({ id }) => id)).size).toBe(hook.messages.length);
    await a.stop();
  });

  describeWith(["tofu"], "with a real tool", () => {
    test("what is imported, published or run through one node counts on the other", async () => {
      const [a, b] = await twoNodes();
      const feed = await b.client.raw("GET /feed");
      const fed = [];
      feed.body.pipeTo(new WritableStream({ write: (chunk) => void fed.push(chunk) })).catch(() => {});
      expect((await a.cli(["import", "shop", exampleFolder()])).json()).toMatchObject({ deployments: 15 });
      await eventually(() => expect(Buffer.concat(fed).toString()).toContain("deployment.finished"));

      const onBoth = async (list, args) => {
        const [first, second] = await Promise.all([a, b].map(async ({ cli }) => (await cli(args)).json()[list]));
        expect(first.length).toBeGreaterThan(0);
        expect(second).toEqual(first);
      };
      await onBoth("findings", ["replay", "aws/no-open-ssh"]);
      await onBoth("resources", ["find", "--type", "aws_instance", "--ever"]);
      await onBoth("attributes", ["blame", "shop", (await b.cli(["state", "shop"])).json().resources[0].address]);

      const cwd = folderWith({
        "main.tf": `variable "v" {}\nresource "terraform_data" "a" { input = var.v }`,
        "policy.ts": `import { policy } from "statetape/policy";
          export default policy({ name: "no-bad", severity: "high", types: ["terraform_data"],
            check({ resource, fail }) { if (resource.attributes.input === "bad") fail("it is bad"); } });`,
      });
      await run("tofu", ["init"], { cwd });
      expect(await a.cli(["policy", "publish", "policy.ts", "--level", "mandatory"], { cwd })).toMatchObject({
        status: 0,
      });
      const apply = async ({ cli }, value) =>
        (await cli(["run", "app", "--", "tofu", "apply", "-auto-approve", `-var=v=${value}`], { cwd })).json();
      expect(await apply(b, "bad")).toMatchObject({ deployment: 1, outcome: "blocked" });
      expect(await apply(a, "good")).toMatchObject({ deployment: 2, outcome: "succeeded" });
      await onBoth("resources", ["state", "app"]);

      expect(await a.cli(["evidence", "export", "shop", "--output", "evidence"], { cwd })).toMatchObject({ status: 0 });
      writeFileSync(join(cwd, "key"), (await b.cli(["public-key"])).json().publicKey);
      expect(await b.cli(["evidence", "verify", "evidence", "--public-key", "key"], { cwd })).toMatchObject({
        status: 0,
      });
      await Promise.all([a.stop(), b.stop()]);
    });
  });
});
