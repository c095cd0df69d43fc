import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it, vi } from "vitest";
import { CLI, folderWith, onCleanUp, ROOT, run, serve, statetape } from "../../test/harness.ts";
import { policySource } from "../../test/policies.ts";
import { stateOf } from "../../test/states.ts";

const over = (limit, name = "size") =>
  policySource(name, ["t_a"], `if (resource.attributes.size > ${limit}) fail("big");`);
const cwd = folderWith({
  ...Object.fromEntries(
    [1, 9, 1].map((size, index) => [`states/${index}.tfstate`, stateOf({ "t_a.x": { size } }, { serial: index + 1 })]),
  ),
  "strict.ts": `\ufeff${over(5).replaceAll("\n", "\r\n")}`,
  "lax.js": over(10).replace(": any", ""),
  "broken.ts": policySource("broken", ["t_a"], "throw new Error('no');"),
  "folder/a.ts": `import { limit } from "./lib/limit.ts";\n${over("limit", "a")}`,
  "folder/deep/b.ts": over(10, "b").replace("export default", "export const b ="),
  "folder/lib/limit.ts": "export const limit = 5;",
  "folder/index.ts": 'import a from "./a.ts"; export default [a];',
  "folder/a.test.ts": 'import "node:test";',
});
const data = folderWith();
let server;
const remote = (...args) => statetape(args, { cwd, env: server.env });

beforeAll(async () => {
  server = await serve({ data });
  await remote("import", "s", "states");
});

it("gives the same in this process as through a server, and exits with 2", async () => {
  const results = [
    await remote("replay", "strict.ts", "--json"),
    await statetape(["replay", "strict.ts", "--json", "--data", data], { cwd }),
  ];
  for (const result of results) {
    expect(result.status).toBe(2);
    expect(result.json()).toMatchObject({
      deployments: 3,
      findings: [{ policy: "size", stack: "s", address: "t_a.x", verdict: "fail", message: "big", from: 2, to: 2 }],
    });
  }
});

it("exits with 0 when nothing fails, and with 1 when a policy breaks or is missing", async () => {
  expect((await remote("replay", "lax.js")).status).toBe(0);
  expect(await remote("replay", "broken.ts")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("broken.ts:5: Error: no"),
  });
  expect(await remote("replay", "aws/no-such")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("aws/no-such is not a file"),
  });
});

it("takes a folder, without its helpers and tests, and draws a timeline", async () => {
  const { stdout } = await remote("replay", "folder");
  expect(stdout).toMatch(/^a \(medium, mandatory\)\n.*\n {2}fail {2}t_a\.x +·█· +2 /m);
  expect(stdout).toMatch(/^b \(medium, mandatory\)\n {2}1 resource checked, no failing finding/m);
});

it("compares with a published version, and fails only for what is newly failing", async () => {
  expect((await remote("policy", "publish", "strict.ts")).stdout).toBe("size@1 published\n");
  const relaxed = await remote("replay", "lax.js", "--against", "size", "--json");
  expect([relaxed.status, relaxed.json()]).toMatchObject([0, { added: [], removed: [{ from: 2, to: 2 }] }]);
  expect((await remote("replay", "size", "--against", "lax.js")).status).toBe(2);
});

it("replays again when a file is saved, even after a mistake", async () => {
  writeFileSync(join(cwd, "live.ts"), over(10));
  const child = spawn(process.execPath, [CLI, "replay", "live.ts", "--watch"], {
    cwd,
    env: { ...process.env, ...server.env },
  });
  onCleanUp(() => child.kill());
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  const sees = (text) => vi.waitFor(() => expect(output).toContain(text), { timeout: 60_000, interval: 100 });
  await sees("no failing finding");
  writeFileSync(join(cwd, "live.ts"), "export default {");
  await sees("error: live.ts:1");
  writeFileSync(join(cwd, "live.ts"), over(5));
  await sees("1 failing finding");
  child.kill("SIGINT");
  expect(await once(child, "close")).toEqual([0, null]);
});

it("lets another project unit-test a policy", async () => {
  const project = folderWith({
    "rule.mjs": over(5).replace(": any", ""),
    "test.mjs": `import { testPolicy } from "statetape/testing"; import rule from "./rule.mjs";
      console.log(testPolicy(rule, [{ "t_a.x": { size: 6 }, "t_a.y": { size: 1 } }]).failing().join());`,
  });
  mkdirSync(join(project, "node_modules"));
  symlinkSync(ROOT, join(project, "node_modules/statetape"));
  expect((await run(process.execPath, ["test.mjs"], { cwd: project })).stdout).toBe("t_a.x\n");
});
