// What tests of the whole product share: temporary folders, an app in this process, and the built CLI.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { getTableName } from "drizzle-orm";
import { afterAll } from "vitest";
import { createToken } from "../services/access/tokens.ts";
import { createApp } from "../services/api/app.ts";
import { localClient } from "../services/api/local-client.ts";
import { Core } from "../services/core.ts";
import { exampleFiles } from "../services/demo/example-history.ts";
import { surveyPaths } from "../services/record/import/local-files.ts";
import { sendRuns } from "../services/record/import/send.ts";
import { toolEnv } from "./lab.ts";

export const ROOT = join(import.meta.dirname, "..");
export const CLI = join(ROOT, "dist/statetape.js");

const cleanUps = [];
afterAll(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

/** Runs when the test file ends. */
export const onCleanUp = (cleanUp) => cleanUps.push(cleanUp);

/** A temporary folder with the given files in it. Anything but text and bytes is written as JSON. */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "statetape-"));
  onCleanUp(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(
      join(folder, name),
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
  }
  return folder;
}

/** The example history on disk: `01/state.tfstate`, `01/plan.json`, …, and `story.json` with the right answers. */
export const exampleFolder = () => folderWith(exampleFiles());
export const story = () => JSON.parse(exampleFiles()["story.json"]);

/** The app in this process, on a new data folder unless `data` is given. `config` is the file's contents. */
export async function openApp({ config, data = folderWith(), env = toolEnv, clock } = {}) {
  const file = config && join(folderWith({ "statetape.yaml": config }), "statetape.yaml");
  const core = await Core.open({ data, config: file, env, clock });
  onCleanUp(() => core.db.$client.open && core.close());
  const app = core.use(createApp);
  const client = localClient(core, { name: "tester", role: "admin" });
  return {
    core,
    data,
    client,
    /** An HTTP request, as from outside. */
    request: (path, { token, headers, ...init } = {}) =>
      app.request(path, { ...init, headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers } }),
    token: async (role, stacks, name = role) => (await createToken(core, "tester", { name, role, stacks })).token,
    import: (stack, ...paths) => sendRuns(client, stack, surveyPaths(paths, 1e9).runs),
    /** Writes a state through the backend, as one deployment. */
    async write(stack, state) {
      const response = await client.send(`/tf/${stack}`, { method: "POST", body: Buffer.from(state) });
      if (!response.ok) throw new Error(await response.text());
    },
  };
}

/** Every projection's rows, by table, once all stacks are folded. */
export async function dumpProjections({ db, history }) {
  for (const stack of history.stackNames()) await history.settle(stack);
  const rowsOf = (table) =>
    db
      .select()
      .from(table)
      .all()
      .map((row) => JSON.stringify(row))
      .sort();
  return Object.fromEntries(history.tables().map((table) => [getTableName(table), rowsOf(table)]));
}

/** Runs a program to its end. */
export async function run(program, args, { env, input, ...options } = {}) {
  const child = spawn(program, args, { ...options, env: { ...toolEnv, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  child.stdin.on("error", () => {}).end(input);
  const [status] = await once(child, "close");
  return { status, ...output, json: () => JSON.parse(output.stdout) };
}

export const statetape = (args, options) => run(process.execPath, [CLI, ...args], options);

/** The built program, serving on a free port. `token` is the admin token that a new data folder prints. */
export async function serve({ data = folderWith(), args = [], env, wrapper = [] } = {}) {
  const [program, ...words] = [
    ...wrapper,
    process.execPath,
    CLI,
    "serve",
    "--port",
    "0",
    "--json",
    "--data",
    data,
    ...args,
  ];
  const child = spawn(program, words, {
    env: { ...toolEnv, ...env },
  });
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  const closed = once(child, "close");
  const stop = (signal = "SIGTERM") => {
    child.kill(signal);
    return closed;
  };
  onCleanUp(stop);
  const [line] = await Promise.race([once(child.stdout, "data"), closed]);
  const { url, token } = Buffer.isBuffer(line) ? JSON.parse(line) : {};
  if (!url) throw new Error(`the server did not start: ${line} ${log}`);
  return { url, token, data, child, stop, log: () => log, env: { STATETAPE_SERVER: url, STATETAPE_TOKEN: token } };
}
