import { buildClientSchema, getIntrospectionQuery } from "graphql";
import { beforeAll, expect, it } from "vitest";
import { exampleFolder, openApp } from "../../../test/harness.ts";
import { localClient } from "../../api/local-client.ts";

const app = await openApp();
const ask = (query, variables, client = app.client) => client.call("POST /graphql", { body: { query, variables } });

beforeAll(async () => {
  await app.import("shop", exampleFolder());
});

it("answers as the REST routes do, at a point, with secrets hidden", async () => {
  const { data, errors } = await ask(
    `query ($at: String) { stack(name: "shop") { state(at: $at) { resources { address attributes } } } }`,
    { at: "6" },
  );
  const { resources } = await app.client.call("GET /stacks/{stack}/state", {
    params: { stack: "shop" },
    query: { at: "6" },
  });
  expect(errors).toBeUndefined();
  expect(data.stack.state.resources).toEqual(resources.map(({ address, attributes }) => ({ address, attributes })));
  expect(JSON.stringify(data)).not.toContain("CANARY");
});

it("leads from a search to resources, their edges and their history", async () => {
  const { data, errors } =
    await ask(`{ find(where: ["tags.AppVersion=1.4.0"], address: "aws_instance.worker", ever: true) { resources { from resource {
    attribute(path: "tags.AppVersion") blame { path } history(limit: 1) { changes { deployment } next }
    dependencies { nodes { address resource { type } } } } } } }`);
  expect(errors).toBeUndefined();
  const [{ from, resource }] = data.find.resources;
  expect([from, resource.attribute]).toEqual([1, "1.4.0"]);
  expect(resource.dependencies.nodes).toContainEqual({ address: "aws_vpc.main", resource: { type: "aws_vpc" } });
});

it("gives a deployment's plan and changes", async () => {
  const { data, errors } = await ask(`{ stack(name: "shop") { deployment(number: 3) {
    plans { events { data } } planned { events { address } } changes { changes { address action } } } } }`);
  expect(errors).toBeUndefined();
  const { plans, planned, changes } = data.stack.deployment;
  const created = changes.changes.filter(({ action }) => action === "create");
  expect(plans.events.find((plan) => !plan.data.refreshOnly).data.create).toBe(created.length);
  expect(planned.events).toContainEqual({ address: created[0].address });
});

it("gives policy and drift findings, and records nothing", async () => {
  const heads = () => app.core.history.store.heads().map(({ version }) => version);
  await app.client.call("POST /policies", { body: { policies: [{ name: "aws/no-open-ssh" }] } });
  const before = heads();
  const { data, errors } = await ask(`{ stack(name: "shop") {
    replay(policies: ["aws/no-open-ssh"]) { findings { address from to open seconds } observed { cause } policies { matched } }
    compliance { status findings { policy introduced } }
    drift { status findings { address } muted unchecked }
    driftFindings { findings { address attributes { path } ended } } } }`);
  expect(errors).toBeUndefined();
  expect(heads()).toEqual(before);
  const { replay, compliance, drift, driftFindings } = data.stack;
  expect(replay.findings[0]).toMatchObject({ address: "aws_security_group.app", from: 3, to: 6 });
  expect(compliance.status).toBe((await app.client.call("GET /compliance")).stacks[0].status);
  expect(drift.status).toBe((await app.client.call("GET /stacks/{stack}/drift", { params: { stack: "shop" } })).status);
  expect(driftFindings.findings.map(({ address }) => address)).toContain("aws_security_group.app");
});

it("keeps to the caller's stacks", async () => {
  const client = localClient(app.core, { name: "other", role: "reader", stacks: ["other"] });
  expect(await ask(`{ stacks { stacks { name } } stack(name: "shop") { name } }`, undefined, client)).toMatchObject({
    data: { stacks: { stacks: [] }, stack: null },
    errors: [{ extensions: { kind: "forbidden" } }],
  });
});

it("describes itself, and has no mutations", async () => {
  const schema = buildClientSchema((await ask(getIntrospectionQuery())).data);
  expect(Object.keys(schema.getQueryType().getFields())).toContain("find");
  expect(schema.getMutationType()).toBeNull();
});

const onResources = (fields) => `{ stack(name: "shop") { state { resources { ${fields} } } } }`;
const doubling = Array.from({ length: 40 }, (_, i) => `fragment F${i} on Query { ...F${i + 1} ...F${i + 1} }`).join(
  " ",
);

it.each([
  ["nested more than", onResources("dependents { nodes { resource { dependents { nodes { id } } } } }")],
  ["selects more than", `{ ...F0 } ${doubling} fragment F40 on Query { __typename }`],
  ["selects more than", "{ ...F } fragment F on Query { ...F }"],
  ["costs more than", onResources(Array.from({ length: 20 }, (_, i) => `a${i}: blame { path }`).join(" "))],
  ["Syntax Error", "{ stacks"],
  ["Cannot query field", "{ tokens }"],
])("refuses a query: %s", async (message, query) => {
  expect(await ask(query)).toEqual({
    errors: [expect.objectContaining({ message: expect.stringContaining(message) })],
  });
});
