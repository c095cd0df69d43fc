import { readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { beforeAll, expect, it, vi } from "vitest";
import { analyze, appWith, brief, example, gate, planOf } from "../../../test/analyzers.ts";
import { exampleFolder, folderWith, openApp, run } from "../../../test/harness.ts";
import { marking } from "../../../test/states.ts";
import { describeWith } from "../../../test/tools.ts";
import { findAnalyzers } from "../sources.ts";
import { startRego } from "./rego.ts";

const V0 = `package main
import input as tfplan
deny[msg] { r := tfplan.resource_changes[_]; r.change.actions[_] == "delete"; msg := sprintf("%v goes: %v", [r.address, r.change.actions]) }
warn[msg] { walk(tfplan.planned_values, [_, r]); r.type == "aws_subnet"; r.values.map_public_ip_on_launch; msg := r.address }
deny_drift[{"msg": msg}] { r := tfplan.resource_drift[_]; msg := concat(" ", [r.address, "drifted"]) }
deny_old_version[msg] { v := tfplan.variables.app_version.value; semver.compare(v, "1.10.0") < 0; msg := v }
exception[rules] { tfplan.variables.app_version.value == "1.9.0"; rules := ["old_version"] }
deny_literal[msg] { r := tfplan.configuration.root_module.resources[_]; msg := r.expressions.type.constant_value }
denylist[msg] { msg := "not a rule" }
deny_flag { true }`;

const STATES = `package main
deny contains msg if {
  some block in input.resources; some instance in block.instances
  some rule in instance.attributes.ingress; "0.0.0.0/0" in rule.cidr_blocks
  msg := sprintf("%s.%s opens %v", [block.type, block.name, rule.from_port])
}
warn contains sprintf("%s.%s has a value", [block.type, block.name]) if {
  some block in input.resources; block.type == "aws_ssm_parameter"; block.instances[0].attributes.value != ""
}
warn_serial contains sprintf("serial %d, %d blocks", [input.serial, count(input.resources)]) if true`;

const overState = (condition) => ({
  "p.rego": `package main
    deny contains sprintf("%s.%s is bad", [r.type, r.name]) if { some r in input.resources; a := r.instances[0].attributes; ${condition} }`,
});

describeWith(["opa", "conftest"], "Rego", () => {
  const history = exampleFolder();
  const numbers = Array.from({ length: 15 }, (_, index) => String(index + 1).padStart(2, "0"));
  let shop;
  beforeAll(async () => {
    shop = await openApp();
    await shop.import("s", history);
  });

  it.each([
    ["the example, over plans", example("rego"), "plan", "plan.json", []],
    ["the example, over states, with data", example("rego"), "state", "state.tfstate", ["-d", example("rego/data")]],
    ["v0 syntax, with exceptions", folderWith({ "p.rego": V0 }), "main", "plan.json", ["--rego-version", "v0"]],
    ["whole states", folderWith({ "p.rego": STATES }), "main", "state.tfstate", []],
  ])("gives conftest's verdicts: %s", async (_, policy, namespace, file, flags) => {
    const files = numbers.map((number) => join(history, number, file));
    const peer = await run("conftest", [
      "test",
      "-o",
      "json",
      "--parser",
      "json",
      "-p",
      policy,
      "-n",
      namespace,
      ...flags,
      ...files,
    ]);
    const expected = peer
      .json()
      .flatMap(({ filename, failures = [], warnings = [] }) => [
        ...failures.map(({ msg }) => `${files.indexOf(filename) + 1} mandatory fail ${msg}`),
        ...warnings.map(({ msg }) => `${files.indexOf(filename) + 1} advisory fail ${msg}`),
      ]);
    const found = (await analyze(shop, policy))
      .filter(({ policy }) => policy.name.startsWith(namespace))
      .flatMap(({ policy, findings }) =>
        findings.flatMap(({ from, to, verdict, message }) =>
          numbers.slice(from - 1, to).map((number) => `${Number(number)} ${policy.level} ${verdict} ${message}`),
        ),
      );
    expect(expected.length).toBeGreaterThan(0);
    expect(found.sort()).toEqual([...new Set(expected)].sort());
  });

  it("gives states as `show -json` prints them", async () => {
    const policy = (values) => ({
      "p.rego": `package main
        deny contains sprintf("%v", [[m.address, r.address, r.provider_name, r.values.cidr_block]]) if {
          some m in ${values}.root_module.child_modules; some r in m.resources; r.type == "aws_subnet"
        }`,
    });
    const messages = async (values, at) =>
      (await analyze(shop, policy(values), [{ stack: "s", from: at, to: at }]))[0].findings.map(
        ({ message }) => message,
      );
    const shown = await messages("input.values", 14);
    expect(shown.length).toBeGreaterThan(2);
    expect(shown).toEqual(await messages("input.prior_state.values", 15));
  });

  it("names the resource, counts what matched, and keeps to a range", async () => {
    const analyses = await analyze(shop, example("rego"), [{ stack: "s", from: 3, to: 4 }]);
    const ssh = analyses.find(({ policy }) => policy.name === "plan/deny_ssh");
    expect(brief([ssh])).toEqual(["fail aws_vpc_security_group_ingress_rule.debug 3-3"]);
    expect(ssh.matched).toBeGreaterThan(0);
    const [misspelt] = await analyze(shop, overState('r.type == "aws_s3_buckett"; a.id'));
    expect(misspelt.matched).toBe(0);
  });

  it.each([3, 5, 6])("gates plan %i with rules over states, as if it were applied", async (number) => {
    const rule = `deny contains sprintf("%v", [[object.get(r, "module", ""), r.mode, r.type, r.name, object.get(i, "index_key", 0)]]) if {
      some r in input.resources; some i in r.instances }`;
    const policy = { "p.rego": `package main\n${rule}` };
    const messages = ([{ findings }]) => findings.map(({ verdict, message }) => verdict + message).sort();
    const planned = await gate(
      policy,
      JSON.parse(readFileSync(join(history, numbers[number - 1], "plan.json"), "utf8")),
    );
    expect(messages(planned)).toEqual(
      messages(await analyze(shop, policy, [{ stack: "s", from: number, to: number }])),
    );
    expect(planned[0].findings.filter(({ introduced }) => introduced).length).toBeLessThan(4);
  });

  it("is unknown where a rule over states reads what the plan does not know", async () => {
    const plan = planOf(["aws_vpc.a", null, {}, { after_unknown: { key: true } }], ["aws_vpc.b", null, { key: "x" }]);
    expect(brief(await gate(overState('a.key == "x"'), plan))).toEqual([
      "fail aws_vpc.b introduced",
      "unknown aws_vpc.a introduced",
    ]);
  });

  it("says when the input's shape cannot match", async () => {
    const app = await appWith({ "aws_vpc.a": { id: "1" } }, { "aws_vpc.a": { id: "2" } });
    const reading = (text) => ({ "p.rego": `package main\ndeny contains "no" if ${text}` });
    const [overPlans] = await analyze(app, reading("input.resource_changes[_].type"));
    expect(brief([overPlans])).toEqual(["unknown 1-2"]);
    expect(overPlans.notes[0]).toMatch(/input.resource_changes, but there is no .* plan/);
    expect(brief(await analyze(app, reading('input.kind == "Deployment"')))).toEqual(["error 1-2"]);
    expect(brief(await analyze(app, reading("input.deployment.resources[_]")))).toEqual(["unknown 1-2"]);
  });

  it.each([
    ["count(a.password) < 12", "unknown"],
    ['not regex.match("^[a-z]+$", a.password)', "unknown"],
    ['a.password == "hunter2"', "unknown"],
    ['a.password != "hunter2"', "unknown"],
    ['a.password in {"a", "b"}', "unknown"],
    ['some value in a; is_string(value); contains(value, "AKIA")', "unknown"],
    ["a.limits.cpu > 1", "unknown"],
    ['walk(a, [_, value]); value == "hunter2"', "unknown"],
    ['object.get(a, "password", "") == "hunter2"', "unknown"],
    ['some key; a[key] == "hunter2"', "unknown"],
    ["a.password == a.engine", "unknown"],
    ['a.password == concat("", [upper(a.engine), "1"])', "unknown"],
    ["some key; a[key].cpu > 1", "unknown"],
    ['walk(a, [path, 2]); path[1] == "cpu"', "unknown"],
    ['some value in a; startswith(value.zones[_], "us-")', "unknown"],
    ["a.password", "fail"],
    ['a.password != ""', "fail"],
    ["a.password == a.copy", "fail"],
    ['a.password; startswith(a.engine, "my")', "fail"],
  ])("lets no secret decide: %s", async (condition, verdict) => {
    const secret = "correct-horse-battery";
    const db = { engine: "mysql", password: secret, copy: secret, limits: { cpu: 2 }, $instance: marking("limits") };
    const app = await appWith({ "aws_db_instance.a": db });
    expect(brief(await analyze(app, overState(condition)))).toEqual([`${verdict} aws_db_instance.a 1-1`]);
  });

  it.each([
    ["count(b.password) < 8", ["unknown 1-1"]],
    ['b.password == "hunter2"', ["unknown 1-1"]],
    ['contains(object.get(b, "password", ""), "123")', ["unknown 1-1"]],
    ['walk(b, [_, "hunter2"])', ["unknown 1-1"]],
    ['b.password != ""', ["fail aws_vpc.a 1-1"]],
    ["b.password == a.password", []],
  ])("notices a secret that is read only through another resource: %s", async (condition, expected) => {
    const app = await appWith({
      "aws_db_instance.a": { id: "db", password: "short" },
      "aws_vpc.a": { db: "db", password: "other" },
    });
    const join = "b := input.resources[_].instances[0].attributes; b.id == a.db";
    expect(brief(await analyze(app, overState(`${join}; ${condition}`)))).toEqual(expected);
  });

  it("is unknown at the gate where it joins resources on ids that are not known yet", async () => {
    const rule = (key) => ({
      "p.rego": `package main
        deny contains a.address if {
          some a in input.resource_changes; a.type == "aws_instance"
          some b in input.resource_changes; b.type == "aws_subnet"; b.change.after.public
          a.change.after.${key} == b.change.after.${key}
        }`,
    });
    const unknown = { after_unknown: { subnet: true } };
    const plan = planOf(
      ["aws_instance.a", null, { zone: "a" }, unknown],
      ["aws_subnet.b", null, { zone: "b", public: true }, unknown],
    );
    expect(brief(await gate(rule("subnet"), plan))).toEqual(["unknown introduced"]);
    expect(brief(await gate(rule("zone"), plan))).toEqual([]);
  });

  it("tells what a plan introduces from what it keeps", async () => {
    const policy = {
      "p.rego": `package main
        deny contains r.address if { some r in input.resource_changes; r.type == "aws_vpc"; not r.change.after.owner }`,
    };
    const analyses = await gate(
      policy,
      planOf(
        ["aws_vpc.old", { a: 1 }, { a: 2 }],
        ["aws_vpc.fixed", {}, { owner: "x" }],
        ["aws_vpc.new", null, {}, { after_unknown: { id: true } }],
      ),
    );
    expect(brief(analyses)).toEqual(["fail aws_vpc.new introduced", "fail aws_vpc.old"]);
  });

  it.each([
    ["not a.key", ["unknown"]],
    ['a.key == "default"', ["unknown"]],
    ['a.key != "mine"', ["unknown"]],
    ["a.key == false", ["unknown"]],
    ["a.key == 22", ["unknown"]],
    ['startswith(a.key, "x")', ["unknown"]],
    ["a.rules[_].port == 22", ["unknown"]],
    ['walk(a, [_, "0.0.0.0/0"])', ["unknown"]],
    ['walk(a, [["size"], 2])', []],
    ['a.size == 2; a.key == "default"', []],
    ["a.size == 1", ["fail"]],
    ["not a.key; r.change.after_unknown.key", ["fail"]],
  ])("lets no unknown value decide at the gate: %s", async (condition, verdicts) => {
    const rule = `deny contains r.address if { some r in input.resource_changes; a := r.change.after; ${condition} }`;
    const plan = planOf(["aws_vpc.a", null, { size: 1 }, { after_unknown: { key: true, rules: true } }]);
    const analyses = await gate({ "p.rego": `package main\n${rule}` }, plan);
    expect(brief(analyses)).toEqual(verdicts.map((verdict) => `${verdict} aws_vpc.a introduced`));
  });

  it("refuses built-ins that reach the network", async () => {
    const asked = vi.fn((_, response) => response.end("{}"));
    const server = createServer(asked).listen(0, "127.0.0.1");
    await new Promise((resolve) => server.on("listening", resolve));
    const url = `http://127.0.0.1:${server.address().port}`;
    const request = `{"method": "get", "url": "${url}"}`;
    for (const call of [
      `http.send(${request})`,
      `count(${request}) with count as http.send`,
      `json.match_schema(a, {"$ref": "${url}"})`,
    ]) {
      await expect(analyze(shop, overState(call))).rejects.toThrow(
        /p.rego, line 2: .*(?:is disabled|var http is unsafe)/,
      );
    }
    server.close();
    expect(asked).not.toHaveBeenCalled();
  });

  it("listens in a private folder, which it removes, and passes on no credentials", async () => {
    const policy = overState("opa.runtime().env.STATETAPE_TOKEN; a.id");
    const { analyzers } = await findAnalyzers([folderWith(policy)]);
    const temporary = folderWith();
    vi.stubEnv("TMPDIR", temporary).stubEnv("STATETAPE_TOKEN", "token");
    const analyzer = await startRego(analyzers[0]);
    const folder = join(temporary, readdirSync(temporary)[0]);
    expect(statSync(join(folder, "opa.sock")).isSocket()).toBe(true);
    expect(statSync(folder).mode & 0o777).toBe(0o700);
    analyzer.close();
    expect(readdirSync(temporary)).toEqual([]);
    expect(brief(await analyze(shop, policy))).toEqual([]);
    vi.unstubAllEnvs();
  });

  it("gives errors for a conflict and for a timeout", async () => {
    const app = await appWith(
      { "aws_vpc.a": { n: 1 } },
      { "aws_vpc.a": { n: 1 }, "aws_vpc.b": { n: 2 } },
      { "aws_vpc.a": { n: 1 } },
    );
    const conflict = 'package main\nn := input.resources[_].instances[0].attributes.n\ndeny contains "x" if n > 5';
    const [analysis] = await analyze(app, { "p.rego": conflict });
    expect(analysis.findings).toMatchObject([
      { verdict: "error", from: 2, to: 2, message: expect.stringMatching(/^p.rego, line 2/) },
    ]);
    const slow = overState("a.n == 2; l := numbers.range(1, 2000); l[_] + l[_] + l[_] < 0");
    const manifest = { "slow.analyzer.yaml": "rego: p.rego\ntimeoutSeconds: 8" };
    expect(brief(await analyze(app, { ...slow, ...manifest }))).toEqual(["error 2-3"]);
  });

  it("names the cause of bad files, and reads them as Windows saves them", async () => {
    const refusal = (files) => expect(analyze(shop, files)).rejects;
    await refusal({ "p.rego": "package main\ndeny contains x if {" }).toThrow(/p.rego, line 2/);
    await refusal({ "p.rego": "package main\nallow := true" }).toThrow(/no rule named deny/);
    await refusal({ "p.rego": "package main\ndeny[m] if m := input.serial" }).toThrow(/would never fail/);
    const saved = `\ufeff${readFileSync(example("rego/state.rego"), "utf8").replaceAll("\n", "\r\n")}`;
    const [analysis] = await analyze(shop, { "p.rego": saved }, [{ stack: "s", to: 1 }]);
    expect(analysis.notes).toEqual(["it reads data.instance_types, which none of its files defines"]);
  });
});
