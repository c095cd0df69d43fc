import { once } from "node:events";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { folderWith, onCleanUp, openApp } from "../../test/harness.ts";
import { PLUGINS, toolEnv } from "../../test/lab.ts";
import { startMoto } from "../../test/moto.ts";
import { stateOf } from "../../test/states.ts";
import { describeWith } from "../../test/tools.ts";
import { reportSecrets } from "../history/secrets.ts";
import { readStack } from "./read-stack.ts";

async function check({ core }, stack, providers, signal) {
  const snapshot = await core.history.read(stack, (view) => view.snapshot(view.timeline.state()));
  const { readings, secrets } = await readStack(core, { stack, snapshot, providers, signal });
  return { secrets, of: Object.fromEntries(readings.map((reading) => [reading.stored.address, reading])) };
}

describe("reading a stack with a custom provider", () => {
  const SOURCE = `export default { name: "box", settings: { token: { type: "string" } }, resources: { box_item: {
    schema: { size: { type: "number" }, labels: { type: ["set", "string"] }, pin: { type: "string", sensitive: true } },
    read: (item) => globalThis.readItem(item), create() {}, delete() {} } } };`;
  const ITEM = { id: "item-1", size: 1, labels: ["b", "a"], pin: "4711" };

  /** `answers` are what successive reads give. The last is repeated. */
  async function setUp(answers, { items = { "box_item.a": ITEM }, providerLimits, source = SOURCE } = {}) {
    const app = await openApp({
      config: { customProviders: [join(folderWith({ "box.ts": source }), "box.ts")], providerLimits },
    });
    await app.write("s", stateOf(items).replaceAll("registry.terraform.io/hashicorp", "statetape.local/custom"));
    const calls = [];
    globalThis.readItem = (item) => {
      const answer = answers[Math.min(calls.push(item), answers.length) - 1];
      if (answer instanceof Error) throw answer;
      return answer;
    };
    return { app, calls, look: (signal) => check(app, "s", { box: { token: "t0ken-value" } }, signal) };
  }

  it.each([
    ["a reordered set", [{ labels: ["a", "b"] }], "same", 1],
    ["a lasting change", [{ size: 2 }], "changed", 2],
    ["a change that one read saw", [{ size: 2 }, {}], "same", 2],
    ["a value that keeps moving", [{ size: 2 }, { size: 3 }], "changed", 2],
    ["a deletion", [null], "gone", 2],
    ["an absence that one read saw", [null, {}], "same", 2],
    ["reads that disagree", [{ size: 2 }, null], "unchecked", 2],
    ["a read that returns nothing", [undefined], "unchecked", 1],
    ["a read that was throttled", [new Error("429 Too Many Requests"), {}], "same", 2],
  ])("judges %s", async (_, answers, status, reads) => {
    const { look, calls } = await setUp(answers);
    expect([(await look()).of["box_item.a"].status, calls.length]).toEqual([status, reads]);
  });

  it("reads what a module configures a provider for only with that module's settings", async () => {
    const { app, calls } = await setUp([null]);
    const reference = 'provider["statetape.local/custom/box"]';
    const state = JSON.parse(stateOf({ "box_item.own": ITEM, "box_item.inherited": ITEM }));
    Object.assign(state.resources[0], { module: "module.eu", provider: `module.eu.${reference}.x` });
    Object.assign(state.resources[1], { module: "module.eu", provider: reference });
    await app.write("m", JSON.stringify(state));
    const { of } = await check(app, "m", { box: {}, "box.x": {} });
    expect([of["module.eu.box_item.own"].reason, of["module.eu.box_item.inherited"].status, calls.length]).toEqual([
      expect.stringContaining('add "module.eu.box.x"'),
      "gone",
      2,
    ]);
    expect((await check(app, "m", { "module.eu.box.x": {} })).of["module.eu.box_item.own"].status).toBe("gone");
  });

  it("needs an entry only if the provider has settings", async () => {
    const { app, calls } = await setUp([{}]);
    expect([(await check(app, "s", {})).of["box_item.a"].reason, calls]).toEqual([
      expect.stringContaining('add "box"'),
      [],
    ]);
    const bare = await setUp([{}], { source: SOURCE.replace('settings: { token: { type: "string" } },', "") });
    expect((await check(bare.app, "s", {})).of["box_item.a"].status).toBe("same");
  });

  it("takes the last check's read as the confirmation of a lasting change", async () => {
    const { look, calls } = await setUp([{ size: 2 }]);
    await look();
    expect((await look()).of["box_item.a"]).toMatchObject({
      status: "changed",
      read: { attributes: { size: 2, labels: ["a", "b"] } },
      sets: [["labels"]],
    });
    expect(calls).toHaveLength(3);
  });

  it("gives a reason that holds no value and no setting", async () => {
    const { look } = await setUp([new Error("denied for item-1 with pin 4711 and t0ken-value")]);
    expect((await look()).of["box_item.a"].reason).toBe("denied for … with pin … and …");
  });

  it("hides in all of history what the schema calls sensitive", async () => {
    const { app, look } = await setUp([{ pin: "rotated-by-hand-8812" }]);
    const pin = async () =>
      (await app.client.call("GET /stacks/{stack}/state", { params: { stack: "s" } })).resources[0].attributes.pin;
    expect(await pin()).toBe("4711");
    const { secrets } = await look();
    expect(secrets.values).toEqual(["rotated-by-hand-8812"]);
    await app.core.log.write("s", "tester", (draft) => reportSecrets(app.core.db, draft, secrets));
    expect(await pin()).toHaveProperty("$secret");
  });

  it("gives up on a provider that never answers, without waiting for each resource", async () => {
    const items = Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`box_item.a[${index}]`, ITEM]));
    const { look, calls } = await setUp([new Promise(() => {})], {
      items,
      providerLimits: { readSeconds: 0.05, parallelCalls: 2 },
    });
    expect(Object.values((await look()).of).map(({ status }) => status)).toEqual(Array(30).fill("unchecked"));
    expect(calls.length).toBeLessThan(5);
    await expect(look(AbortSignal.abort(new Error("stop")))).rejects.toThrow("stop");
  });
});

describeWith(["provider:random", "provider:local", "provider:tls"], "reading a stack with the small providers", () => {
  const pet = { id: "a-b", length: 2, separator: "-" };

  it("needs no entry for one that has no settings, and lists what it cannot read as unchecked", async () => {
    const app = await openApp({ config: { pluginDirs: [PLUGINS] } });
    const state = stateOf({
      "random_pet.fine": pet,
      "random_pet.aliased": {
        ...pet,
        $instance: { provider: 'provider["registry.opentofu.org/hashicorp/random"].other' },
      },
      "random_pet.newer": { ...pet, $instance: { schema_version: 7 } },
      "tls_private_key.a": { id: "1" },
      "random_nothing.a": {},
      "local_file.a": { id: "x", filename: join(folderWith(), "absent") },
      "absent_thing.a": {},
      "null_resource.a": { id: "1" },
      "terraform_data.a": { id: "1" },
      "data.local_file.a": {},
    });
    await app.write("s", state);
    const { of } = await check(app, "s", { "hashicorp/local": {}, absent: {}, null: { regoin: "x" } });
    expect(
      Object.fromEntries(Object.entries(of).map(([address, { status, reason }]) => [address, reason ?? status])),
    ).toEqual({
      "random_pet.fine": "same",
      "random_pet.aliased": "same",
      "tls_private_key.a": expect.stringContaining('add "tls"'),
      "random_pet.newer": expect.stringContaining("newer version"),
      "random_nothing.a": expect.stringContaining("no resource type random_nothing"),
      "local_file.a": expect.stringContaining("on this machine"),
      "absent_thing.a": expect.stringContaining("there is no provider"),
      "null_resource.a": "its settings: regoin: there is no such attribute",
      "terraform_data.a": "same",
    });
  });
});

describeWith(["moto_server", "provider:aws"], "reading a stack with the aws provider", () => {
  let moto, app, settings, refusing;
  const ssm = (action, body) =>
    fetch(moto.url, {
      method: "POST",
      headers: {
        "x-amz-target": `AmazonSSM.${action}`,
        "content-type": "application/x-amz-json-1.1",
        authorization: "AWS4-HMAC-SHA256 Credential=test/20270101/us-east-1/ssm/aws4_request",
      },
      body: JSON.stringify(body),
    });

  beforeAll(async () => {
    moto = await startMoto();
    onCleanUp(moto.stop);
    const gateway = createServer((incoming, response) => {
      if (refusing)
        return response.writeHead(403).end('{"__type":"AccessDeniedException","message":"not for /shop/edited"}');
      const { method, headers } = incoming;
      incoming.pipe(
        request(moto.url + incoming.url, { method, headers }, (reply) =>
          reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
        ),
      );
    });
    await once(gateway.listen(0, "127.0.0.1"), "listening");
    onCleanUp(() => gateway.close());
    settings = { aws: { ...moto.provider, endpoints: { ssm: `http://127.0.0.1:${gateway.address().port}` } } };
    app = await openApp({ config: { pluginDirs: [PLUGINS] }, env: { ...toolEnv, ...moto.env } });
    const parameter = (name) => [
      `aws_ssm_parameter.${name}`,
      { id: `/shop/${name}`, name: `/shop/${name}`, type: "SecureString", value: "first-s3cret" },
    ];
    await app.write("s", stateOf(Object.fromEntries(["edited", "deleted"].map(parameter))));
    await ssm("PutParameter", { Name: "/shop/edited", Type: "SecureString", Value: "second-s3cret" });
  });

  it("finds a change and a deletion", async () => {
    const { of, secrets } = await check(app, "s", settings);
    expect(of["aws_ssm_parameter.edited"]).toMatchObject({
      status: "changed",
      read: { attributes: { value: "second-s3cret" }, sensitive: [["value"]] },
    });
    expect(of["aws_ssm_parameter.deleted"].status).toBe("gone");
    expect(secrets.marks).toContainEqual(["type:aws_ssm_parameter", "value"]);
    expect(secrets.values).toContain("second-s3cret");
  });

  it("reads a version 3 state", async () => {
    const primary = { id: "/shop/edited", attributes: { name: "/shop/edited", type: "SecureString", version: "1" } };
    const resources = { "aws_ssm_parameter.a": { type: "aws_ssm_parameter", provider: "provider.aws", primary } };
    await app.write(
      "old",
      JSON.stringify({ version: 3, serial: 1, lineage: "x", modules: [{ path: ["root"], resources }] }),
    );
    const { stored, read } = (await check(app, "old", settings)).of["aws_ssm_parameter.a"];
    expect([stored.attributes.version, read.attributes.value]).toEqual([1, "second-s3cret"]);
  });

  it.each([
    ["123456789012", "gone"],
    ["999999999999", "unchecked"],
  ])("believes an absence only in the resource's own account (%s)", async (account, status) => {
    await app.write(
      account,
      stateOf({ "aws_ssm_parameter.a": { id: "/a", name: "/a", arn: `arn:aws:ssm:us-east-1:${account}:parameter/a` } }),
    );
    const aws = { ...moto.provider, skip_requesting_account_id: false, skip_credentials_validation: false };
    expect((await check(app, account, { aws })).of["aws_ssm_parameter.a"].status).toBe(status);
  });

  it("does not take a refusal for a deletion", async () => {
    refusing = true;
    const { of } = await check(app, "s", settings);
    expect(Object.values(of).map(({ status }) => status)).toEqual(["unchecked", "unchecked"]);
    expect(of["aws_ssm_parameter.edited"].reason).toMatch(/403.*AccessDeniedException: not for …$/);
  });
});
