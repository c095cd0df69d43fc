import { beforeAll, expect, it } from "vitest";
import { isInScope } from "../../../model/dependencies.ts";
import { exampleFolder, openApp } from "../../../test/harness.ts";
import { stateOf } from "../../../test/states.ts";
import { localClient } from "../../api/local-client.ts";

let now = Date.UTC(2026, 2, 1);
const app = await openApp({ clock: () => now });
const needs = (...dependencies) => ({ dependencies });
const graph = (stack, query, client = app.client) =>
  client.call("GET /stacks/{stack}/graph", { params: { stack }, query });
const reached = async (...args) =>
  (await graph(...args)).nodes
    .filter(({ distance }) => distance > 0)
    .map(({ id }) => id)
    .sort();
const ODD = 'aws_x.odd["a\\"]-->b<i>"]';

beforeAll(async () => {
  const write = (stack, resources) => app.write(stack, stateOf(resources));
  await write("net", {
    "aws_vpc.main": { id: "vpc-0a1b2c3d" },
    "aws_subnet.a[0]": { id: "subnet-00000001", $instance: needs("aws_vpc.main") },
    [ODD]: { $instance: needs("aws_subnet.a", "aws_vpc.main") },
    "aws_s3_bucket.logs": { id: "logs" },
    "aws_iam_role.app": { id: "app" },
  });
  now = Date.UTC(2026, 2, 3);
  await write("app", {
    "aws_instance.web": { id: "i-00000001", subnet_id: "subnet-00000001", tags: { Name: "logs" }, description: "logs" },
    "aws_eip.web": { $instance: needs("aws_instance.web") },
    "aws_cloudtrail.t": { s3_bucket_name: "logs" },
    "aws_iam_role.own": { id: "app" },
    "aws_iam_role_policy.p": { role: "app" },
  });
  await write("dns", { "aws_record.r": { targets: ["i-00000001"] } });
  await app.write(
    "sealed",
    JSON.stringify({ serial: 1, lineage: "x", meta: {}, encrypted_data: "AAAA", encryption_version: "v0" }),
  );
});

it("follows a blast radius through several stacks, and names those it could not read", async () => {
  const query = { address: "aws_vpc.main", direction: "dependents" };
  const local = ["net/aws_subnet.a[0]", `net/${ODD}`];
  expect(await reached("net", query)).toEqual([
    "app/aws_eip.web",
    "app/aws_instance.web",
    "dns/aws_record.r",
    ...local,
  ]);
  expect((await graph("net", query)).notSearched).toMatchObject([{ stack: "sealed" }]);
  expect(await reached("net", { ...query, at: "2026-03-02" })).toEqual(local);
  expect(await reached("net", { ...query, depth: 1 })).toEqual(local);
  expect(await reached("net", query, localClient(app.core, { name: "n", role: "reader", stacks: ["net"] }))).toEqual(
    local,
  );
});

it("follows dependencies the other way", async () => {
  const query = { address: "aws_record.r", direction: "dependencies" };
  expect(await reached("dns", query)).toEqual(["app/aws_instance.web", "net/aws_subnet.a[0]", "net/aws_vpc.main"]);
  expect((await graph("dns", query)).edges[0]).toEqual({
    from: "dns/aws_record.r",
    to: "app/aws_instance.web",
    path: "targets[0]",
  });
});

it("does not join on a name that only happens to be the same", async () => {
  expect(await reached("net", { address: "aws_s3_bucket.logs" })).toEqual(["app/aws_cloudtrail.t"]);
  expect(await reached("net", { address: "aws_iam_role.app" })).toEqual([]);
  await expect(graph("net", { address: "aws_vpc.other" })).rejects.toThrow("is not in net");
});

it("draws without implied edges, and keeps names as text", async () => {
  const draw = async (format) =>
    (await app.client.raw("GET /stacks/{stack}/graph", { params: { stack: "net" }, query: { format } })).text();
  const [dot, mermaid] = [await draw("dot"), await draw("mermaid")];
  expect(dot).toContain(String.raw`[label="aws_x.odd[\"a\\\"]-->b<i>\"]"]`);
  expect(dot.match(/n\d -> n\d/g)).toEqual(["n2 -> n3", "n4 -> n2"]);
  expect(mermaid.match(/-->/g)).toHaveLength(2);
  expect(mermaid).not.toContain("<i>");
});

it("keeps a dependency inside its own instance of a module", async () => {
  await app.import("shop", exampleFolder());
  const address = 'module.subnet["private-a"].aws_route_table_association.this';
  const inModules = (await reached("shop", { address, direction: "dependencies", across: false })).filter((id) =>
    id.includes("module."),
  );
  expect(inModules).toEqual([
    'shop/module.subnet["private-a"].aws_route_table.this',
    'shop/module.subnet["private-a"].aws_subnet.this',
  ]);
});

it("reads a dependency on a whole module", async () => {
  const state = JSON.parse(stateOf({ "x_a.inner": {}, "x_a.outer": { $instance: needs("module.m") } }));
  state.resources[0].module = "module.m.module.n";
  await app.write("old", JSON.stringify(state));
  expect(await reached("old", { address: "x_a.outer" })).toEqual(["old/module.m.module.n.x_a.inner"]);
  expect(await reached("old", { address: "module.m" })).toEqual(["old/x_a.outer"]);
});

it("finds the edges that testing each pair does, in nested modules", async () => {
  const modules = ["", "module.a[0]", "module.a[1]", 'module.a[0].module.b["x.y"]', 'module.a[0].module.b["z"]'];
  modules.push('module.a[1].module.b["z"]', "module.ab");
  const dependencies = ["x_a.t", "module.a.x_a.t", "module.a.module.b.x_a.t", "module.ab.x_a.t"];
  const state = JSON.parse(stateOf({ "x_a.t": {}, "x_a.u": { $instance: { dependencies } } }));
  state.resources = modules.flatMap((module) => state.resources.map((r) => ({ ...r, module: module || undefined })));
  await app.write("nested", JSON.stringify(state));
  const at = (name) => modules.map((module) => (module ? `${module}.${name}` : name));
  const pairs = at("x_a.u").flatMap((u) => at("x_a.t").flatMap((t) => (isInScope(u, t) ? `${u} ${t}` : [])));
  for (const direction of ["dependencies", "dependents"]) {
    const { edges } = await graph("nested", { direction });
    expect(edges.map(({ from, to }) => `${from} ${to}`.replaceAll("nested/", "")).sort()).toEqual(pairs.sort());
  }
});

it("groups instances whose edges are too many, and keeps apart the one that is asked about", async () => {
  const instances = (name, attributes) => Array.from({ length: 500 }, (_, n) => [`${name}[${n}]`, attributes]);
  const resources = [...instances("x_a.a", {}), ...instances("x_b.b", { $instance: needs("x_a.a") })];
  await app.write("wide", stateOf(Object.fromEntries(resources)));
  await expect(graph("wide", {})).rejects.toThrow("group its instances");
  const counts = async (query) =>
    (await graph("wide", { ...query, group: true })).nodes.map(({ address, count }) => `${address} ${count}`);
  expect(await counts({})).toEqual(["x_a.a[*] 500", "x_b.b[*] 500"]);
  expect(await counts({ address: "x_a.a[7]" })).toEqual(["x_a.a[7] 1", "x_b.b[*] 500"]);
});
