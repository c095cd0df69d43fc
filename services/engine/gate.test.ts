import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { openEngine } from "../../test/engine.ts";
import { folderWith, statetape } from "../../test/harness.ts";

async function engineWithPolicy(check) {
  const engine = await openEngine();
  const source = `import { policy } from "statetape/policy";
    export default policy({ name: "rule", severity: "high", types: ["thing"], check({ resource, graph, fail }) { ${check} } });`;
  const file = join(folderWith({ "rule.ts": source }), "rule.ts");
  expect((await statetape(["--data", engine.data, "policy", "publish", file])).stderr).toBe("");
  return engine;
}

describe("the gate", () => {
  it("judges the whole graph before any step", async () => {
    const engine = await engineWithPolicy(
      'if (graph.dependencies(resource).some((used) => used.attributes.size > 5)) fail("on a big one");',
    );
    const program = (thing) => [thing("innocent"), thing("child", { parent: thing("big", { size: 9 }).id })];
    expect((await engine.preview(program)).status).toBe("blocked");
    const { status, gate } = await engine.up(program);
    expect([status, gate.findings[0].address, engine.cloud.calls]).toEqual(["blocked", "thing.child", []]);
    expect((await engine.deployments())[0].outcome).toBe("blocked");
  });

  it.each([
    ["id-1", "blocked", ["create a"]],
    ["id-9", "succeeded", ["create a", "create b"]],
  ])("asks again about an unknown verdict, before the step that settles it (%s)", async (forbidden, status, calls) => {
    const engine = await engineWithPolicy(`if (resource.attributes.zone === "in-${forbidden}") fail("not there");`);
    const program = (thing) => thing("b", { zone: thing("a").id.apply((id) => `in-${id}`) });
    expect((await engine.preview(program)).gate.status).toBe("unknown");
    expect([(await engine.up(program)).status, engine.cloud.calls]).toEqual([status, calls]);
    expect((await engine.state()).resources).toHaveLength(calls.length);
    const checks = (await engine.events()).filter(({ type }) => type === "policy.checked");
    expect(checks.map(({ data }) => data.status)).toEqual(["unknown", status === "blocked" ? status : "passed"]);
  });
});

describe("a cloud whose PUT replaces a group's whole list of rules", () => {
  const text = { type: "string", required: true };
  const GROUP = "azurerm_network_security_group";

  async function deployed() {
    const engine = await openEngine();
    let group;
    const put = (wanted) => (group = { ...wanted, id: "/g", security_rule: wanted.security_rule ?? [] });
    const resources = {
      [GROUP]: {
        schema: {
          ...{ name: text, resource_group_name: text, tags: { type: ["map", "string"] } },
          security_rule: { type: ["set", ["object", { name: "string" }]], optional: true, computed: true },
        },
        ...{ read: () => group, create: put, update: put, delete() {} },
      },
      azurerm_network_security_rule: {
        schema: { name: text, resource_group_name: text, network_security_group_name: text },
        read: ({ name }) => group.security_rule.find((rule) => rule.name === name) ?? null,
        create: ({ name }) => group.security_rule.push({ name }) && { id: `/g/${name}` },
        delete() {},
      },
    };
    const program = (tags) => (stack) => {
      const azure = stack.provider({ name: "mock", resources });
      const { name } = azure.resource(GROUP, "g", { name: "g", resource_group_name: "rg", tags });
      azure.resource("azurerm_network_security_rule", "ssh", {
        name: "ssh",
        resource_group_name: "rg",
        network_security_group_name: name,
      });
    };
    await engine.run("up", program({}));
    return {
      engine,
      addTag: (more) => engine.run("up", program({ team: "web" }), more),
      rules: () => group.security_rule,
    };
  }

  it("keeps its rules by default", async () => {
    const { addTag, rules } = await deployed();
    expect([(await addTag()).status, rules()]).toEqual(["succeeded", [{ name: "ssh" }]]);
  });

  it("keeps them without a refresh, because the clobber policy names them", async () => {
    const { addTag, rules } = await deployed();
    const { status, gate } = await addTag({ refresh: false });
    expect([status, rules()]).toEqual(["blocked", [{ name: "ssh" }]]);
    expect(gate.findings[0].message).toContain("azurerm_network_security_rule.ssh");
  });

  it("loses them to a naive update, with neither", async () => {
    const { engine, addTag, rules } = await deployed();
    await engine.client.call("POST /waivers", {
      body: { policy: "ownership/no-clobber", stack: "s", reason: "to show the loss", expires: "1d" },
    });
    expect([(await addTag({ refresh: false })).status, rules()]).toEqual(["succeeded", []]);
  });
});
