// The catalogue. docs/built-in-policies.md lists each of these.
import type { Policy } from "../policy.ts";
import routing from "./aws/routing.ts";
import securityGroups from "./aws/security-groups.ts";

const catalogue: Policy<unknown>[] = [...routing, ...securityGroups];

export default catalogue;
