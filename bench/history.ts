// Generates histories of realistic states. Resources are modelled on real ones, each with ids of its own.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { exampleFiles } from "../services/demo/example-history.ts";

// biome-ignore lint/suspicious/noExplicitAny: these are a tool's own shapes, which differ for each type
type Json = any;

export interface HistoryShape {
  resources: number;
  deployments: number;
  /** The share of resources that each deployment changes. */
  churn?: number;
  seed?: number;
}

/** 1,000 deployments of 1,000 resources, 1% of which change each time. */
export const STANDARD: HistoryShape = { resources: 1000, deployments: 1000 };

const MIX: [type: string, share: number][] = [
  ["aws_subnet", 0.06],
  ["aws_route_table", 0.06],
  ["aws_route_table_association", 0.06],
  ["aws_route", 0.03],
  ["aws_security_group", 0.1],
  ["aws_vpc_security_group_ingress_rule", 0.12],
  ["aws_s3_bucket", 0.17],
  ["aws_iam_role", 0.1],
  ["aws_ssm_parameter", 0.05],
  ["aws_instance", 0.25],
];

const examples: Json[] = JSON.parse(exampleFiles()["15/state.tfstate"]!).resources;

/** Yields each deployment's state. */
export function* generateStates({ resources, deployments, churn = 0.01, seed = 1 }: HistoryShape): Generator<string> {
  let state = seed * 7919;
  const random = (below: number): number => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
  const hex = (length: number): string => Array.from({ length }, () => random(16).toString(16)).join("");
  const byType = new Map<string, Json[]>();
  const idOf = (type: string, index: number): string =>
    byType.get(type)![index % byType.get(type)!.length].instances[0].attributes.id;

  const create = (type: string, index: number): Json => {
    const name = `${type.split("_").at(-1)}_${index}`;
    const ids = new Map<string, string>();
    const example = examples.find((block) => block.mode === "managed" && block.type === type);
    const text = JSON.stringify({
      ...example,
      module: undefined,
      name,
      instances: [{ ...example.instances[0], index_key: undefined }],
    })
      .replace(/[\da-f]{17}/g, (id) => ids.get(id) ?? ids.set(id, hex(17)).get(id)!)
      .replace(/shop-(?!prod")[a-z-]+|\/shop\/db\/password/g, `shop-${name}-${hex(6)}`);
    const block = JSON.parse(text);
    const { attributes } = block.instances[0];
    block.instances[0].dependencies = type === "aws_vpc" ? [] : ["aws_vpc.vpc_0"];
    const link = (attribute: string, target: string, at = index): void => {
      attributes[attribute] = idOf(target, at);
      if (target !== "aws_vpc")
        block.instances[0].dependencies.push(`${target}.${byType.get(target)![at % byType.get(target)!.length].name}`);
    };
    if ("vpc_id" in attributes) link("vpc_id", "aws_vpc");
    if ("subnet_id" in attributes) link("subnet_id", "aws_subnet");
    if ("route_table_id" in attributes) link("route_table_id", "aws_route_table");
    if ("security_group_id" in attributes) link("security_group_id", "aws_security_group");
    if (type === "aws_subnet") attributes.cidr_block = `10.${index >> 8}.${index & 255}.0/24`;
    if (type === "aws_route_table") attributes.route = [];
    if (type === "aws_route") Object.assign(attributes, { gateway_id: "", nat_gateway_id: `nat-${hex(17)}` });
    if (type === "aws_ssm_parameter") attributes.value = hex(32);
    if (type === "aws_instance") attributes.private_ip = `10.${random(200)}.${random(256)}.${random(256)}`;
    return block;
  };

  const change = ({ type, instances: [{ attributes }] }: Json, serial: number): void => {
    const tag = (name: string, value: string): void => {
      attributes.tags = { ...attributes.tags, [name]: value };
      attributes.tags_all = { ...attributes.tags_all, [name]: value };
    };
    if (type === "aws_instance") {
      tag("AppVersion", `1.${random(20) === 0 ? random(serial) : serial + 12}.0`);
      if (random(10) === 0) Object.assign(attributes, { id: `i-${hex(17)}`, ami: `ami-${hex(17)}` });
    } else if (type === "aws_route") {
      const isPublic = random(4) === 0;
      Object.assign(attributes, {
        gateway_id: isPublic ? `igw-${hex(17)}` : "",
        nat_gateway_id: isPublic ? "" : `nat-${hex(17)}`,
      });
    } else if (type === "aws_vpc_security_group_ingress_rule") {
      const port = [22, 443, 8080][random(3)];
      Object.assign(attributes, {
        from_port: port,
        to_port: port,
        cidr_ipv4: random(4) === 0 ? "0.0.0.0/0" : `10.${random(256)}.${random(256)}.0/24`,
      });
    } else if (type === "aws_ssm_parameter")
      Object.assign(attributes, { value: hex(32), version: attributes.version + 1 });
    else if (type === "aws_route_table_association")
      Object.assign(attributes, {
        id: `rtbassoc-${hex(17)}`,
        route_table_id: idOf("aws_route_table", random(resources)),
      });
    else tag("Release", `r${serial}-${hex(7)}`);
  };

  byType.set("aws_vpc", [create("aws_vpc", 0)]);
  for (const [type, share] of MIX) {
    const count = Math.max(1, Math.round(resources * share) - Number(type === "aws_s3_bucket"));
    byType.set(
      type,
      Array.from({ length: count }, (_, index) => create(type, index)),
    );
  }
  const blocks = [...byType.values()].flat();
  const texts = blocks.map((block) => JSON.stringify(block));
  const lineage = `${hex(8)}-${hex(4)}-${hex(4)}-${hex(4)}-${hex(12)}`;
  for (let serial = 1; serial <= deployments; serial++) {
    const picked = new Set<number>();
    while (serial > 1 && picked.size < Math.min(blocks.length, Math.ceil(blocks.length * churn)))
      picked.add(random(blocks.length));
    for (const index of picked) {
      change(blocks[index], serial);
      texts[index] = JSON.stringify(blocks[index]);
    }
    yield `{"version":4,"terraform_version":"1.11.5","serial":${serial},"lineage":"${lineage}","outputs":{},"resources":[${texts.join(",")}],"check_results":null}\n`;
  }
}

/** A folder with one state file for each deployment. It is kept for later runs. */
export function historyFolder(shape: HistoryShape): string {
  const folder = join(tmpdir(), "statetape-bench", Object.values(shape).join("-"));
  if (existsSync(join(folder, ".complete"))) return folder;
  mkdirSync(folder, { recursive: true });
  let serial = 0;
  for (const state of generateStates(shape))
    writeFileSync(join(folder, `${String(++serial).padStart(5, "0")}.tfstate`), state);
  writeFileSync(join(folder, ".complete"), "");
  return folder;
}
