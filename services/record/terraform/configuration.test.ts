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

  it("gives no reference when a key is computed, or two things go in", () => {
    expect(changes.get('aws_instance.app["a"]').references).not.toHaveProperty("subnet_id");
    const reference = (...references) => {
      const resources = [
        { address: "a.a" },
        { address: "a.b" },
        { address: "x.x", expressions: { id: { references } } },
      ];
      return new Configuration({ configuration: { root_module: { resources } } }).reference("x.x", "id");
    };
    expect(reference("a.a[0].id", "a.a[0]", "a.a")).toEqual({ address: "a.a[0]", attribute: "id" });
    expect(reference("a.a.id", "a.a", "a.b.id", "a.b")).toBeUndefined();
    expect(reference("var.on", "a.a.id", "a.a")).toBeUndefined();
    expect(reference("local.ids.a", "local.ids")).toBeUndefined();
    expect(reference("a.a")).toBeUndefined();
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
