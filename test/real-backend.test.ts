// The state backend, driven by the real tools.

import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { remoteClient } from "../services/api/client.ts";
import { folderWith, onCleanUp, run, serve } from "./harness.ts";
import { describeWith } from "./tools.ts";

const MAIN = `
variable "v" { default = "1" }
variable "command" { default = "true" }
resource "terraform_data" "a" { input = var.v }
resource "terraform_data" "keyed" { for_each = toset(["a.b", "q\\"\\\\", "$\${x}", "é\\n"]) }
resource "terraform_data" "step" {
  triggers_replace = var.command
  depends_on       = [terraform_data.a]
  provisioner "local-exec" { command = var.command }
}`;
const BACKEND = 'terraform {\n  backend "http" {}\n}\n';

let [server, client] = [];
beforeAll(async () => {
  server = await serve();
  client = remoteClient(server.url, { authorization: `Bearer ${server.token}` });
});

function project(tool, stack, files = { "main.tf": MAIN, "backend.tf": BACKEND }, url = server.url) {
  const cwd = folderWith(files);
  const address = `${url}/tf/${stack}`;
  const env = {
    TF_HTTP_ADDRESS: `${address}?env=prod`,
    TF_HTTP_LOCK_ADDRESS: address,
    TF_HTTP_UNLOCK_ADDRESS: address,
    TF_HTTP_USERNAME: "x",
    TF_HTTP_PASSWORD: server.token,
    TF_CLI_ARGS: "-no-color",
  };
  const attempt = (...args) => run(tool, args, { cwd, env });
  const must = async (...args) => {
    const result = await attempt(...args);
    expect(result.status, result.stderr).toBe(0);
    return result.stdout;
  };
  const call = (operation, query) => client.call(operation, { params: { stack }, query });
  const deployments = async () => (await call("GET /stacks/{stack}/deployments")).deployments;
  const send = (method, body) =>
    fetch(`${server.url}/tf/${stack}`, { method, body, headers: { authorization: `Bearer ${server.token}` } });
  return { cwd, attempt, must, call, deployments, send };
}

/** Passes requests on to the server, but lets `fault` answer in its place or drop its reply. */
async function faultyProxy(fault) {
  const proxy = createServer((incoming, outgoing) => {
    const kind = fault(incoming.method);
    if (kind === "refuse") return incoming.resume().on("end", () => outgoing.writeHead(500).end());
    const { method, headers } = incoming;
    const relay = (reply) =>
      kind === "drop"
        ? reply.resume() && outgoing.destroy()
        : reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
    incoming.pipe(request(server.url + incoming.url, { method, headers }, relay));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => proxy.close());
  return `http://127.0.0.1:${proxy.address().port}`;
}

for (const tool of ["tofu", "terraform"]) {
  describeWith([tool], `the backend under ${tool}`, () => {
    test.concurrent("migrates, plans, applies, and edits the state", async () => {
      const { cwd, must, attempt, call, deployments } = project(tool, `${tool}-life`, { "main.tf": MAIN });
      await must("init");
      await must("apply", "-auto-approve");
      writeFileSync(join(cwd, "backend.tf"), BACKEND);
      await must("init", "-migrate-state", "-force-copy");
      await must("plan", "-var=v=2", "-out=saved");
      await must("apply", "saved");
      await must("apply", "-var=v=2", "-auto-approve");
      expect(await deployments()).toMatchObject([{ changes: { create: 6 } }, { changes: { update: 1 } }]);
      const { resources } = await call("GET /stacks/{stack}/state");
      expect(resources.map(({ address }) => address).sort()).toEqual(
        (await must("state", "list")).trim().split("\n").sort(),
      );

      await must("apply", "-var=v=3", "-lock=false", "-auto-approve");
      expect((await attempt("apply", "-var=v=3", "-var=command=false", "-auto-approve")).status).toBe(1);
      expect((await call("GET /stacks/{stack}/state", { address: "terraform_data.step" })).resources[0].tainted).toBe(
        true,
      );
      await must("state", "rm", "terraform_data.step");
      expect((await deployments()).slice(2)).toMatchObject([
        { changes: { update: 1 } },
        { changes: { replace: 1 } },
        { claims: { operation: "state-rm" } },
      ]);

      const pulled = JSON.parse(await must("state", "pull"));
      const push = (state, ...flags) => {
        writeFileSync(join(cwd, "pushed"), JSON.stringify(state));
        return attempt("state", "push", ...flags, "pushed");
      };
      const older = { ...pulled, serial: pulled.serial - 1, resources: pulled.resources.slice(1) };
      expect([(await push(pulled)).status, (await push(older)).status]).toEqual([0, 1]);
      expect(await deployments()).toHaveLength(5);
      expect([
        (await push(older, "-force")).status,
        (await push({ ...pulled, lineage: "other", serial: 1 }, "-force")).status,
      ]).toEqual([0, 0]);
      expect((await deployments()).slice(5)).toMatchObject([
        { serial: pulled.serial, resources: 4 },
        { lineage: "other", serial: 2, resources: 5 },
      ]);
    });

    test.concurrent("names a lock's holder, waits for it, and forces it", async () => {
      const { must, attempt, send, call } = project(tool, `${tool}-locks`);
      await must("init");
      await send("LOCK", '{"ID":"held-by-kim","Who":"kim@laptop"}');
      expect(await attempt("plan")).toMatchObject({ status: 1, stderr: expect.stringContaining("held-by-kim") });
      await must("force-unlock", "-force", "held-by-kim");
      expect((await call("GET /stacks/{stack}/events", { type: "lock.released" })).events).toMatchObject([
        { data: { forced: true } },
      ]);

      let locks = 0;
      await send("LOCK", '{"ID":"held-again"}');
      const url = await faultyProxy((method) => void (method === "LOCK" && ++locks === 2 && send("UNLOCK")));
      const waiting = project(tool, `${tool}-locks`, undefined, url);
      await waiting.must("init");
      await waiting.must("plan", "-lock-timeout=60s");
      expect(locks).toBeGreaterThan(1);
    });

    test.concurrent("records one version when each reply is lost once, and takes the rescue file after an outage", async () => {
      let [outage, dropped] = [false, new Set()];
      const fault = (method) =>
        outage && method === "POST" ? "refuse" : !dropped.has(method) && dropped.add(method) && "drop";
      const { cwd, must, attempt, call } = project(tool, `${tool}-faults`, undefined, await faultyProxy(fault));
      await must("init");
      await must("apply", "-auto-approve");
      expect((await call("GET /stacks/{stack}/events", { type: "state" })).events).toHaveLength(1);
      outage = true;
      expect((await attempt("apply", "-var=v=2", "-auto-approve")).status).toBe(1);
      expect(existsSync(join(cwd, "errored.tfstate"))).toBe(true);
      outage = false;
      await must("state", "push", "errored.tfstate");
      expect(
        (await call("GET /stacks/{stack}/state", { address: "terraform_data.a" })).resources[0].attributes.input,
      ).toBe("2");
    });

    test.concurrent("keeps a long apply's partial and final states in one deployment", async () => {
      const next =
        'resource "terraform_data" "next" {\n  depends_on = [terraform_data.step]\n  provisioner "local-exec" { command = "sleep 1" }\n}';
      const { must, call, deployments } = project(tool, `${tool}-long`, {
        "main.tf": MAIN,
        "backend.tf": BACKEND,
        "next.tf": next,
      });
      await must("init");
      await must("apply", "-var=command=sleep 21", "-auto-approve");
      expect((await call("GET /stacks/{stack}/events", { type: "state.written" })).events.length).toBeGreaterThan(1);
      expect(await deployments()).toMatchObject([{ resources: 7, outcome: "recorded" }]);
    });
  });
}

describeWith(["tofu"], "OpenTofu's state encryption", () => {
  test("round-trips, and shows as opaque", async () => {
    const encryption = `terraform {
      encryption {
        key_provider "pbkdf2" "k" { passphrase = "a passphrase for this test" }
        method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
        state { method = method.aes_gcm.m }
      }
    }`;
    const { must, call, deployments } = project("tofu", "encrypted", {
      "main.tf": MAIN,
      "backend.tf": BACKEND,
      "encryption.tf": encryption,
    });
    await must("init");
    await must("apply", "-auto-approve");
    await must("plan", "-detailed-exitcode");
    expect(await deployments()).toMatchObject([{ opaque: true, serial: 1 }]);
    await expect(call("GET /stacks/{stack}/state")).rejects.toThrow("opaque");
  });
});
