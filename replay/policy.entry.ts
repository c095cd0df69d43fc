// `statetape/policy`

export * from "./helpers/index.ts";
export type { Attributes, ChangeAction, Child, Context, Graph, Level, Policy, Resource, Severity } from "./policy.ts";
export { isSecret, policy } from "./policy.ts";
