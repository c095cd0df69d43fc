import { type Attributes, policy } from "../../policy.ts";
import { listOf } from "../exposure.ts";

export default [
  policy({
    name: "azure/no-public-container",
    description: "No storage container allows anonymous reads, unless its account forbids them",
    severity: "critical",
    types: ["azurerm_storage_container"],
    check({ resource: { attributes }, graph, fail }) {
      const access = attributes.container_access_type;
      if (!access || access === "private") return;
      const [account] = attributes.storage_account_name
        ? graph.where("azurerm_storage_account", "name", attributes.storage_account_name)
        : graph.where("azurerm_storage_account", "id", attributes.storage_account_id);
      if (account?.attributes.allow_nested_items_to_be_public !== false) fail(`anyone has ${access} access`, [account]);
    },
  }),
  policy({
    name: "azure/encrypted-storage-traffic",
    description: "A storage account takes only HTTPS, with TLS 1.2 or newer",
    types: ["azurerm_storage_account"],
    check({ resource: { attributes }, fail }) {
      if ((attributes.https_traffic_only_enabled ?? attributes.enable_https_traffic_only) === false)
        fail("it takes plain HTTP");
      if (["TLS1_0", "TLS1_1"].includes(attributes.min_tls_version)) fail(`it takes ${attributes.min_tls_version}`);
    },
  }),
  policy({
    name: "azure/no-wildcard-role",
    description: "No custom role allows every action",
    severity: "high",
    types: ["azurerm_role_definition"],
    check({ resource, fail }) {
      const allowsAll = ({ actions, data_actions }: Attributes): boolean =>
        [...listOf(actions), ...listOf(data_actions)].includes("*");
      if (listOf<Attributes>(resource.attributes.permissions).some(allowsAll)) fail("it allows every action");
    },
  }),
];
