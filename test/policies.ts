// Policies for tests, as a user would write them: files in a folder of their own.
import { join } from "node:path";
import { choosePolicies } from "../services/policies/choose.ts";
import { folderWith } from "./harness.ts";

/** The check's body starts on line 5. */
export const policySource = (name, types, body, more = "") => `import { policy } from "statetape/policy";
export default policy({
  name: ${JSON.stringify(name)}, types: ${JSON.stringify(types)}, ${more}
  check({ resource, graph, config, fail }: any) {
    ${body}
  },
});
`;

/** What the CLI would send for a file with this text. */
export async function uploaded(source) {
  return (await choosePolicies([join(folderWith({ "rule.ts": source }), "rule.ts")])).policies;
}

export const ENCRYPTED_STATE = JSON.stringify({
  serial: 9,
  lineage: "test",
  meta: {},
  encrypted_data: "AAAA",
  encryption_version: "v0",
});
