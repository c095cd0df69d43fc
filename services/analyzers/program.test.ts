import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { analyze, appWith, brief, example, gate, planOf } from "../../test/analyzers.ts";
import { exampleFolder, folderWith, openApp } from "../../test/harness.ts";
import { describeWith } from "../../test/tools.ts";

/** An analyzer that runs `body` for each resource, and logs it. */
const programWith = (body, timeoutSeconds = 60) =>
  folderWith({
    "p.analyzer.json": { command: [process.execPath, "p.cjs"], timeoutSeconds },
    "p.cjs": `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
      const { method, resource } = JSON.parse(line);
      if (method === "describe") return console.log('{"policies": [{"name": "p"}]}');
      require("fs").appendFileSync("log", line + "\\n");
      const findings = [];
      ${body};
      console.log(JSON.stringify({ findings }));
    });`,
  });

describeWith(["python3"], "the example analyzer", () => {
  it("replays over history", async () => {
    const app = await openApp();
    await app.import("s", exampleFolder());
    const [port, count] = await analyze(app, example("program"));
    expect(brief([port])).toEqual(
      ["debug 3-4", "vendor_support 5-6"].map((rest) => `fail aws_vpc_security_group_ingress_rule.${rest}`),
    );
    expect(count.findings[0]).toMatchObject({ address: "", message: "there are more than 2 instances" });
  });

  it("is unknown on a plan that does not know what it reads", async () => {
    const rule = { from_port: 22, to_port: 22 };
    const plan = planOf(
      ["aws_vpc_security_group_ingress_rule.a", null, rule, { after_unknown: { cidr_ipv4: true } }],
      [
        "aws_vpc_security_group_ingress_rule.b",
        null,
        { ...rule, cidr_ipv4: "0.0.0.0/0" },
        { after_unknown: { id: true } },
      ],
    );
    expect(brief(await gate(example("program"), plan))).toEqual([
      "fail aws_vpc_security_group_ingress_rule.b introduced",
      "unknown aws_vpc_security_group_ingress_rule.a introduced",
    ]);
  });
});

it("checks each distinct version once, without its secrets", async () => {
  const [one, two] = [1, 2].map((n) => ({ "aws_vpc.a": { n, password: "hunter2" }, "aws_vpc.b": { n: 0 } }));
  const folder = programWith('if (resource.attributes.n === 1) findings.push({ policy: "p", message: "one" })');
  expect(brief(await analyze(await appWith(one, one, two, one, {}), folder))).toEqual([
    "fail aws_vpc.a 1-2",
    "fail aws_vpc.a 4-4",
  ]);
  const log = readFileSync(join(folder, "log"), "utf8");
  expect(log.trim().split("\n")).toHaveLength(3);
  expect(log).not.toContain("hunter2");
});

it("names the deployment that introduced a finding, even before the range", async () => {
  const app = await appWith(...[0, 1, 1, 1, 1].map((n, other) => ({ "aws_vpc.a": { n }, "aws_vpc.b": { other } })));
  const folder = programWith('if (resource.attributes.n) findings.push({ policy: "p", message: "one" })');
  expect(brief(await analyze(app, folder, [{ stack: "s", from: 4, to: 4 }]))).toEqual(["fail aws_vpc.a 2-4"]);
});

it.each([
  ['console.error("out of luck"); process.exit(3)', /ended early \(status 3\): out of luck/],
  ["process.exit(0)", /ended early \(status 0\)/],
  ["for (;;);", /no answer within 8 s/],
  ['return console.log("ok")', /not valid JSON/],
  ['return console.log("{}")', /findings/],
  ['findings.push({ policy: "other", message: "" })', /not asked about/],
])("gives an error, never a pass: %s", async (body, message) => {
  const [{ findings }] = await analyze(
    await appWith({ "aws_vpc.a": {} }),
    programWith(body, body.startsWith("for") ? 8 : 60),
  );
  expect(findings).toMatchObject([{ verdict: "error", address: "aws_vpc.a", message: expect.stringMatching(message) }]);
});

it("names the cause when it cannot start", async () => {
  const app = await appWith({});
  await expect(analyze(app, { "p.analyzer.yaml": "command: [no-such-program]" })).rejects.toThrow(
    /no-such-program is not on the PATH/,
  );
  await expect(analyze(app, { "p.analyzer.yaml": "comand: [x]" })).rejects.toThrow(/must have one of/);
});

it("is unknown while the state is encrypted", async () => {
  const app = await appWith({ "aws_vpc.a": {} });
  await app.write(
    "s",
    JSON.stringify({ serial: 2, lineage: "test", encryption_version: "v0", encrypted_data: "AAAA" }),
  );
  expect(brief(await analyze(app, programWith('findings.push({ policy: "p", message: "" })')))).toEqual([
    "fail aws_vpc.a 1-1",
    "unknown 2-2",
  ]);
});
