// Where `scripts/lab.sh` installs the real tools that tests and benchmarks use.
import { delimiter, join, resolve } from "node:path";

export const LAB = resolve(process.env.STATETAPE_LAB ?? join(import.meta.dirname, "../.lab"));
export const PLUGINS = join(LAB, "plugins");

/** An environment in which the tools are on the path and talk to nothing but loopback. */
export const toolEnv = {
  // A developer's own server, token and data folder must stay out of reach.
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("STATETAPE_"))),
  PATH: [join(LAB, "bin"), process.env.PATH].join(delimiter),
  CHECKPOINT_DISABLE: "1",
  TF_IN_AUTOMATION: "1",
  TF_CLI_CONFIG_FILE: "/dev/null",
  PULUMI_SKIP_UPDATE_CHECK: "true",
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_ENDPOINT_URL: "http://127.0.0.1:9",
  AWS_ACCESS_KEY_ID: "test",
  AWS_SECRET_ACCESS_KEY: "test",
  AWS_REGION: "us-east-1",
};
