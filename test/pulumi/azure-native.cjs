// Stands in for the azure-native provider, with a JSON file for its cloud. As in Azure, writing a security group with
// a list of rules replaces all of its rules, however they were made.
const { readFileSync, writeFileSync } = require("node:fs");
const { isDeepStrictEqual } = require("node:util");
const { provider } = require("./sdk.cjs")("@pulumi/pulumi");

const GROUPS = "/subscriptions/0000/resourceGroups/web/providers/Microsoft.Network/networkSecurityGroups";
const load = () => JSON.parse(readFileSync(process.env.FAKE_AZURE, "utf8"));
const save = (cloud) => writeFileSync(process.env.FAKE_AZURE, JSON.stringify(cloud));
const groupOf = (id) => id.split("/securityRules/")[0];

function put(inputs) {
  const { resourceGroupName: _, networkSecurityGroupName, securityRuleName, ...body } = inputs;
  const cloud = load();
  const id = `${GROUPS}/${networkSecurityGroupName}`;
  const etag = `W/"${++cloud.writes}"`;
  const rule = (given) => {
    if (given.priority < 100) throw new Error("SecurityRuleInvalidPriority: a priority is from 100 to 4096");
    return { ...given, id: `${id}/securityRules/${given.name}`, etag, provisioningState: "Succeeded" };
  };
  const rules = cloud[id]?.securityRules ?? [];
  if (securityRuleName) {
    const others = rules.filter(({ name }) => name !== securityRuleName);
    cloud[id] = { ...cloud[id], etag, securityRules: [...others, rule({ ...body, name: securityRuleName })] };
  } else {
    const securityRules = body.securityRules?.map(rule) ?? rules;
    cloud[id] = { ...body, id, name: networkSecurityGroupName, etag, provisioningState: "Succeeded", securityRules };
  }
  save(cloud);
  return securityRuleName ? cloud[id].securityRules.at(-1) : cloud[id];
}

provider.main(
  {
    version: "3.0.0",
    cancel: async () => writeFileSync(`${process.env.FAKE_AZURE}.cancelled`, ""),
    async diff(_id, _urn, olds, news) {
      return { changes: !isDeepStrictEqual(olds.__inputs, news) };
    },
    async create(_urn, inputs) {
      const outs = put(inputs);
      // The write has happened, and its answer never comes.
      if (inputs.description === "hang") await new Promise((resolve) => setTimeout(resolve, 120_000));
      return { id: outs.id, outs: { ...outs, __inputs: inputs } };
    },
    update: async (_id, _urn, _olds, news) => ({ outs: { ...put(news), __inputs: news } }),
    async read(id, _urn, { __inputs }) {
      const group = load()[groupOf(id)];
      const found = id === groupOf(id) ? group : group?.securityRules.find((rule) => rule.id === id);
      return found ? { id, props: { ...found, __inputs }, inputs: __inputs } : { id: "" };
    },
    async delete(id) {
      const cloud = load();
      const group = cloud[groupOf(id)];
      if (id === groupOf(id)) delete cloud[id];
      else if (group) group.securityRules = group.securityRules.filter((rule) => rule.id !== id);
      save(cloud);
    },
  },
  process.argv.slice(2),
);
