import { beforeAll, expect, test } from "vitest";
import { folderWith, openApp, statetape } from "../../../test/harness.ts";
import { driftOf, refreshOf } from "../../../test/refresh.ts";
import { stateOf } from "../../../test/states.ts";

const HOSTILE = '=1+1 <script>alert(1)</script> | [x](y) \u001b[2J"';
const stored = { "x_y.a": { id: "1", note: "a" } };
const drifted = refreshOf(stored, { "x_y.a": { note: HOSTILE } }, { timestamp: "2026-03-03T12:00:00Z" });

let app, token;
beforeAll(async () => {
  app = await openApp();
  token = await app.token("reader");
  await driftOf(app, "open").record(drifted);
  await driftOf(app, "mended").record(drifted);
  await driftOf(app, "mended").record(refreshOf(stored, {}, { timestamp: "2026-03-04T12:00:00Z" }));
  await app.write("unseen", stateOf(stored));
});
const get = async (path, as = token) => (await app.request(`/api/v1${path}`, { token: as })).text();

test("a report has the findings that were open in its period, and every stack's status", async () => {
  const report = async (query) => JSON.parse(await get(`/drift/report?${query}`));
  const stacksOf = async (query) => (await report(query)).findings.map(({ stack }) => stack);
  expect((await report("")).stacks.map(({ stack, status }) => `${stack} ${status}`)).toEqual([
    "mended clean",
    "open drifted",
    "unseen unknown",
  ]);
  expect(await stacksOf("until=2026-03-02")).toEqual([]);
  expect(await stacksOf("since=2026-03-04&until=2026-03-04")).toEqual(["mended", "open"]);
  expect(await stacksOf("since=2026-03-05")).toEqual(["open"]);
  expect(await stacksOf("stack=m*")).toEqual(["mended"]);
});

test("a value stays text in every format", async () => {
  const html = await get("/drift/report?format=html");
  expect(html).toContain("&lt;script&gt;alert(1)");
  expect(html).not.toContain("<script");
  expect(await get("/drift/report?format=markdown")).toContain("\\<script\\>alert(1)\\</script\\> \\| \\[x\\](y)");
  const csv = await get("/drift/report?format=csv");
  expect(csv).toContain(`open,x_y.a,changed,,note,a,"'=1+1`);
  expect(csv).toMatch(/^unseen,,unknown,.*never checked/m);
});

test("metrics need a token, give the age of the last good check, and keep to the token's stacks", async () => {
  expect((await app.request("/api/v1/metrics")).status).toBe(401);
  const metrics = await get("/metrics");
  expect(metrics).toContain('statetape_drift_status{stack="open",status="drifted"} 1');
  expect(metrics).toContain('statetape_drift_open_findings{stack="open",severity="none"} 1');
  expect(metrics).toContain('statetape_drift_last_good_check_age_seconds{stack="unseen"} +Inf');
  const age = Number(/age_seconds\{stack="mended"\} (\S+)/.exec(metrics)[1]);
  expect(Math.abs(age - (Date.now() - Date.parse("2026-03-04T12:00:00Z")) / 1000)).toBeLessThan(600);
  const limited = await app.token("reader", ["mended"], "limited");
  for (const path of ["/metrics", "/drift", "/drift/report"]) expect(await get(path, limited)).not.toContain('"open"');
});

test("a reader cannot check, record, accept or ignore", async () => {
  for (const action of ["check", "record", "accept", "rules"]) {
    expect((await app.request(`/api/v1/stacks/open/drift/${action}`, { method: "POST", token })).status).toBe(403);
  }
});

test("the exit status is 0 only for clean", async () => {
  const cli = (...args) =>
    statetape(["--data", app.data, "drift", ...args], { cwd: folderWith({ "plan.json": drifted }) });
  expect((await cli("report", "mended")).status).toBe(0);
  expect((await cli("report", "unseen")).status).toBe(1);
  expect((await cli("report", "--format", "csv")).status).toBe(2);
  const recorded = await cli("record", "new", "plan.json");
  expect(recorded).toMatchObject({ status: 2, stdout: expect.stringContaining("x_y.a: changed") });
  expect(recorded.stdout).not.toContain("\u001b");
  expect((await cli("report", "new", "--json")).json()).toMatchObject({
    status: "drifted",
    findings: [{ address: "x_y.a", attributes: [{ path: "note" }] }],
  });
});
