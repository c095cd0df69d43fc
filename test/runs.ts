// A working folder for tofu or terraform, and `statetape run` in it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { remoteClient } from "../services/api/client.ts";
import { CLI, folderWith, onCleanUp, run } from "./harness.ts";
import { PLUGINS, toolEnv } from "./lab.ts";

/** `slow` is created only while the file `hold` does not exist, and makes `holding` when it gets there. */
export const PROGRAM = `
variable "size" { default = 1 }
variable "fail" { default = false }
variable "password" {
  default   = "CANARY-password-7f3a9c"
  sensitive = true
}
resource "terraform_data" "first" { input = { size = var.size, password = var.password } }
resource "terraform_data" "slow" {
  triggers_replace = var.size
  depends_on       = [terraform_data.first]
  provisioner "local-exec" {
    command = var.fail ? "exit 3" : "touch holding; while [ -e hold ]; do sleep 0.05; done"
  }
}
output "size" { value = var.size }
`;

export const eventually = (read) => expect.poll(read, { timeout: 60_000, interval: 100 });

let count = 0;

export function project(server, tool, { files = { "main.tf": PROGRAM }, stack = `stack-${++count}`, env: more } = {}) {
  const [cwd, spool, tmp] = [folderWith(files), folderWith(), folderWith()];
  const env = { ...server.env, STATETAPE_SPOOL: spool, TMPDIR: tmp, ...more };
  const client = remoteClient(server.url, { authorization: `Bearer ${server.token}` });
  const params = { stack };

  const start = (args, { flags = [], env: own, input } = {}) => {
    const command = [CLI, "run", stack, ...flags, "--", tool, ...args];
    const child = spawn(process.execPath, command, { cwd, detached: true, env: { ...toolEnv, ...env, ...own } });
    onCleanUp(() => child.kill());
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) child[name].on("data", (text) => (output[name] += text));
    child.stdin.on("error", () => {});
    if (input !== undefined) child.stdin.end(input);
    return { child, output, ended: once(child, "close").then(([status]) => ({ status, ...output })) };
  };
  const self = {
    cwd,
    spool,
    stack,
    env,
    client,
    start,
    run: (args, options) => start(args, { input: "", ...options }).ended,
    bare: (...args) => run(tool, args, { cwd, env }),
    init: async () => expect(await self.bare("init", `-plugin-dir=${PLUGINS}`)).toMatchObject({ status: 0 }),
    /** Starts an apply, and returns once it is in the middle of `slow`. */
    async startHeld(args = [], options = {}) {
      rmSync(join(cwd, "holding"), { force: true });
      writeFileSync(join(cwd, "hold"), "");
      onCleanUp(self.release);
      const running = start(["apply", "-auto-approve", ...args], options);
      await eventually(() => existsSync(join(cwd, "holding")) || running.child.exitCode !== null).toBe(true);
      expect(running.child.exitCode, running.output.stderr).toBeNull();
      return running;
    },
    release: () => rmSync(join(cwd, "hold"), { force: true }),
    leftovers: () => [...readdirSync(spool), ...readdirSync(tmp).filter((name) => name.startsWith("statetape"))],
    deployments: async () => {
      const { deployments } = await client.all("GET /stacks/{stack}/deployments", "deployments", { params });
      return deployments.sort((a, b) => a.number - b.number);
    },
    summary: async () => (await self.deployments()).map(({ source, outcome }) => `${source} ${outcome}`),
    events: async (type) => {
      const { events } = await client.all("GET /stacks/{stack}/events", "events", { params });
      return events.filter((event) => !type || event.type === type);
    },
    applied: async (deployment) =>
      (await self.events("resource.applied"))
        .filter((event) => event.deployment === deployment)
        .map(({ address, data }) => `${address} ${data.action} ${data.outcome ?? data.evidence}`),
    raw: async () => (await client.raw("GET /stacks/{stack}/state/raw", { params })).text(),
  };
  return self;
}

/** A project whose backend is the server. */
export async function servedProject(server, tool, { locks = true, program = PROGRAM } = {}) {
  const stack = `served-${++count}`;
  const names = ["address", ...(locks ? ["lock_address", "unlock_address"] : [])];
  const addresses = names.map((name) => `${name} = "${server.url}/tf/${stack}"`).join("\n");
  const backend = `terraform {\nbackend "http" {\n${addresses}\nusername = "anyone"\n}\n}`;
  const files = { "main.tf": program, "backend.tf": backend };
  const served = project(server, tool, { stack, files, env: { TF_HTTP_PASSWORD: server.token } });
  await served.init();
  return served;
}
