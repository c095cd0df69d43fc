// The catalogue. docs/built-in-policies.md lists each of these.
import type { Policy } from "../policy.ts";
import awsCompute from "./aws/compute.ts";
import awsIam from "./aws/iam.ts";
import awsRouting from "./aws/routing.ts";
import awsSecurityGroups from "./aws/security-groups.ts";
import awsStorage from "./aws/storage.ts";
import azureAccess from "./azure/access.ts";
import azureNetwork from "./azure/network.ts";
import conventions from "./general/conventions.ts";
import history from "./general/history.ts";
import googleIam from "./google/iam.ts";
import googleNetwork from "./google/network.ts";
import noClobber from "./no-clobber.ts";

const catalogue: Policy<unknown>[] = [
  ...awsRouting,
  ...awsSecurityGroups,
  ...awsStorage,
  ...awsIam,
  ...awsCompute,
  ...azureNetwork,
  ...azureAccess,
  ...googleNetwork,
  ...googleIam,
  ...conventions,
  ...history,
  noClobber,
];

export default catalogue;
