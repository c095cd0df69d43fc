import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { analyze, appWith, brief, example, gate, planOf } from "../../test/analyzers.ts";
import { exampleFolder, openApp } from "../../test/harness.ts";
import { describeWith } from "../../test/tools.ts";

describeWith(["cue"], "CUE", () => {
  it("finds the open SSH rule in the example, and applies an overlay only to its stacks", async () => {
    const app = await openApp();
    const history = exampleFolder();
    for (const stack of ["shop-dev", "shop-prod"]) await app.import(stack, history);
    const [dev, prod] = await analyze(app, example("cue"), [{ stack: "shop-dev" }, { stack: "shop-prod" }]);
    const ssh = ["debug 3-4", "vendor_support 5-6"].map((rest) => `fail aws_vpc_security_group_ingress_rule.${rest}`);
    expect(brief([dev])).toEqual(ssh);
    expect(brief([prod]).filter((line) => !ssh.includes(line))).toContainEqual(
      expect.stringMatching(/^fail aws_instance/),
    );
    expect(dev.findings[1].movedFrom).toBe("aws_vpc_security_group_ingress_rule.debug");
    const moving = JSON.parse(readFileSync(join(history, "05/plan.json"), "utf8"));
    expect(brief(await gate(example("cue"), moving))).toEqual([
      "fail aws_vpc_security_group_ingress_rule.vendor_support",
    ]);
    expect(prod.matched).toBeGreaterThan(dev.matched);
  });

  it("finds a missing field beside a conflict, in files without a package", async () => {
    const app = await appWith(
      { "aws_vpc.a": { region: "us", tags: { Owner: "x" } }, "aws_vpc.b": { region: "eu", tags: {} } },
      { "aws_vpc.a": { region: "eu", tags: { Owner: '\\("x")\ufeff' } }, "aws_vpc.b": { region: "eu", tags: {} } },
    );
    const files = {
      "a.cue": '\ufeffresource: "aws_*": region: #Region\r\n',
      "b.cue": '#Region: =~"^eu"\nresource: aws_vpc: tags: Owner!: string',
    };
    expect((await analyze(app, files))[0].findings).toEqual([
      {
        address: "aws_vpc.a",
        verdict: "fail",
        from: 1,
        to: 1,
        message: 'region: invalid value "us" (out of bound =~"^eu")',
      },
      {
        address: "aws_vpc.b",
        verdict: "fail",
        from: 1,
        to: 2,
        message: "tags.Owner: field is required but not present",
      },
    ]);
  });

  it.each([
    ['password: =~"^a"', ["unknown"]],
    ['password: "hunter2"', ["unknown"]],
    ["password!: _", []],
    ["key: !=null", ["unknown"]],
    ["key: {a: true}", ["unknown"]],
    ['key: _, if key == "x" {size: 2}', ["unknown"]],
    ['key: "x", size: 2', ["fail"]],
    ["size: 1", []],
  ])("lets no hidden value decide: %s", async (constraint, verdicts) => {
    const plan = planOf([
      "aws_db_instance.a",
      null,
      { password: "hunter2", size: 1 },
      { after_unknown: { key: true } },
    ]);
    const analyses = await gate({ "a.cue": `resource: aws_db_instance: {${constraint}}` }, plan);
    expect(brief(analyses)).toEqual(verdicts.map((verdict) => `${verdict} aws_db_instance.a introduced`));
  });

  it("takes each folder as a policy, and a module's packages as its imports", async () => {
    const analyses = await analyze(await appWith({ "aws_vpc.a": { size: 3 } }), {
      "small/cue.mod/module.cue": 'module: "example.com/small"\nlanguage: version: "v0.9.0"',
      "small/lib/lib.cue": "package lib\n#Small: <2",
      "small/a.cue": 'package small\nimport "example.com/small/lib"\nresource: aws_vpc: size: lib.#Small',
      "large/a.cue": "resource: aws_vpc: size: >2",
    });
    expect(analyses.map(({ policy, findings }) => `${policy.name} ${findings.length}`)).toEqual(["large 0", "small 1"]);
  });

  it("names the cause of a bad file", async () => {
    const app = await appWith({});
    await expect(analyze(app, { "a.cue": "resource: a: {\nb: nothing }" })).rejects.toThrow(
      /"nothing" not found.*a.cue:2/,
    );
    await expect(analyze(app, { "a.cue": "region: string" })).rejects.toThrow(/constrains no type/);
  });
});
