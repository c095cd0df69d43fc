import { gzipSync } from "node:zlib";
import { S3 } from "@aws-sdk/client-s3";
import { expect, test } from "vitest";
import { folderWith, onCleanUp, statetape } from "../../../test/harness.ts";
import { startMoto } from "../../../test/moto.ts";
import { checkpointOf, historyOf, resource } from "../../../test/pulumi/states.ts";
import { describeWith } from "../../../test/tools.ts";

describeWith(["moto_server"], "a Pulumi backend in S3", () => {
  test("gives each of its stacks its history, and later only what is new", async () => {
    const moto = await startMoto();
    onCleanUp(moto.stop);
    const credentials = { accessKeyId: "test", secretAccessKey: "test" };
    const s3 = new S3({
      endpoint: moto.url,
      region: "us-east-1",
      forcePathStyle: true,
      credentials,
      defaultsMode: "standard",
    });
    await s3.createBucket({ Bucket: "state" });
    const upload = async (files) => {
      for (const [name, content] of Object.entries(files)) {
        const text = typeof content === "string" ? content : JSON.stringify(content);
        const [key, body] = name.includes("/prod/prod-") ? [`${name}.gz`, gzipSync(text)] : [name, text];
        await s3.putObject({ Bucket: "state", Key: key, Body: body });
      }
    };
    const env = { ...moto.env, STATETAPE_DATA: folderWith() };
    const ask = async (...args) => (await statetape(["--json", ...args], { env })).json();
    const version = (acl) => [resource("a", { acl })];

    await upload({
      ...historyOf(version("x"), 1),
      ...historyOf(version("y"), 2, { result: "failed" }),
      ...historyOf(version("z"), 1, {}, "shop/prod"),
      ".pulumi/stacks/shop/dev.json": checkpointOf(version("y"), 2),
      // An update of prod is under way.
      ".pulumi/stacks/shop/prod.json": checkpointOf([], 2),
      ".pulumi/locks/organization/shop/prod/1.json": "{}",
    });
    expect((await ask("import", "*", "s3://state/")).deployments).toBe(3);
    expect((await ask("diff", "shop-dev", "1", "2")).changes[0].attributes).toEqual([
      { path: "acl", before: "x", after: "y" },
    ]);
    expect((await ask("state", "shop-prod")).resources[0].attributes.acl).toBe("z");

    await upload({ ...historyOf(version("w"), 3), ".pulumi/stacks/shop/dev.json": checkpointOf(version("w"), 3) });
    expect((await ask("import", "*", "s3://state/")).deployments).toBe(1);
    expect((await ask("import", "dev", "s3://state/.pulumi/history/shop/dev")).deployments).toBe(3);
    expect((await ask("state", "dev")).resources[0].attributes.acl).toBe("w");
  }, 120_000);
});
