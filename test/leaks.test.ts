// The example history holds a secret by every path that real tools leak them. None may come out anywhere.
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import { exampleFolder, folderWith, onCleanUp, openApp, serve, statetape } from "./harness.ts";
import { planOf } from "./plans.ts";
import { marking, stateOf } from "./states.ts";

const NOSY_POLICY = `import { policy } from "statetape/policy";
export default [
  policy({ name: "prints", types: ["*"], check({ resource, fail, maybe }) {
    for (const name of Object.keys(resource.attributes)) maybe(() => fail(name + JSON.stringify(resource.attributes[name])));
  } }),
  policy({ name: "throws", types: ["*"], check({ resource }) { throw new Error(String(resource.attributes.id)); } }),
];`;

function secretsOf(example) {
  const state = JSON.parse(readFileSync(join(example, "15/state.tfstate"), "utf8"));
  const { result, bcrypt_hash } = state.resources.find(({ type }) => type === "random_password").instances[0]
    .attributes;
  const named = ["CANARY-payment", "CANARY-webhook", "CANARY-smtp", "CANARY-license", "CANARY-pem"];
  return [...named, result, bcrypt_hash, btoa("CANARY-payment-").slice(0, 20)];
}

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());

test("no secret is in any response, report, notification, metric, log line, temporary file or stored byte", {
  timeout: 400_000,
}, async () => {
  const [example, temporary, seen] = [exampleFolder(), folderWith(), new Map()];
  const hook = createServer(async (request, response) => {
    seen.set(`notification ${seen.size}`, await text(request));
    response.end();
  });
  await once(hook.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => hook.close());
  const url = `http://127.0.0.1:${hook.address().port}`;
  const work = folderWith({
    "nosy.ts": NOSY_POLICY,
    "statetape.yaml": { notifications: { a: { webhook: { url, secret: "signing" } }, b: { slack: { url } } } },
  });
  const server = await serve({ args: ["--config", join(work, "statetape.yaml")], env: { TMPDIR: temporary } });
  const cli = async (...args) => {
    const { status, stdout, stderr } = await statetape(args, { cwd: work, env: { ...server.env, TMPDIR: temporary } });
    seen.set(args.join(" "), stdout + stderr);
    return status;
  };
  const http = async (path, init) => {
    const response = await fetch(server.url + path, { ...init, headers: { authorization: `Bearer ${server.token}` } });
    seen.set(path, await response.text());
    return response.status;
  };

  expect(await cli("import", "shop", example)).toBe(0);
  expect(await cli("import", "plans", join(example, "01/plan.json"), join(example, "10/plan.json"))).toBe(0);
  expect(await cli("import", "streams", ...["01", "09", "10"].map((name) => join(example, name, "apply.jsonl")))).toBe(
    0,
  );
  const state = readFileSync(join(example, "15/state.tfstate"), "utf8");
  expect(await http("/tf/live", { method: "POST", body: state })).toBe(200);
  expect(await http("/tf/live?cut", { method: "POST", body: state.replace('"CANARY-license', "CANARY-license") })).toBe(
    400,
  );

  // Drift in the resources that hold the secrets, so that they are in every finding's before and after.
  const refresh = JSON.parse(readFileSync(join(example, "15/plan.json"), "utf8"));
  refresh.resource_drift = refresh.resource_changes
    .filter(({ type }) => type === "aws_ssm_parameter")
    .map((entry) => {
      const { before } = entry.change;
      const after = {
        ...before,
        value: `${before.value}-by-hand`,
        description: `was ${before.name} ${before.value}`,
        arn: `${before.arn}2`,
      };
      return { ...entry, change: { ...entry.change, actions: ["update"], after } };
    });
  const refreshFile = join(
    folderWith({ "refresh.json": { ...refresh, resource_changes: undefined, timestamp: new Date().toISOString() } }),
    "refresh.json",
  );
  expect(await cli("policy", "publish", "nosy.ts")).toBe(0);
  expect(await cli("drift", "record", "shop", refreshFile)).toBe(2);
  await vi.waitFor(
    () => expect([...seen.keys()].filter((key) => key.startsWith("notification")).length).toBeGreaterThan(1),
    { timeout: 60_000 },
  );

  for (const format of ["table", "csv", "markdown", "sarif", "junit"])
    await cli("replay", "nosy.ts", "--format", format);
  for (const name of ["01", "10"]) {
    for (const stack of [[], ["--stack", "shop"]])
      expect(await cli("check", join(example, name, "plan.json"), "nosy.ts", "--json", ...stack)).not.toBe(0);
  }

  const addresses = [
    "aws_ssm_parameter.webhook_route",
    "terraform_data.bootstrap",
    "null_resource.migrate",
    "aws_instance.order_worker",
  ];
  const samples = {
    address: addresses,
    at: ["1", "9", "10"],
    from: ["0", "9"],
    type: ["aws_ssm_parameter"],
    name: ["prints"],
    ever: ["true"],
  };
  const { paths } = await (
    await fetch(`${server.url}/api/v1/openapi.json`, { headers: { authorization: `Bearer ${server.token}` } })
  ).json();
  const answered = new Set();
  for (const [template, { get }] of Object.entries(paths)) {
    if (!get || /\/(?:raw|feed)$/.test(template)) continue;
    const parameters = get.parameters.filter((parameter) => parameter.in === "query");
    const required = Object.fromEntries(
      parameters.filter((each) => each.required).map(({ name }) => [name, samples[name]?.[0] ?? "1"]),
    );
    const queries = [
      {},
      ...parameters.flatMap(({ name, schema }) =>
        (samples[name] ?? schema.enum ?? []).map((value) => ({ [name]: value })),
      ),
    ];
    for (const stack of template.includes("{stack}") ? ["shop", "plans", "streams", "live"] : [""]) {
      for (const query of queries) {
        const path = `${template.replace("{stack}", stack).replace(/\{\w+\}/g, "9")}?${new URLSearchParams({ ...required, ...query })}`;
        if ((await http(path)) === 200) answered.add(template);
      }
    }
  }
  // The first gives a state in clear, the second only counts, and the feed is read below.
  expect(Object.keys(paths).filter((template) => paths[template].get && !answered.has(template))).toEqual([
    "/api/v1/stacks/{stack}/state/raw",
    "/api/v1/stacks/{stack}/runs/{run}",
    "/api/v1/feed",
  ]);
  const query = '{ stack(name: "shop") { state { resources { address attributes } } } }';
  await http("/api/v1/graphql", { method: "POST", body: JSON.stringify({ query }) });
  expect(seen.get("/api/v1/graphql")).toContain("$secret");

  const feed = await fetch(`${server.url}/api/v1/feed?stack=shop&after=start`, {
    headers: { authorization: `Bearer ${server.token}` },
  });
  seen.set("feed", "");
  for await (const chunk of feed.body.pipeThrough(new TextDecoderStream())) {
    if (
      seen
        .set("feed", seen.get("feed") + chunk)
        .get("feed")
        .includes('"drift.')
    )
      break;
  }
  expect(seen.get("feed")).toContain("state.written");

  for (const file of [...filesIn(server.data), ...filesIn(temporary)]) seen.set(file, readFileSync(file, "latin1"));
  seen.set("the server's log", server.log());
  const secrets = secretsOf(example);
  expect(secrets.every((secret) => state.includes(secret))).toBe(true);
  expect(
    [...seen].flatMap(([where, content]) =>
      secrets.filter((secret) => content.includes(secret)).map((secret) => `${secret} in ${where}`),
    ),
  ).toEqual([]);
  // No attribute value at all is stored in clear.
  for (const file of filesIn(server.data))
    expect(seen.get(file), file).not.toMatch(/10\.20\.10\.5|storefront|vpc-150667/);
});

test("a secret that is marked late is hidden in all of history, and its change still shows", async () => {
  const app = await openApp();
  const get = (what, query) => app.client.call(`GET /stacks/{stack}/${what}`, { params: { stack: "s" }, query });
  await app.write("s", stateOf({ "a_b.x": { id: "x-Old-c4nary", setting: "Old-c4nary", pin: "1234" } }));
  expect(JSON.stringify(await get("state"))).toContain("Old-c4nary");
  await app.write(
    "s",
    stateOf(
      { "a_b.x": { id: "x-Old-c4nary", setting: "New-c4nary", pin: "4321", $instance: marking("setting", "pin") } },
      { serial: 2 },
    ),
  );
  const answers = [
    await get("diff", { from: "1" }),
    await get("state", { at: "1" }),
    await get("history", { address: "a_b.x" }),
  ];
  expect(JSON.stringify(answers)).not.toMatch(/c4nary|"1234"|"4321"/);
  expect(answers[0].changes[0].attributes.map(({ path }) => path)).toEqual(["pin", "setting"]);
});

test("a secret that only one side of a plan marks is hidden in the other, in the id and in an error", async () => {
  const [before, after] = ["Old-c4nary", "New-c4nary"].map((setting) => ({ id: "x-Old-c4nary", setting }));
  const plan = JSON.parse(planOf({ "a_b.x": { before, after } }, { timestamp: "2026-03-02T00:00:00Z" }));
  plan.resource_changes[0].change.after_sensitive = { setting: true };
  const message = (type, more) =>
    JSON.stringify({ "@level": "info", "@timestamp": "2026-03-02T00:01:00Z", type, ...more });
  const stream = [
    message("apply_errored", { hook: { resource: { addr: "a_b.x" }, action: "update", id_value: before.id } }),
    message("diagnostic", { diagnostic: { severity: "error", summary: "cannot replace Old-c4nary with New-c4nary" } }),
  ];
  const app = await openApp();
  const runs = folderWith({
    "1/state.tfstate": stateOf({ "a_b.x": before }),
    "2/plan.json": plan,
    "2/apply.jsonl": stream.join("\n"),
    "2/state.tfstate": stateOf({ "a_b.x": after }, { serial: 2 }),
  });
  await app.import("s", runs);
  const get = (what, query) => app.client.call(`GET /stacks/{stack}/${what}`, { params: { stack: "s" }, query });
  const answers = [
    await get("diff", { from: "1" }),
    await get("deployments"),
    await get("events"),
    await get("state", { at: "1" }),
    await get("history", { address: "a_b.x" }),
    await get("blame", { address: "a_b.x" }),
  ];
  expect(JSON.stringify(answers)).toContain("cannot replace");
  expect(JSON.stringify(answers)).not.toContain("c4nary");
  for (const file of filesIn(app.data)) expect(readFileSync(file).includes("c4nary"), file).toBe(false);
  const digest = { $secret: expect.any(String) };
  const [change] = answers[0].changes[0].attributes;
  expect(change).toEqual({ path: "setting", before: digest, after: digest });
  expect(change.before).not.toEqual(change.after);
});
