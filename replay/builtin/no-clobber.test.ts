import { cases } from "../../test/built-in.ts";

const group = (tags, ...names) => ({
  "azurerm_network_security_group.g": {
    id: "/g",
    name: "g",
    resource_group_name: "rg",
    tags,
    security_rule: names.map((name) => ({ name })),
  },
});
const RULE = {
  "azurerm_network_security_rule.b": {
    id: "/g/b",
    name: "b",
    network_security_group_name: "g",
    resource_group_name: "rg",
  },
};

cases("ownership/no-clobber", [
  [
    "a tag sent with a stale, empty list",
    [
      { ...group({}), ...RULE },
      { ...group({ a: "1" }), ...RULE },
    ],
    "fail",
  ],
  [
    "an update back to the inline rules",
    [
      { ...group({}, "a", "b"), ...RULE },
      { ...group({}, "a"), ...RULE },
    ],
    "fail",
  ],
  [
    "a refresh that copies the child in",
    [
      { ...group({}), ...RULE },
      { ...group({ a: "1" }, "b"), ...RULE },
    ],
    "pass",
  ],
  ["a child made after its parent's update", [group({}), { ...group({ a: "1" }), ...RULE }], "pass"],
  ["a list that only lags", [group({}), { ...group({}), ...RULE }, { ...group({}), ...RULE }], "pass"],
  ["a child deleted on purpose", [{ ...group({}, "b"), ...RULE }, group({})], "pass"],
]);

const table = (...destinations) => ({
  "aws_route_table.t": { id: "rtb-1", route: destinations.map((cidr_block) => ({ cidr_block })) },
});
const STATE = {
  ...table("10.0.0.0/8"),
  "aws_route.r": { id: "r-1", route_table_id: "rtb-1", destination_cidr_block: "0.0.0.0/0" },
};

cases("ownership/no-clobber", [["equal states, with the plan that stripped the child", [STATE, STATE], "fail"]], {
  refreshed: { 2: table("10.0.0.0/8", "0.0.0.0/0") },
});
cases("ownership/no-clobber", [["a child that the refresh had already found gone", [STATE, STATE], "pass"]], {
  refreshed: { 2: table("10.1.0.0/16") },
});
