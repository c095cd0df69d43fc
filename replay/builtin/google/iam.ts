import { type Attributes, policy, type Resource } from "../../policy.ts";
import { listOf } from "../exposure.ts";

const KINDS = ["member", "binding", "policy"];

/** The bindings of an IAM resource of any of the three kinds. */
function bindingsOf({ type, attributes }: Resource): readonly Attributes[] {
  return type.endsWith("_iam_policy") ? listOf(JSON.parse(attributes.policy_data || "{}").bindings) : [attributes];
}

const membersOf = (binding: Attributes): readonly string[] => listOf(binding.members ?? binding.member);

export default [
  policy({
    name: "google/no-public-access",
    description: "No IAM resource gives a role to allUsers or allAuthenticatedUsers",
    severity: "critical",
    types: KINDS.map((kind) => `google_*_iam_${kind}`),
    check({ resource, fail }) {
      for (const binding of bindingsOf(resource)) {
        const anyone = membersOf(binding).find((member) => member === "allUsers" || member === "allAuthenticatedUsers");
        if (anyone) fail(`${anyone} has ${binding.role}`);
      }
    },
  }),
  policy({
    name: "google/no-basic-roles",
    description: "Nobody is given Owner or Editor on a project, folder or organization",
    severity: "high",
    types: ["project", "folder", "organization"].flatMap((scope) => KINDS.map((kind) => `google_${scope}_iam_${kind}`)),
    check({ resource, fail }) {
      for (const binding of bindingsOf(resource)) {
        if (["roles/owner", "roles/editor"].includes(binding.role) && membersOf(binding).length > 0)
          fail(`it grants ${binding.role}`);
      }
    },
  }),
];
