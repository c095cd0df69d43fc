import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { brief, example } from "../../test/analyzers.ts";
import { exampleFolder, folderWith, serve, statetape } from "../../test/harness.ts";
import { describeWith } from "../../test/tools.ts";

const RULE = "aws_vpc_security_group_ingress_rule";

const openPort = (port) =>
  folderWith({
    "p.rego": `package main
      deny contains sprintf("%s.%s is open", [r.type, r.name]) if {
        some r in input.resources; r.type == "${RULE}"
        a := r.instances[0].attributes; a.cidr_ipv4 == "0.0.0.0/0"; a.from_port == ${port}
      }`,
  });

describeWith(["opa", "cue"], "analyzers against a server", () => {
  const history = exampleFolder();
  const intervals = [`fail ${RULE}.debug 3-4`, `fail ${RULE}.vendor_support 5-6`];
  let cli;
  beforeAll(async () => {
    const config = join(folderWith({ "c.yaml": { analyzers: { company: example("cue") } } }), "c.yaml");
    const { env } = await serve({ args: ["--config", config] });
    await statetape(["import", "s", history], { env });
    const { token } = (await statetape(["--json", "token", "create", "r", "--role", "reader"], { env })).json();
    cli = (...args) =>
      statetape(["--json", ...args], { env: args[0] === "check" ? env : { ...env, STATETAPE_TOKEN: token } });
  });

  it("replays with a reader's token, and compares two versions", async () => {
    const replayed = await cli("replay", openPort(22));
    expect([replayed.status, brief([replayed.json()])]).toEqual([2, intervals]);
    const { added, removed } = (await cli("replay", openPort(22), "--against", openPort(23))).json();
    expect([brief([{ findings: added }]), removed]).toEqual([intervals, []]);
  });

  it("gates a plan", async () => {
    const check = (number) =>
      cli("check", join(history, number, "plan.json"), example("rego/plan.rego"), example("rego/lib"), "--stack", "s");
    const [opened, kept] = [await check("03"), await check("04")];
    expect([opened.status, kept.status]).toEqual([2, 0]);
    expect(opened.json().findings).toMatchObject([
      { policy: "plan/deny_ssh", address: `${RULE}.debug`, introduced: true },
    ]);
  });

  it("runs what the server's configuration names", async () => {
    expect(brief([(await cli("replay", "company")).json()])).toEqual(intervals);
    const { findings } = (await cli("check", join(history, "03/plan.json"), "company", "--stack", "s")).json();
    expect(findings).toMatchObject([{ address: `${RULE}.debug`, verdict: "fail", introduced: true }]);
  });
});
