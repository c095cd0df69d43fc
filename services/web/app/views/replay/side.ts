import { parseJson } from "../../../../../model/json.ts";
import { about, Problem } from "../../../../../model/problem.ts";
import type { PolicyChoice } from "../../../../policies/schemas.ts";
import { client } from "../../api.ts";
import type { Query } from "../../location.ts";

/** The names under which the URL holds the version that is replayed, and the one that it is compared with. */
export const NEW = { policy: "policy", config: "config", source: "source" };
export const OLD = { policy: "against", config: "againstConfig", source: "againstSource" };
export type Side = typeof NEW;

export const STARTER = `import { policy } from "statetape/policy";

export default policy({
  name: "instances-have-an-owner",
  types: ["aws_instance"],
  check({ resource, fail }) {
    if (!resource.attributes.tags?.Owner) fail("it has no Owner tag");
  },
});`;

/** The policy that the URL gives for a side, as the API takes it. */
export async function choiceOf(side: Side, query: Query, signal: AbortSignal): Promise<PolicyChoice | undefined> {
  const [name, settings, source] = [query[side.policy], query[side.config], query[side.source]];
  const config = settings ? about("the settings", () => parseJson(settings)) : undefined;
  if (config !== undefined && config?.constructor !== Object)
    throw new Problem("invalid", "the settings must be a JSON object");
  const rest = { config: config as PolicyChoice["config"] };
  if (source) return { ...(await client.call("POST /policies/bundle", { body: { source }, signal })), ...rest };
  return name ? { name, ...rest } : undefined;
}
