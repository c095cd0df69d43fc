// `statetape/testing`
export type { Deployment, TestOptions, TestResult } from "./testing.ts";
export { pending, secret, testPolicy, unknown } from "./testing.ts";
