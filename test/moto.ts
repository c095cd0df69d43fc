import { spawn } from "node:child_process";
import { once } from "node:events";
import { toolEnv } from "./lab.ts";

/** Starts the AWS emulator on a free port. The caller stops it. */
export async function startMoto() {
  const child = spawn("moto_server", ["-H", "127.0.0.1", "-p", "0"], {
    env: toolEnv,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const closed = once(child, "close");
  const url = await new Promise((resolve, reject) => {
    let log = "";
    child.stderr.on("data", (text) => {
      if (log.length < 10_000) log += text;
      const found = /Running on (http:\/\/127\.0\.0\.1:\d+)\s/.exec(log);
      if (found) resolve(found[1]);
    });
    closed.then(() => reject(new Error(`moto did not start: ${log}`)), reject);
  });
  return {
    url,
    pid: child.pid,
    env: { AWS_ENDPOINT_URL: url },
    /** Settings for the aws provider, beside `env`, that keep it on loopback. */
    provider: {
      region: "us-east-1",
      skip_metadata_api_check: true,
      skip_credentials_validation: true,
      skip_requesting_account_id: true,
      s3_use_path_style: true,
      // The emulator is not thread-safe, and now and then fails a request that overlaps another.
      max_retries: 4,
      endpoints: Object.fromEntries(
        ["ec2", "iam", "s3", "s3control", "ssm", "sts", "kms"].map((service) => [service, url]),
      ),
    },
    async stop() {
      child.kill();
      await closed;
    },
  };
}
