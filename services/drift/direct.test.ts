import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { createCells } from "../../test/aws-cells.ts";
import { folderWith, onCleanUp, openApp } from "../../test/harness.ts";
import { PLUGINS, toolEnv } from "../../test/lab.ts";
import { startMoto } from "../../test/moto.ts";
import { driftOf } from "../../test/refresh.ts";
import { describeWith } from "../../test/tools.ts";

describeWith(["tofu", "moto_server", "provider:aws"], "a direct check with the aws provider", () => {
  test("is clean after an apply, finds what was done by hand, and doubts the wrong region", async () => {
    const moto = await startMoto();
    onCleanUp(moto.stop);
    const cells = await createCells(moto, folderWith(), 2);
    const stacks = {
      right: { drift: { providers: { aws: moto.provider } } },
      elsewhere: { drift: { providers: { aws: { ...moto.provider, region: "eu-west-1" } } } },
    };
    const app = await openApp({ config: { pluginDirs: [PLUGINS], stacks }, env: { ...toolEnv, ...moto.env } });
    const { file } = cells.stack([0, 1]);
    for (const stack of ["right", "unset"]) await app.import(stack, file);

    const clean = await driftOf(app, "right").check();
    expect(clean).toMatchObject({ status: "clean", checked: 10 });
    expect(clean.muted.map(({ rule }) => rule)).toContain("standalone-child");

    await cells.meddle();
    expect((await driftOf(app, "right").check()).findings).toMatchObject([
      {
        address: 'module.cell["0"].aws_security_group.this',
        attributes: [{ after: { from_port: 22 } }],
        lastClean: clean.time,
      },
      {
        address: 'module.cell["0"].aws_vpc.this',
        attributes: [{ path: "tags.Owner", before: "shop", after: "oncall" }],
      },
    ]);

    expect(await driftOf(app, "unset").check()).toMatchObject({
      status: "unknown",
      findings: [],
      counts: { unchecked: 10 },
    });

    // Newer providers read a resource in the region that its state names.
    await app.write("elsewhere", readFileSync(file, "utf8").replaceAll('"region":"us-east-1"', '"region":"eu-west-1"'));
    const { findings } = await driftOf(app, "elsewhere").check();
    expect(findings.map(({ kind }) => kind)).toContain("suspect");
    expect(findings.map(({ kind }) => kind)).not.toContain("deleted");
  }, 400_000);
});
