import { cases } from "../../../test/built-in.ts";
import { pending, unknown } from "../../testing.ts";

const WORLD = { cidr_blocks: ["0.0.0.0/0"] };
const block = (from_port, to_port, more = WORLD) => ({ protocol: "tcp", from_port, to_port, ...more });
const group = (...ingress) => ({ "aws_security_group.g": { id: "sg-1", ingress } });
const rule = (more) => ({
  "aws_vpc_security_group_ingress_rule.r": {
    id: "sgr-1",
    security_group_id: "sg-1",
    ip_protocol: "tcp",
    from_port: 22,
    to_port: 22,
    cidr_ipv4: "0.0.0.0/0",
    ...more,
  },
});
const olderRule = (type) => ({ "aws_security_group_rule.r": { type, security_group_id: "sg-1", ...block(22, 22) } });
const GROUP_FAILS = { "aws_security_group.g": "fail" };

cases("aws/no-open-ssh", [
  ["the port itself", group(block(22, 22)), "fail"],
  ["a range around it", group(block(0, 1024)), "fail"],
  ["ranges beside it", group(block(0, 21), block(23, 65535)), "pass"],
  ["every protocol", group(block(0, 0, { ...WORLD, protocol: "-1" })), "fail"],
  ["TCP by its number", group(block(22, 22, { ...WORLD, protocol: "6" })), "fail"],
  ["UDP", group(block(22, 22, { ...WORLD, protocol: "udp" })), "pass"],
  ["all of IPv6", group(block(22, 22, { ipv6_cidr_blocks: ["::/0"] })), "fail"],
  ["the internet in two halves", group(block(22, 22, { cidr_blocks: ["0.0.0.0/1", "128.0.0.0/1"] })), "fail"],
  [
    "a private range and a group",
    group(block(22, 22, { cidr_blocks: ["10.0.0.0/8"], security_groups: ["sg-2"] })),
    "pass",
  ],
  ["the default group", { "aws_default_security_group.d": { id: "sg-1", ingress: [block(22, 22)] } }, "fail"],
  ["a standalone rule", { ...group(), ...rule() }, GROUP_FAILS],
  [
    "a standalone rule with no ports",
    { ...group(), ...rule({ ip_protocol: "-1", from_port: null, to_port: null }) },
    GROUP_FAILS,
  ],
  ["the older rule resource", { ...group(), ...olderRule("ingress") }, GROUP_FAILS],
  ["an egress rule", { ...group(), ...olderRule("egress") }, "pass"],
  ["a rule on a group of another stack", rule(), { "aws_vpc_security_group_ingress_rule.r": "fail" }],
  ["a deleted rule that the group still lists", [{ ...group(block(22, 22)), ...rule() }, group(block(22, 22))], "pass"],
  [
    "a narrowed rule that the group still lists",
    [
      { ...group(block(22, 22)), ...rule() },
      { ...group(block(22, 22)), ...rule({ cidr_ipv4: "10.0.0.0/8" }) },
    ],
    "pass",
  ],
  [
    "a rule that a later refresh finds again",
    [{ ...group(block(22, 22)), ...rule() }, group(block(22, 22)), group(block(22, 22), block(80, 80))],
    "fail",
  ],
  ["an unknown source on the port", group(block(22, 22, { cidr_blocks: unknown })), "unknown"],
  ["an unknown source on another port", group(block(80, 80, { cidr_blocks: unknown })), "pass"],
  [
    "a new group with a bad rule",
    { "aws_security_group.g": { id: pending("g"), ingress: unknown }, ...rule({ security_group_id: pending("g") }) },
    GROUP_FAILS,
  ],
  ["a bad rule whose group is unknown", rule({ security_group_id: unknown }), "fail"],
]);

cases(
  "aws/no-open-ssh",
  [["a forgotten rule", [{ ...group(block(22, 22)), ...rule() }, group(block(22, 22))], "fail"]],
  {
    intents: { 2: { forgets: ["aws_vpc_security_group_ingress_rule.r"] } },
  },
);

cases("aws/no-open-rdp", [
  ["its port", group(block(3389, 3389)), "fail"],
  ["SSH", group(block(22, 22)), "pass"],
]);
cases("aws/no-open-database-ports", [
  ["PostgreSQL", group(block(5000, 6000)), "fail"],
  ["HTTPS", group(block(443, 443)), "pass"],
]);
