import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { parseJson } from "../../model/json.ts";
import { folderWith, onCleanUp, ROOT } from "../../test/harness.ts";
import { PLUGINS, toolEnv } from "../../test/lab.ts";
import { describeWith } from "../../test/tools.ts";
import { hostSettings } from "./area.ts";
import { findBinary } from "./binaries.ts";
import { coerceBlock } from "./coerce.ts";
import { startPlugin } from "./host.ts";

const newHost = (env = toolEnv) => ({
  pluginDirs: [PLUGINS],
  schemaFolder: folderWith(),
  env,
  limits: hostSettings.providerLimits.parse(undefined),
});

async function start(name, settings, host = newHost()) {
  const plugin = await startPlugin(host, findBinary(host.pluginDirs, name), settings);
  onCleanUp(() => plugin.close());
  return plugin;
}

function script(text) {
  const path = join(folderWith({ plugin: `#!/bin/sh\n${text}\n` }), "plugin");
  chmodSync(path, 0o755);
  return { path, name: "fake", version: "1.0.0", identity: path };
}

describe("a plugin that does not start", () => {
  it.each([
    ["exit 3", "exited as it started"],
    ["echo '1|4|unix|/nowhere|netrpc'; exec sleep 600", "does not speak plugin protocol 5 or 6"],
  ])("%s", async (text, message) => {
    await expect(startPlugin(newHost(), script(text))).rejects.toThrow(message);
  });
});

describeWith(["provider:random"], "protocol 5", () => {
  it("takes a resource through its life", async () => {
    const random = await start("random", {});
    const schema = random.schemas.find("managed", "random_integer");
    const config = coerceBlock(
      schema,
      parseJson('{"min": 9007199254740993, "max": 9007199254740993, "keepers": {"__proto__": "x"}}'),
    );
    const planned = await random.plan("random_integer", undefined, config);
    const { instance } = await random.apply("random_integer", undefined, { planned, config });
    expect(instance.attributes).toMatchObject({ id: "9007199254740993", result: { digits: "9007199254740993" } });
    expect(Object.keys(instance.attributes.keepers)).toEqual(["__proto__"]);
    expect(await random.read("random_integer", await random.upgrade("random_integer", instance))).toEqual(instance);
    expect((await random.plan("random_integer", instance, { ...config, min: 1 })).replaces).toEqual([["min"]]);
    expect(await random.apply("random_integer", instance)).toEqual({});
  });

  it("refuses a state from a newer provider, and passes on the provider's own errors", async () => {
    const random = await start("random", {});
    await expect(random.upgrade("random_pet", { schema_version: 9, attributes: {} })).rejects.toThrow("newer version");
    const config = coerceBlock(random.schemas.find("managed", "random_string"), { length: 0 });
    await expect(random.validate("managed", "random_string", config)).rejects.toThrow(
      /^length: Invalid Attribute Value/,
    );
  });

  it("fetches the schema once, and again if the cache is damaged", async () => {
    const host = newHost();
    await start("random", {}, host);
    const file = join(host.schemaFolder, readdirSync(host.schemaFolder)[0]);
    const [{ ino }, whole] = [statSync(file), readFileSync(file)];
    await start("random", {}, host);
    expect(statSync(file).ino).toBe(ino);
    writeFileSync(file, whole.subarray(0, 5000));
    expect([...(await start("random", {}, host)).schemas.types("managed")]).toContain("random_uuid");
    expect(statSync(file).size).toBe(whole.length);
  });

  it("survives a flood on stderr, and is not given statetape's own secrets", async () => {
    const seen = join(folderWith(), "env");
    const binary = script(`env > ${seen}; head -c 5000000 /dev/zero >&2; exec ${findBinary([PLUGINS], "random").path}`);
    const plugin = await startPlugin(
      newHost({ ...toolEnv, STATETAPE_MASTER_KEY: "canary", TF_LOG_PATH: "canary" }),
      binary,
      {},
    );
    await plugin.close();
    expect(readFileSync(seen, "utf8")).not.toContain("canary");
  });

  it("leaves no process and no socket when its parent is killed", async () => {
    const seen = join(folderWith(), "seen");
    const binary = script(`echo $$ $PLUGIN_UNIX_SOCKET_DIR > ${seen}; exec ${findBinary([PLUGINS], "random").path}`);
    const code = `import("./services/providers/plugin-process.ts").then((m) => m.startProcess(${JSON.stringify(binary)}, {}).ready).then(console.log)`;
    const parent = spawn(process.execPath, ["--import", "tsx", "-e", code], { cwd: ROOT });
    await once(parent.stdout, "data");
    const [pid, folder] = readFileSync(seen, "utf8").trim().split(" ");
    const isRunning = () => execFileSync("sh", ["-c", `kill -0 ${pid} 2>&1 && echo yes; true`]).toString() === "yes\n";
    expect([isRunning(), statSync(folder).mode & 0o777]).toEqual([true, 0o700]);
    parent.kill("SIGKILL");
    await vi.waitFor(() => expect([isRunning(), existsSync(folder)]).toEqual([false, false]), 30_000);
  });
});

describeWith(["provider:kubernetes"], "protocol 6", () => {
  /** The mock cluster holds one object, and gives it back as it was sent. */
  let object, kubernetes;

  beforeAll(async () => {
    const cluster = createServer(async (request, response) => {
      if (request.method === "POST") object = { type: request.headers["content-type"], body: await buffer(request) };
      response.writeHead(object ? 200 : 404, { "content-type": object?.type ?? "text/plain" }).end(object?.body);
    });
    await once(cluster.listen(0, "127.0.0.1"), "listening");
    onCleanUp(() => cluster.close());
    kubernetes = await start("kubernetes", { host: `http://127.0.0.1:${cluster.address().port}` });
  });

  const configOf = (type, inputs) => coerceBlock(kubernetes.schemas.find("managed", type), inputs);

  it("creates an object, and sees it changed and gone", async () => {
    const type = "kubernetes_config_map_v1";
    const config = configOf(type, { metadata: { name: "app" }, data: { mode: "declared" } });
    const planned = await kubernetes.plan(type, undefined, config);
    const stored = await kubernetes.upgrade(
      type,
      (await kubernetes.apply(type, undefined, { planned, config })).instance,
    );
    object.body.write("tampered", object.body.indexOf("declared"));
    expect((await kubernetes.read(type, stored)).attributes.data).toEqual({ mode: "tampered" });
    object = undefined;
    expect(await kubernetes.read(type, stored)).toBeUndefined();
  });

  it("plans nested attributes", async () => {
    const type = "kubernetes_validating_admission_policy_v1";
    const spec = {
      failure_policy: "Fail",
      audit_annotations: [],
      match_constraints: {},
      validations: { expression: "true", message: "m" },
    };
    const { attributes } = await kubernetes.plan(type, undefined, configOf(type, { metadata: { name: "p" }, spec }));
    expect(attributes.spec).toMatchObject({ validations: [{ expression: "true" }], variables: null });
  });

  it("sends a dynamic value that the provider can look into", async () => {
    const config = configOf("kubernetes_manifest", { manifest: { kind: "X", spec: [1] } });
    await expect(kubernetes.validate("managed", "kubernetes_manifest", config)).rejects.toThrow(/apiVersion/);
  });
});
