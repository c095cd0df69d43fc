// `statetape/policy`
export type { Attributes, ChangeAction, Child, Context, Graph, Level, Policy, Resource, Severity } from "./policy.ts";
export { policy } from "./policy.ts";
