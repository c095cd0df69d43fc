// Uses the package that is installed in the current folder: the service, the UI, the demo, a policy and a program.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync } from "node:fs";

const BIN = "node_modules/.bin/statetape";
const EXAMPLES = "node_modules/statetape/examples";

const server = spawn(BIN, ["serve", "--demo", "--port", "0", "--json"], { stdio: ["ignore", "pipe", "inherit"] });
process.on("exit", () => server.kill());
server.on("exit", (status) => assert.equal(status, 0));
const { url, token } = JSON.parse((await once(server.stdout, "data"))[0]);

function statetape(status, ...args) {
  const result = spawnSync(BIN, ["--json", ...args], {
    env: { ...process.env, STATETAPE_SERVER: url, STATETAPE_TOKEN: token },
  });
  assert.equal(result.status, status, `${args.join(" ")}: ${result.stderr}`);
  return JSON.parse(result.stdout);
}

const [, script] = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(url)).text());
assert.match((await fetch(new URL(script, url))).headers.get("content-type"), /javascript/);

assert.equal(statetape(0, "deployments", "demo-shop").deployments.length, 15);
assert.equal(statetape(2, "drift", "check", "demo-live").status, "drifted");
assert.equal(statetape(2, "replay", "aws/no-open-ssh").findings[0].address, "aws_security_group.app");

copyFileSync(`${EXAMPLES}/policies/version-never-decreases.ts`, "policy.ts");
assert.equal(statetape(2, "replay", "policy.ts").findings[0].from, 10);
copyFileSync(`${EXAMPLES}/engine/flags.ts`, "program.ts");
assert.equal(statetape(0, "up", "mine", "program.ts", "--yes").changes.create, 3);
server.kill();
