// AWS stores one rule for each source, but an inline block, and the older rule resource, can list many.
import { type Attributes, isObject, member, type Value } from "../value.ts";
import { type Entries, listOf } from "./row.ts";

const SOURCE_LISTS = ["cidr_blocks", "ipv6_cidr_blocks", "prefix_list_ids", "security_groups"];
export const RULE_IDENTITY = ["protocol", "from_port", "to_port", ...SOURCE_LISTS, "self"];

const PROTOCOLS = new Map([
  ["all", "-1"],
  ["1", "icmp"],
  ["6", "tcp"],
  ["17", "udp"],
  ["58", "icmpv6"],
]);
const HAS_PORTS = new Set<Value>(["tcp", "udp", "icmp", "icmpv6"]);

export function protocolName(protocol: Value | undefined): Value {
  if (typeof protocol !== "string" && typeof protocol !== "number") return protocol ?? null;
  const name = String(protocol).toLowerCase();
  return PROTOCOLS.get(name) ?? name;
}

/** One rule for each source of an inline block. */
export function splitRule(entry: Value): Value[] {
  if (!isObject(entry)) return [entry];
  const protocol = protocolName(entry.protocol);
  const port = (name: string): Value =>
    typeof protocol !== "string" || HAS_PORTS.has(protocol) ? (entry[name] ?? 0) : 0;
  const rule: Attributes = {
    protocol,
    from_port: port("from_port"),
    to_port: port("to_port"),
    cidr_blocks: [],
    ipv6_cidr_blocks: [],
    prefix_list_ids: [],
    security_groups: [],
    self: false,
    description: entry.description ?? "",
  };
  const rules = SOURCE_LISTS.flatMap((name) => listOf(entry[name]).map((source) => ({ ...rule, [name]: [source] })));
  return entry.self ? [...rules, { ...rule, self: entry.self }] : rules;
}

/** `aws_vpc_security_group_ingress_rule` and its egress twin. */
export const singleRule: Entries = (child) => [
  {
    protocol: child.ip_protocol ?? null,
    from_port: child.from_port ?? null,
    to_port: child.to_port ?? null,
    cidr_blocks: listOf(child.cidr_ipv4),
    ipv6_cidr_blocks: listOf(child.cidr_ipv6),
    prefix_list_ids: listOf(child.prefix_list_id),
    description: child.description ?? null,
    ...groupSource(child, "referenced_security_group_id"),
  },
];

/** `aws_security_group_rule`, which says its own direction. */
export function directedRule(direction: string): Entries {
  const other = direction === "ingress" ? "egress" : "ingress";
  return (child) =>
    child.type === other ? [] : [{ ...child, ...(!child.self && groupSource(child, "source_security_group_id")) }];
}

/** A parent lists a reference to itself as `self`. */
function groupSource(child: Attributes, name: string): Attributes {
  const group = member(child, name);
  const self = typeof group === "string" && group === child.security_group_id;
  return { self, security_groups: self ? [] : listOf(group) };
}
