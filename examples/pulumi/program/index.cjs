// With @pulumi/azure-native, these are `new network.NetworkSecurityGroup(…)` and `new network.SecurityRule(…)`.
const pulumi = require("@pulumi/pulumi");

const config = new pulumi.Config();
const inGroup = { resourceGroupName: "web", networkSecurityGroupName: "web" };
const allow = (port, priority) => ({
  priority,
  direction: "Inbound",
  access: "Allow",
  protocol: "Tcp",
  sourceAddressPrefix: "10.0.0.0/8",
  sourcePortRange: "*",
  destinationAddressPrefix: "*",
  destinationPortRange: port,
});

const group = new pulumi.CustomResource("azure-native:network:NetworkSecurityGroup", "web", {
  ...inGroup,
  location: "westeurope",
  securityRules: [{ name: "http", ...allow("80", 100) }],
  tags: { team: config.get("team") ?? "shop" },
});

new pulumi.CustomResource(
  "azure-native:network:SecurityRule",
  "https",
  { ...inGroup, securityRuleName: "https", ...allow("443", 110) },
  { dependsOn: group },
);
