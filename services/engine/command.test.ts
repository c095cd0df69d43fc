// The built CLI, with the example of a REST API.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, it, vi } from "vitest";
import { CLI, folderWith, onCleanUp, ROOT, serve, statetape } from "../../test/harness.ts";
import { toolEnv } from "../../test/lab.ts";

/** `onChange` runs once a change has been made, before it is answered. */
async function dnsApi() {
  const api = { records: new Map(), made: 0, onChange: async (_record) => {} };
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const id = method === "POST" ? `r${++api.made}` : url.split("/")[2];
    if (headers.authorization !== "Bearer dns-t0ken-canary") return response.writeHead(403).end();
    if (method !== "POST" && !api.records.has(id)) return response.writeHead(404).end();
    if (method === "DELETE") api.records.delete(id);
    else if (method !== "GET") api.records.set(id, { ...JSON.parse(await text(request)), id });
    if (method !== "GET") await api.onChange(api.records.get(id));
    response.writeHead(method === "DELETE" ? 204 : 200).end(JSON.stringify(api.records.get(id)));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  return Object.assign(api, { url, env: { DNS_URL: url, DNS_TOKEN: "dns-t0ken-canary" } });
}

/** A folder far from the package, with the example in it. */
async function project(files) {
  const [api, cwd] = [await dnsApi(), folderWith(files)];
  cpSync(join(ROOT, "examples/engine"), cwd, { recursive: true });
  const env = { ...api.env };
  return { api, cwd, env, cli: (line, options) => statetape(line.split(" "), { cwd, env, ...options }) };
}

describe.each(["in process", "against a server"])("the engine's commands, %s", (mode) => {
  async function setUp() {
    const made = await project();
    if (mode !== "in process") Object.assign(made.env, (await serve()).env);
    return made;
  }

  /** Kills `up` when the API has created the second record, and has not yet said so. */
  async function killMidway({ api, cwd, env }) {
    const child = spawn(process.execPath, [CLI, "up", "s", "dns.ts", "--yes"], {
      cwd,
      env: { ...toolEnv, ...env },
      stdio: "ignore",
    });
    const closed = once(child, "close");
    api.onChange = async ({ type }) => type === "CNAME" && child.kill("SIGKILL") && closed;
    await closed;
    api.onChange = async () => {};
  }

  it("preview, ask, apply, refresh and destroy", async () => {
    const { api, cli } = await setUp();
    expect((await cli("preview s dns.ts")).stdout).toMatch(
      /^\+ dns_record\.web \(create\)\n.*id +\(known after apply\).*2 to create/s,
    );
    expect([(await cli("up s dns.ts")).status, api.records.size]).toEqual([1, 0]);
    const up = await cli("up s dns.ts", { input: "yes\n" });
    expect([up.status, up.stdout, up.stderr]).toEqual([
      0,
      expect.stringMatching(/Outputs\n +web +"r1"/),
      expect.stringContaining("dns_record.www: created"),
    ]);
    api.records.get("r1").ttl = 60;
    expect((await cli("refresh s dns.ts --yes")).stdout).toMatch(/ttl +300 → 60/);
    expect((await cli("destroy s dns.ts --yes --json")).json()).toMatchObject({
      status: "succeeded",
      changes: { delete: 2 },
    });
    expect(api.records.size).toBe(0);
  });

  it("report what may exist after kill -9, and do not create it twice", async () => {
    const made = await setUp();
    const { api, cli } = made;
    await killMidway(made);
    expect((await cli("preview s dns.ts")).stdout).toMatch(/interrupted while creating dns_record\.www.*1 to create/s);
    const next = await cli("up s dns.ts --yes");
    expect([next.status, next.stderr, api.records.size]).toEqual([
      1,
      expect.stringContaining("dns_record.www may exist"),
      2,
    ]);
    api.records.delete("r2");
    expect((await cli("up s dns.ts --yes --settle dns_record.www --json")).json()).toMatchObject({
      status: "succeeded",
      changes: { create: 1 },
    });
    expect((await cli("up s dns.ts --json")).json()).toMatchObject({ status: "unchanged", interrupted: [] });
  });

  it("keep the finished steps of a killed run when its lock is broken", async () => {
    const made = await setUp();
    await killMidway(made);
    await made.cli("unlock s");
    expect((await made.cli("state s --json")).json().resources).toMatchObject([{ address: "dns_record.web" }]);
    const { events } = (await made.cli("log s --json")).json();
    expect(events.filter(({ type }) => type === "resource.applied").map(({ data }) => data.outcome)).toEqual([
      "succeeded",
      "started",
    ]);
  });
});

describe("a run whose server restarts", () => {
  it("saves its result once the server is back", async () => {
    const { api, cli, env } = await project();
    const server = await serve();
    Object.assign(env, server.env);
    api.onChange = async ({ type }) => {
      if (type !== "CNAME") return;
      await server.stop("SIGKILL");
      serve({ data: server.data, args: ["--port", new URL(server.url).port] });
    };
    expect((await cli("up s dns.ts --yes --json")).json()).toMatchObject({
      status: "succeeded",
      changes: { create: 2 },
    });
    expect((await cli("state s --json")).json().resources).toHaveLength(2);
  });
});

describe("a custom provider", () => {
  it("takes under 60 lines for a REST API", () => {
    expect(readFileSync(join(ROOT, "examples/engine/dns-provider.ts"), "utf8").split("\n").length).toBeLessThan(60);
  });

  it("gets drift checks, in which a refusal is no deletion", async () => {
    const { api, cli, env } = await project({ "statetape.yaml": "stacks: { s: { engine: { program: dns.ts } } }" });
    await cli("up s dns.ts --yes");
    const check = async () => (await cli("drift check s --json --config statetape.yaml")).json();
    expect((await check()).status).toBe("clean");
    env.DNS_TOKEN = "wrong";
    expect((await check()).status).toBe("unknown");
    env.DNS_TOKEN = api.env.DNS_TOKEN;
    api.records.get("r1").ttl = 60;
    expect(await check()).toMatchObject({ status: "drifted", findings: [{ address: "dns_record.web" }] });
  });

  it("is in doubt when its connection breaks during a creation", async () => {
    const { cli } = await project({
      "lost.ts": `export default ({ provider }) => provider({ name: "lost", resources: { lost_item: { schema: {}, read() {}, delete() {},
        create() { throw new Error("fetch failed", { cause: { code: "ECONNRESET" } }); } } } }).resource("lost_item", "a", {});`,
    });
    expect((await cli("up s lost.ts --yes")).stderr).toContain("may or may not have happened");
    expect((await cli("up s lost.ts --yes --json")).json().status).toBe("refused");
  });
});

describe("a program's faults", () => {
  it("do not keep the command alive after its run", async () => {
    const cwd = folderWith({ "a.ts": "export default () => void setInterval(() => {}, 1000);" });
    expect((await statetape(["preview", "s", "a.ts"], { cwd })).status).toBe(0);
  });

  it.each([
    "export default () => new Promise(() => {});",
    "export default () => { for (;;); };",
    "await new Promise(() => {}); export default () => {};",
  ])("end at its deadline: %s", async (source) => {
    const cwd = folderWith({ "a.ts": source, "config.yaml": { providerLimits: { programSeconds: 3 } } });
    const { status, stderr } = await statetape(["--config", "config.yaml", "up", "s", "a.ts", "--yes"], { cwd });
    expect([status, stderr]).toEqual([1, expect.stringContaining("did not return within 3 s")]);
  });

  it("do not make it deaf to Ctrl-C", async () => {
    const cwd = folderWith({ "a.ts": "export default async () => { await 0; console.log('looping'); for (;;); };" });
    const child = spawn(process.execPath, [CLI, "up", "s", "a.ts"], { cwd, env: toolEnv });
    onCleanUp(() => child.kill("SIGKILL"));
    await once(child.stderr, "data");
    child.kill("SIGINT");
    expect(await once(child, "exit")).toEqual([null, "SIGINT"]);
  });

  it.each([
    ["a.ts", "export default () => {\n  console.log('noise');\n  throw new Error('boom');\n};", /a\.ts, line 3: boom/],
    ["a.ts", "\nconst = 1;", /a\.ts, line 2: Expected identifier/],
    ["a.ts", "export const a = 1;", /must have `export default program/],
    [
      "a.json",
      '{"resources": {\n"x_y.a": {"n": 1},\n"x_y.a": {"n": 2}}}',
      /a\.json, line 3: the key "x_y.a" is given twice/,
    ],
    ["a.yaml", "resources:\n  x_y.a: { n: 1 }\n  x_y.a: { n: 2 }", /a\.yaml, line 3: Map keys must be unique/],
    ["a.json", '{"resources": {\n"x_y.a": {},\n}}', /a\.json, line 3: it is not valid JSON/],
    ["a.json", "{}", /a\.json: resources/],
    ["a.yaml", "resources:\n  aws_x.a: { account: 012345678901 }", /line 2: this number would lose digits/],
    ["a.yaml", "resources: { aws_x.a: {} }", /aws_x\.a: there is no "aws" under providers/],
    [
      "a.yaml",
      "providers: { aws: }\nresources: { aws_x.a: {} }",
      /no provider registry\.terraform\.io\/hashicorp\/aws .*pluginDirs/,
    ],
  ])("%s: %s", async (file, content, message) => {
    const result = await statetape(["up", "s", file, "--yes", "--json"], { cwd: folderWith({ [file]: content }) });
    expect([result.status, result.json().error.message]).toEqual([1, expect.stringMatching(message)]);
  });
});

describe("a server", () => {
  it.each([true, false])("observes a stack's program on its schedule (converge: %s)", async (converge) => {
    const { api, cwd, env, cli } = await project({
      "statetape.yaml": { stacks: { s: { engine: { program: "dns.ts", schedule: "* * * * * *", converge } } } },
    });
    if (!converge) await cli("up s dns.ts --yes");
    const server = await serve({ data: join(cwd, ".statetape"), args: ["--config", join(cwd, "statetape.yaml")], env });
    const get = async (path) =>
      (
        await fetch(`${server.url}/api/v1/stacks/s/${path}`, { headers: { authorization: `Bearer ${server.token}` } })
      ).json();
    const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });
    await eventually(async () => expect((await get("drift")).status).toBe("clean"));
    // A run that is between its check and its refresh would put it right unseen.
    await eventually(async () => {
      api.records.get("r1").ttl = 60;
      expect((await get("drift/findings")).findings).not.toEqual([]);
    });
    if (converge) await eventually(() => expect(api.records.get("r1").ttl).toBe(300));
    else expect([api.records.get("r1").ttl, (await get("deployments")).deployments.length]).toEqual([60, 1]);
    await server.stop();
  });

  it("shows a live drift in the demo, and puts it right", async () => {
    const server = await serve({ args: ["--demo"] });
    const cli = async (...args) => (await statetape([...args, "--json"], { env: server.env, cwd: server.data })).json();
    expect(await cli("drift", "report", "demo-live")).toMatchObject({
      status: "drifted",
      findings: [{ address: "flags_flag.checkout" }],
    });
    expect((await cli("up", "demo-live", "demo/flags.ts", "--yes")).changes.update).toBe(1);
    expect((await cli("drift", "check", "demo-live")).status).toBe("clean");
  });
});
