import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { ListObjectVersionsCommand } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { Client, remoteClient } from "../services/api/client.ts";
import { importBucket } from "../services/record/s3/import.ts";
import { s3Client, versionedBucket } from "./buckets.ts";
import { dumpProjections, folderWith, openApp, serve, statetape } from "./harness.ts";
import { toolEnv } from "./lab.ts";
import { startMoto } from "./moto.ts";
import { eventually } from "./runs.ts";
import { stateOf } from "./states.ts";
import { describeWith } from "./tools.ts";

const state = (serial, lineage = "one") =>
  stateOf({ "aws_vpc.main": { id: "vpc-1", size: serial } }, { serial, lineage });

/** An endpoint that passes on to the emulator each request that `intercept` does not take. */
async function inFront(moto, onTestFinished, intercept) {
  const front = createServer((request, response) => {
    if (intercept(request, response)) return;
    const passBack = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    forward(moto.url + request.url, { headers: request.headers }, passBack).end();
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => front.close().closeAllConnections());
  return { endpoint: `http://127.0.0.1:${front.address().port}` };
}

describeWith(["moto_server"], "import from S3", () => {
  let moto;
  beforeAll(async () => {
    moto = await startMoto();
    for (const [name, value] of Object.entries({ ...toolEnv, ...moto.env }))
      if (name.startsWith("AWS_")) vi.stubEnv(name, value);
  });
  afterAll(() => moto.stop());

  const bring = (client, stack, source, more) => importBucket(client, { stack, source, ...more });
  const deploymentsOf = async ({ client }, stack) => {
    const { deployments } = await client.all("GET /stacks/{stack}/deployments", "deployments", { params: { stack } });
    return deployments.sort((a, b) => a.number - b.number);
  };
  const rawOf = async ({ client }, stack, at) =>
    (await client.raw("GET /stacks/{stack}/state/raw", { params: { stack }, query: { at } })).text();

  test("reads more than a page of versions in order, resumes, and then takes only what is new", async () => {
    const [app, bucket] = [await openApp(), await versionedBucket(moto, "years")];
    const ids = [];
    for (let serial = 1; serial <= 1050; serial++) {
      ids.push(await bucket.put("prod.tfstate", state(serial)));
      if (serial % 400 === 0) await bucket.remove("prod.tfstate");
    }
    await bucket.put("prod.tfstate.tflock", "{}");
    const source = "s3://years/prod.tfstate";

    // The third batch is recorded, but its receipts are lost.
    let receipts = 0;
    const failing = new Client((path, init) => {
      if (init.method === "POST" && path.endsWith("/receipts") && ++receipts === 3) throw new Error("cut off");
      return app.client.send(path, init);
    });
    await expect(bring(failing, "prod", source)).rejects.toThrow("cut off");
    const onProgress = vi.fn();
    expect(await bring(app.client, "prod", source, { onProgress })).toMatchObject({
      deployments: 750,
      stacks: [{ stack: "prod", versions: 1050, fresh: 850, deleted: false }],
    });
    expect(onProgress).toHaveBeenLastCalledWith(850, 850);

    const deployments = await deploymentsOf(app, "prod");
    expect(deployments.map(({ claims }) => claims.objectVersion)).toEqual(ids);
    const { Versions } = await s3Client(moto).send(new ListObjectVersionsCommand({ Bucket: "years" }));
    for (const { VersionId, LastModified } of Versions)
      expect(deployments[ids.indexOf(VersionId)]).toMatchObject({
        time: LastModified.toISOString(),
        approximate: false,
      });
    expect(await rawOf(app, "prod", "401")).toBe(state(401));

    await bucket.put("prod.tfstate", state(1051));
    expect(await bring(app.client, "prod", source)).toMatchObject({ deployments: 1, stacks: [{ fresh: 1 }] });
    const before = await dumpProjections(app.core);
    await app.core.history.rebuild();
    expect(await dumpProjections(app.core)).toEqual(before);
  }, 300_000);

  test("keeps a rollback, skips what is no state, and does not read a deletion as a destroy", async () => {
    const [app, bucket] = [await openApp(), await versionedBucket(moto, "odd")];
    const key = "a b/ü+%.tfstate";
    for (const body of [state(1), state(2), state(2), Buffer.alloc(0), state(3).slice(0, 60), state(3)])
      await bucket.put(key, body);
    const first = await bring(app.client, "odd", `s3://odd/${key}`);
    expect(first.stacks[0].skipped).toEqual([expect.stringContaining("empty"), expect.stringContaining("cut off")]);

    await bucket.put(key, state(2));
    await bucket.remove(key);
    expect((await bring(app.client, "odd", `s3://odd/${key}`)).stacks).toMatchObject([
      { fresh: 1, deleted: true, skipped: [] },
    ]);
    expect((await deploymentsOf(app, "odd")).map(({ serial }) => serial)).toEqual([1, 2, 3, 2]);
    expect(await rawOf(app, "odd")).toBe(state(2));
  });

  test("reports a version that it cannot read, and attaches it when it can", async () => {
    const [app, bucket] = [await openApp(), await versionedBucket(moto, "cold")];
    await bucket.put("a.tfstate", state(1), { StorageClass: "GLACIER" });
    await bucket.put("a.tfstate", state(2) + " ".repeat(1000));
    await bucket.put("a.tfstate", gzipSync(state(3) + " ".repeat(1000)));
    await bucket.put("a.tfstate", state(4));
    const strict = await openApp({ data: app.data, config: { maxFileMegabytes: 0.001 } });
    const { problems } = await bring(strict.client, "a", "s3://cold/a.tfstate");
    expect(problems).toEqual(
      ["InvalidObjectState", ": it is larger", "decompressed"].map((cause) => expect.stringContaining(cause)),
    );
    expect((await bring(app.client, "a", "s3://cold/a.tfstate")).deployments).toBe(2);
    expect((await deploymentsOf(app, "a")).map(({ serial }) => serial)).toEqual([2, 3, 4]);
  });

  test("a prefix imports each key and workspace as a stack", async () => {
    const bucket = await versionedBucket(moto, "fleet");
    const keys = ["team/net/terraform.tfstate", "team/db", "env:/dev/team/net/terraform.tfstate", "teammate.tfstate"];
    for (const key of keys) for (const serial of [1, 2]) await bucket.put(key, state(serial, key));
    await bucket.put("team/notes.json", '{"a": 1}');
    await bucket.put("team/net/terraform.tfstate.tflock", "{}");
    const data = folderWith();
    const cli = (...args) => statetape(["--data", data, "import", ...args], { env: moto.env });
    const names = ({ stacks }) => stacks.map(({ stack }) => stack).sort();

    const all = (await cli("*", "s3://fleet", "--dry-run", "--json")).json();
    expect(names(all)).toEqual(["team-db", "team-net", "team-net-dev", "teammate"]);
    const team = (await cli("acme", "s3://fleet/team", "--json")).json();
    expect(team).toMatchObject({ deployments: 6, ignored: ["team/notes.json"], problems: [] });
    expect(names(team)).toEqual(["acme-db", "acme-net", "acme-net-dev"]);
    expect((await statetape(["--data", data, "state", "acme-net-dev", "--raw"])).stdout).toBe(state(2, keys[2]));

    await bucket.put("team/db.tfstate", state(9, "other"));
    expect(await cli("acme", "s3://fleet/team/")).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("each would be the stack acme-db"),
    });
    expect((await cli("x", "s3://fleet/nothing")).stderr).toBe("error: there is no state at s3://fleet/nothing\n");
    expect((await cli("x", "s3://missing/key")).stderr).toContain("NoSuchBucket");
  });

  test("the server follows a prefix, takes up new stacks, and says when it cannot look", async () => {
    const bucket = await versionedBucket(moto, "followed");
    await bucket.put("net.tfstate", state(1));
    const follow = (source) => ({ follow: { source, schedule: "* * * * * *", endpoint: moto.url } });
    const config = { stacks: { "live-*": follow("s3://followed/"), lost: follow("s3://absent/key") } };
    const server = await serve({ args: ["--config", join(folderWith({ "config.json": config }), "config.json")] });
    const client = remoteClient(server.url, { authorization: `Bearer ${server.token}` });
    await eventually(() => rawOf({ client }, "live-net")).toBe(state(1));

    await bucket.put("net.tfstate", state(2));
    await bucket.put("db.tfstate", state(1, "db"));
    await eventually(() => rawOf({ client }, "live-net")).toBe(state(2));
    await eventually(() => deploymentsOf({ client }, "live-db")).toMatchObject([{ actor: "system:statetape" }]);
    await eventually(server.log).toMatch(/the import of lost failed: .*NoSuchBucket/);
    expect(await server.stop()).toEqual([0, null]);
  });

  test("is sent to the bucket's region once, and stops downloading when it is told to", async ({ onTestFinished }) => {
    const [app, bucket] = [await openApp(), await versionedBucket(moto, "abroad")];
    for (const serial of [1, 2, 3]) await bucket.put("a.tfstate", state(serial));
    let [redirects, stop] = [0, undefined];
    const { endpoint } = await inFront(moto, onTestFinished, ({ url, headers }, response) => {
      if (stop && url.includes("versionId=")) stop.abort();
      if (headers.authorization.includes("/eu-west-1/")) return stop?.signal.aborted;
      redirects++;
      return response
        .writeHead(301, { "x-amz-bucket-region": "eu-west-1" })
        .end("<Error><Code>PermanentRedirect</Code></Error>");
    });
    expect(await bring(app.client, "a", "s3://abroad/a.tfstate", { endpoint })).toMatchObject({ deployments: 3 });
    expect(redirects).toBe(1);

    stop = new AbortController();
    await expect(bring(app.client, "b", "s3://abroad/a.tfstate", { endpoint, signal: stop.signal })).rejects.toThrow(
      "aborted",
    );
  });

  test("asks for a version as the SDK would, and leaves a failed download to the SDK", async ({ onTestFinished }) => {
    const [app, bucket] = [await openApp(), await versionedBucket(moto, "odd")];
    const key = "env:/é (1)+*%20/a.tfstate";
    await bucket.put(key, state(1));
    const downloads = [];
    const front = await inFront(moto, onTestFinished, ({ url, headers }, response) => {
      if (!url.includes("versionId=")) return false;
      const scope = /Credential=([^,]+)/.exec(headers.authorization)[1].replace(/\d{8}/, "");
      const sent = { url: url.replace("&x-id=GetObject", ""), scope, content: headers["x-amz-content-sha256"] };
      return downloads.push(sent) === 1 && response.writeHead(503).end();
    });
    expect(await bring(app.client, "a", `s3://odd/${key}`, front)).toMatchObject({ deployments: 1 });
    expect(downloads).toEqual([downloads[1], downloads[0]]);
  });

  test("imports a Pulumi backend's stacks", async () => {
    const [app, bucket] = [await openApp(), await versionedBucket(moto, "pulumi")];
    for (const step of [1, 2]) {
      const resources = [{ urn: "urn:pulumi:dev::web::a:b:C::x", type: "a:b:C", custom: true, outputs: { step } }];
      const latest = { manifest: { time: `2026-03-0${step}T00:00:00Z` }, resources };
      const checkpoint = JSON.stringify({ version: 3, checkpoint: { stack: "dev", latest } });
      await bucket.put(`.pulumi/history/web/dev/dev-177${step}000000000000000.checkpoint.json`, checkpoint);
      await bucket.put(".pulumi/stacks/web/dev.json", checkpoint);
      const { stacks } = await bring(app.client, "*", "s3://pulumi");
      expect(stacks).toMatchObject([{ stack: "web-dev", deployments: 1 }]);
    }
  });

  test("follows an object in a bucket without versioning", async () => {
    const [app, bucket] = [await openApp(), await versionedBucket(moto, "plain", { versioned: false })];
    for (const serial of [1, 2]) {
      await bucket.put("a.tfstate", state(serial));
      expect((await bring(app.client, "a", "s3://plain/a.tfstate")).deployments).toBe(1);
    }
    expect((await bring(app.client, "a", "s3://plain/a.tfstate")).stacks[0].fresh).toBe(0);
  });
});
