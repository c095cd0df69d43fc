import { block, type Entries, each, field, fields, type Link, link, type Ownership, row, whole } from "./row.ts";

const NAMED = { identity: ["name"], resent: true };

/** A name is only unique within its resource group. */
function byName(type: string, pointer: string, entries: Entries = whole): Link {
  return link(`azurerm_${type}`, pointer, entries, {
    target: "name",
    scope: [["resource_group_name", "resource_group_name"]],
  });
}

function byId(type: string, pointer: string, entries: Entries = whole): Link {
  return link(`azurerm_${type}`, pointer, entries);
}

function azurerm(
  parents: string | string[],
  attribute: string,
  children: Link[],
  more: Partial<Ownership> = {},
): Ownership {
  return row("exclusive", "", attribute, children, {
    parents: [parents].flat().map((type) => `azurerm_${type}`),
    ...more,
  });
}

const APPS = ["linux", "windows"].flatMap((os) =>
  ["web_app", "function_app"].flatMap((app) => [`${os}_${app}`, `${os}_${app}_slot`]),
);

export const AZURERM: Ownership[] = [
  azurerm(
    "network_security_group",
    "security_rule",
    [byName("network_security_rule", "network_security_group_name")],
    NAMED,
  ),
  azurerm("route_table", "route", [byName("route", "route_table_name")], NAMED),
  azurerm("virtual_network", "subnet", [byName("subnet", "virtual_network_name")], NAMED),
  azurerm("virtual_network", "dns_servers", [
    byId("virtual_network_dns_servers", "virtual_network_id", each("dns_servers")),
  ]),
  azurerm("key_vault", "access_policy", [byId("key_vault_access_policy", "key_vault_id")], {
    identity: ["object_id", "application_id"],
  }),
  azurerm(
    "storage_account",
    "network_rules",
    [
      byId(
        "storage_account_network_rules",
        "storage_account_id",
        block(fields("default_action", "bypass", "ip_rules", "virtual_network_subnet_ids", "private_link_access")),
      ),
    ],
    { form: "value" },
  ),
  azurerm(
    "storage_account",
    "customer_managed_key",
    [
      byId(
        "storage_account_customer_managed_key",
        "storage_account_id",
        block(fields("key_vault_key_id", "user_assigned_identity_id")),
      ),
    ],
    { form: "value", kind: "ignored" },
  ),
  azurerm("ip_group", "cidrs", [byId("ip_group_cidr", "ip_group_id", field("cidr"))], { kind: "ignored" }),
  azurerm(
    "virtual_machine",
    "storage_data_disk",
    [byId("virtual_machine_data_disk_attachment", "virtual_machine_id", fields("lun", "managed_disk_id", "caching"))],
    { identity: ["lun"] },
  ),
  azurerm(
    ["linux_virtual_machine", "windows_virtual_machine"],
    "gallery_application",
    [
      byId(
        "virtual_machine_gallery_application_assignment",
        "virtual_machine_id",
        fields("version_id=gallery_application_version_id"),
      ),
    ],
    { identity: ["version_id"], kind: "ignored" },
  ),
  azurerm(
    [...APPS, "function_app_flex_consumption", "logic_app_standard"],
    "virtual_network_subnet_id",
    [byId("app_service_virtual_network_swift_connection", "app_service_id", field("subnet_id"))],
    { form: "value" },
  ),
  azurerm(
    "iothub",
    "endpoint",
    ["eventhub", "servicebus_queue", "servicebus_topic", "storage_container", "cosmosdb_account"].map((kind) =>
      byId(`iothub_endpoint_${kind}`, "iothub_id"),
    ),
    NAMED,
  ),
  azurerm("iothub", "route", [byName("iothub_route", "iothub_name")], NAMED),
  azurerm("iothub", "enrichment", [byName("iothub_enrichment", "iothub_name")], { identity: ["key"] }),
  azurerm(
    "iothub",
    "fallback_route",
    [byName("iothub_fallback_route", "iothub_name", block(fields("source", "condition", "endpoint_names", "enabled")))],
    { form: "value" },
  ),
  azurerm(
    "iothub",
    "file_upload",
    [byId("iothub_file_upload", "iothub_id", block(fields("connection_string", "container_name")))],
    { form: "value" },
  ),
];

/** Module, parent, inline property, child, and the child's pointer. */
const NATIVE_ROWS: [string, string, string, string, string][] = [
  ["network", "NetworkSecurityGroup", "securityRules", "SecurityRule", "networkSecurityGroupName"],
  ["network", "RouteTable", "routes", "Route", "routeTableName"],
  ["network", "VirtualNetwork", "subnets", "Subnet", "virtualNetworkName"],
  ["network", "VirtualNetwork", "virtualNetworkPeerings", "VirtualNetworkPeering", "virtualNetworkName"],
  ["network", "LoadBalancer", "backendAddressPools", "LoadBalancerBackendAddressPool", "loadBalancerName"],
  ["network", "LoadBalancer", "inboundNatRules", "InboundNatRule", "loadBalancerName"],
  ["network", "RouteFilter", "rules", "RouteFilterRule", "routeFilterName"],
  ["network", "ExpressRouteCircuit", "authorizations", "ExpressRouteCircuitAuthorization", "circuitName"],
  ["network", "ExpressRouteCircuit", "peerings", "ExpressRouteCircuitPeering", "circuitName"],
  ["network", "ExpressRouteGateway", "expressRouteConnections", "ExpressRouteConnection", "expressRouteGatewayName"],
  [
    "network",
    "ServiceEndpointPolicy",
    "serviceEndpointPolicyDefinitions",
    "ServiceEndpointPolicyDefinition",
    "serviceEndpointPolicyName",
  ],
  ["network", "VirtualNetworkGateway", "natRules", "VirtualNetworkGatewayNatRule", "virtualNetworkGatewayName"],
  ["network", "VpnGateway", "connections", "VpnConnection", "gatewayName"],
  ["network", "VpnGateway", "natRules", "NatRule", "gatewayName"],
  ["trafficmanager", "Profile", "endpoints", "Endpoint", "profileName"],
  ["eventhub", "Namespace", "privateEndpointConnections", "PrivateEndpointConnection", "namespaceName"],
];

function native(type: string, pointer: string, entries: Entries, ...scope: string[]): Link {
  const pairs = ["resourceGroupName", ...scope].map((name): [string, string] => [name, name]);
  return link(`azure-native:${type}`, pointer, entries, { target: "name", scope: pairs });
}

export const AZURE_NATIVE: Ownership[] = [
  ...NATIVE_ROWS.map(([module, parent, property, child, pointer]) =>
    row(
      "exclusive",
      `azure-native:${module}:${parent}`,
      property,
      [native(`${module}:${child}`, pointer, whole)],
      NAMED,
    ),
  ),
  row(
    "exclusive",
    "azure-native:network:ExpressRouteCircuitPeering",
    "connections",
    [native("network:ExpressRouteCircuitConnection", "peeringName", whole, "circuitName")],
    NAMED,
  ),
  row(
    "exclusive",
    "azure-native:keyvault:Vault",
    "properties.accessPolicies",
    [native("keyvault:AccessPolicy", "vaultName", field("policy"))],
    { identity: ["objectId", "applicationId"] },
  ),
];
