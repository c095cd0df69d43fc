import { expect, it } from "vitest";
import { builtIn, cases } from "../../../test/built-in.ts";
import { testPolicy } from "../../testing.ts";

const rule = (more) => ({
  name: "in",
  priority: 200,
  direction: "Inbound",
  access: "Allow",
  protocol: "Tcp",
  source_address_prefix: "*",
  destination_address_prefix: "*",
  destination_port_range: "22",
  ...more,
});
const group = (...security_rule) => ({
  "azurerm_network_security_group.g": { name: "g", resource_group_name: "rg", security_rule },
});
const standalone = (resource_group_name) => ({
  "azurerm_network_security_rule.r": rule({ network_security_group_name: "g", resource_group_name }),
});

cases("azure/no-open-ssh", [
  ["any source", group(rule()), "fail"],
  [
    "the Internet tag, in lists of ports",
    group(
      rule({ source_address_prefix: "Internet", destination_port_range: "", destination_port_ranges: ["80", "20-30"] }),
    ),
    "fail",
  ],
  [
    "every port and protocol",
    group(
      rule({
        protocol: "*",
        destination_port_range: "*",
        source_address_prefix: "",
        source_address_prefixes: ["0.0.0.0/0"],
      }),
    ),
    "fail",
  ],
  ["a private source", group(rule({ source_address_prefix: "VirtualNetwork" })), "pass"],
  ["outbound", group(rule({ direction: "Outbound" })), "pass"],
  ["an earlier denial", group(rule(), rule({ name: "no", access: "Deny", priority: 100 })), "pass"],
  ...[
    ["::/0", "fail"],
    ["0.0.0.0/1", "fail"],
    ["0.0.0.0/0", "pass"],
  ].map(([source_address_prefix, verdict]) => [
    `an earlier denial of ${source_address_prefix}`,
    group(rule(), rule({ name: "no", access: "Deny", priority: 100, source_address_prefix })),
    verdict,
  ]),
  ["a later denial", group(rule(), rule({ name: "no", access: "Deny", priority: 300 })), "fail"],
  [
    "a denial for one host",
    group(rule(), rule({ name: "no", access: "Deny", priority: 100, destination_address_prefix: "10.0.0.4" })),
    "fail",
  ],
  ["a standalone rule", { ...group(), ...standalone("rg") }, { "azurerm_network_security_group.g": "fail" }],
  [
    "a rule of a namesake elsewhere",
    { ...group(), ...standalone("other") },
    { "azurerm_network_security_rule.r": "fail" },
  ],
]);

it("azure/no-open-ssh: azure-native's spelling", () => {
  const securityRules = [
    {
      name: "in",
      direction: "Inbound",
      access: "Allow",
      protocol: "Tcp",
      sourceAddressPrefix: "*",
      destinationPortRange: "22",
    },
  ];
  const type = "azure-native:network:NetworkSecurityGroup";
  const resource = {
    address: "urn:g",
    type,
    mode: "managed",
    provider: "azure-native",
    dependencies: [],
    attributes: { name: "g", securityRules },
  };
  expect(testPolicy(builtIn("azure/no-open-ssh"), [[resource]]).failing()).toEqual(["urn:g"]);
});

cases("azure/no-open-rdp", [
  ["its port", group(rule({ destination_port_range: "3389" })), "fail"],
  ["SSH", group(rule()), "pass"],
]);

const firewall = (start_ip_address, end_ip_address) => ({
  "azurerm_mssql_firewall_rule.r": { start_ip_address, end_ip_address },
});
cases("azure/no-open-database-firewall", [
  ["everyone", firewall("0.0.0.0", "255.255.255.255"), "fail"],
  ["all of Azure", firewall("0.0.0.0", "0.0.0.0"), "fail"],
  ["an office", firewall("203.0.113.0", "203.0.113.255"), "pass"],
  ["Redis", { "azurerm_redis_firewall_rule.r": { start_ip: "1.0.0.0", end_ip: "254.0.0.0" } }, "fail"],
]);

const container = (container_access_type, allow_nested_items_to_be_public) => ({
  "azurerm_storage_account.a": { id: "/a", name: "a", allow_nested_items_to_be_public },
  "azurerm_storage_container.c": { storage_account_id: "/a", container_access_type },
});
cases("azure/no-public-container", [
  ["anonymous blobs", container("blob", true), "fail"],
  ["an account that forbids them", container("blob", false), "pass"],
  ["private", container("private", true), "pass"],
]);

const account = (attributes) => ({ "azurerm_storage_account.a": attributes });
cases("azure/encrypted-storage-traffic", [
  ["HTTP", account({ https_traffic_only_enabled: false }), "fail"],
  ["HTTP, in version 3 of the provider", account({ enable_https_traffic_only: false }), "fail"],
  ["old TLS", account({ https_traffic_only_enabled: true, min_tls_version: "TLS1_0" }), "fail"],
  ["new TLS", account({ https_traffic_only_enabled: true, min_tls_version: "TLS1_2" }), "pass"],
]);

const role = (...actions) => ({ "azurerm_role_definition.r": { permissions: [{ actions, data_actions: null }] } });
cases("azure/no-wildcard-role", [
  ["everything", role("*"), "fail"],
  ["reading", role("*/read"), "pass"],
]);
