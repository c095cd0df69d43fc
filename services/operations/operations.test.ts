import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, openApp, serve, statetape } from "../../test/harness.ts";
import { stateOf } from "../../test/states.ts";

const STATE = stateOf({ "a_b.x": { id: "1" } });
const holds = (folder, bytes) => readdirSync(folder).some((name) => readFileSync(join(folder, name)).includes(bytes));

async function folderWithStacks(options) {
  const app = await openApp(options);
  for (const stack of ["kept", "gone"]) await app.write(stack, STATE);
  const { wrappedKey } = app.core.history.store.head("gone");
  await app.core.close();
  return { data: app.data, wrappedKey, cli: (args, env) => statetape(["--data", app.data, ...args], { env }) };
}

test("a backup is taken from a running server, and restores only with its key", async () => {
  const { data } = await folderWithStacks();
  const server = await serve({ data });
  const [file, target] = [join(folderWith(), "backup"), join(folderWith(), "restored")];
  const taken = await statetape(["backup", "create", file], { env: server.env });
  expect(taken).toMatchObject({ status: 0, stderr: expect.stringContaining("WITHOUT THE MASTER KEY") });

  const restore = (args, env) => statetape(["--data", target, "backup", "restore", ...args], { env });
  const key = ["--key-file", join(data, "master.key")];
  expect((await restore([file])).stderr).toContain("does not hold its key");
  expect((await restore([file], { STATETAPE_KEY: randomBytes(32).toString("hex") })).stderr).toContain(
    "not sealed with this key",
  );
  expect((await restore([join(data, "master.key"), ...key])).stderr).toContain("not a database");
  expect(readdirSync(target)).toEqual([".gitignore"]);
  for (const [name, refusal] of [
    ["master.key", "holds another key"],
    ["statetape.db-wal", "already has a log"],
  ]) {
    const left = randomBytes(32).toString("hex");
    writeFileSync(join(target, name), left);
    expect((await restore([file, ...key])).stderr).toContain(refusal);
    expect(readFileSync(join(target, name), "utf8")).toBe(left);
    rmSync(join(target, name));
  }
  expect((await restore([file, ...key])).status).toBe(0);
  expect((await statetape(["--data", target, "state", "kept", "--raw"])).stdout).toBe(STATE);
  expect((await restore([file, ...key])).stderr).toContain("already has a log");
});

test.each(["backup create file", "verify", "rebuild", "rotate-key", "cluster join"])(
  "%s refuses a folder that has no log",
  async (command) => {
    const cwd = folderWith();
    expect(await statetape(command.split(" "), { cwd })).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("there is no log in"),
    });
    expect(readdirSync(cwd)).toEqual([]);
  },
);

test("rotating the key leaves the log readable, and nothing that the old key opens", async () => {
  const { data, cli, wrappedKey } = await folderWithStacks();
  const file = join(data, "master.key");
  const old = readFileSync(file, "utf8");
  const server = await serve({ data });
  expect((await cli(["rotate-key"])).stderr).toContain("stop the server first");
  await server.stop();

  const { oldFile } = (await cli(["rotate-key", "--json"])).json();
  expect(readFileSync(oldFile, "utf8")).toBe(old);
  expect(holds(data, wrappedKey)).toBe(false);
  expect((await cli(["stacks"], { STATETAPE_KEY: old })).stderr).toContain("the master key is wrong");
  // As if it had been cut off just before the last step.
  renameSync(file, `${file}.next`);
  writeFileSync(file, old);
  expect((await cli(["state", "kept", "--raw"])).stdout).toBe(STATE);
  expect(existsSync(`${file}.next`)).toBe(false);
  expect((await cli(["verify"])).status).toBe(0);
});

test("a key from the environment is rotated to the one that is given", async () => {
  const [STATETAPE_KEY, STATETAPE_NEW_KEY] = [1, 2].map(() => randomBytes(32).toString("hex"));
  const { cli } = await folderWithStacks({ env: { STATETAPE_KEY } });
  expect((await cli(["rotate-key"], { STATETAPE_KEY })).stderr).toContain("STATETAPE_NEW_KEY");
  expect((await cli(["rotate-key"], { STATETAPE_KEY, STATETAPE_NEW_KEY })).status).toBe(0);
  expect((await cli(["state", "kept", "--raw"], { STATETAPE_KEY: STATETAPE_NEW_KEY })).stdout).toBe(STATE);
});

test("erasing a stack is confirmed and logged, destroys its key, and leaves a chain that verifies", async () => {
  const { data, cli, wrappedKey } = await folderWithStacks();
  const { env } = await serve({ data });
  const remote = (...args) => statetape([...args, "--json"], { env });
  expect((await remote("erase", "gone", "--confirm", "kept")).status).toBe(1);
  expect(holds(data, wrappedKey)).toBe(true);
  expect((await remote("erase", "gone", "--confirm", "gone")).status).toBe(0);
  expect(holds(data, wrappedKey)).toBe(false);
  expect((await remote("state", "gone")).stderr).toContain("was erased");
  expect((await remote("stacks")).json().stacks).toMatchObject([{ name: "kept" }]);
  expect((await remote("system-log")).json().events.at(-1)).toMatchObject({
    type: "stack.erased",
    actor: "admin",
    data: { stack: "gone" },
  });
  expect([(await cli(["rebuild"])).status, (await cli(["verify"])).status]).toEqual([0, 0]);
});
