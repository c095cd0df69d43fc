import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { exampleFolder } from "../../../test/harness.ts";
import { readPlan } from "../files.ts";
import { Snapshot } from "../snapshot.ts";
import { Configuration } from "./configuration.ts";

const first = join(exampleFolder(), "01");
const changes = new Map(
  readPlan(readFileSync(join(first, "plan.json"))).changes.map((change) => [change.address, change]),
);

describe("a plan's configuration", () => {
  it("leads through outputs and variables to the right module instance", () => {
    expect(changes.get("aws_instance.worker").references.subnet_id).toEqual({
      address: 'module.subnet["private-a"].aws_subnet.this',
      attribute: "id",
    });
    expect(changes.get('module.subnet["public-b"].aws_subnet.this').references.vpc_id).toEqual({
      address: "aws_vpc.main",
      attribute: "id",
    });
  });

  it("gives a reference only when one thing can make the argument unknown", () => {
    expect(changes.get('aws_instance.app["a"]').references).not.toHaveProperty("subnet_id");
    const source = (...references) => {
      const resources = [
        { address: "a.a" },
        { address: "a.b" },
        { address: "x.x", expressions: { id: { references } } },
      ];
      return new Configuration({ configuration: { root_module: { resources } } }).source("x.x", "id");
    };
    expect(source("a.a[0].id", "a.a[0]", "a.a")).toEqual({ address: "a.a[0]", attribute: "id" });
    expect(source("var.on", "a.a.id", "a.a")).toEqual({ address: "a.a", attribute: "id" });
    expect(source("a.a.id", "a.a", "a.b.id", "a.b")).toBeUndefined();
    expect(source("a.a.id", "a.a", "local.ids.a", "local.ids")).toBeUndefined();
    expect(source("each.value", "a.a")).toBeUndefined();
  });

  it("resolves a computed key only when one instance is new", () => {
    const plan = JSON.parse(readFileSync(join(first, "../11/plan.json"), "utf8"));
    const bucket = () =>
      readPlan(Buffer.from(JSON.stringify(plan))).changes.find(
        ({ address }) => address === 'aws_s3_bucket_versioning.this["logs"]',
      ).references.bucket;
    expect(bucket()).toBeUndefined();
    plan.resource_changes = plan.resource_changes.filter(({ index }) => index !== "exports");
    expect(bucket()).toEqual({ address: 'aws_s3_bucket.this["logs"]', attribute: "id" });
  });

  it("says what a resource declares", () => {
    expect(changes.get("aws_security_group.db").declared).toContain("ingress");
    expect(changes.get("aws_security_group.app").declared).not.toContain("ingress");
  });

  it("gives new resources the dependencies that the state then has", () => {
    const managed = Snapshot.parse(readFileSync(join(first, "state.tfstate")))
      .snapshot.resources()
      .filter(({ mode }) => mode === "managed");
    const byAddress = (read) =>
      Object.fromEntries(managed.map((resource) => [resource.address, read(resource).dependencies.toSorted()]));
    expect(byAddress(({ address }) => changes.get(address).after)).toEqual(byAddress((resource) => resource));
  });
});
