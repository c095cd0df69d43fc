// A data folder as the first release wrote it, with a throwaway key. Every later version must open it whole.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { exampleFiles } from "../services/demo/example-history.ts";
import { folderWith, ROOT, serve, statetape } from "./harness.ts";

test("format 1 opens, before and after a rebuild", async () => {
  const data = folderWith();
  cpSync(join(ROOT, "test/fixtures/format-1"), data, { recursive: true });
  const cli = (...args) => statetape(["--data", data, ...args], { cwd: data });
  const ask = async (...args) => (await cli("--json", ...args)).json();
  const files = exampleFiles();

  for (const step of [["stacks"], ["rebuild"]]) {
    expect((await cli(...step)).status).toBe(0);
    expect((await cli("verify", "--checkpoint", "checkpoint.json", "--public-key", "public-key.pem")).status).toBe(0);
    expect((await ask("stacks")).stacks).toMatchObject([
      { name: "flags", resources: 3 },
      { name: "live", deployments: 1, serial: 17 },
      { name: "opaque", opaque: true },
      { name: "shop", deployments: 5 },
    ]);
    for (const number of [1, 3, 5])
      expect((await cli("state", "shop", "--raw", "--at", `${number}`)).stdout).toBe(files[`0${number}/state.tfstate`]);
    expect((await cli("state", "live", "--raw")).stdout).toBe(files["15/state.tfstate"]);
    expect((await ask("history", "shop", "aws_instance.worker")).changes.map(({ action }) => action)).toEqual([
      "move",
      "replace",
      "update",
      "create",
    ]);
    expect((await cli("state", "shop", "--json")).stdout).not.toContain("CANARY");
    expect((await cli("drift", "history", "shop")).stdout).toContain("tags.Owner");
    expect(await ask("replay", "aws/no-open-ssh@1", "version-never-decreases", "--stack", "shop")).toMatchObject({
      findings: [{ address: "aws_security_group.app", from: 3, to: 5, waiver: { reason: "vendor access" } }],
    });
  }
  const { url } = await serve({ data });
  const env = { STATETAPE_SERVER: url, STATETAPE_TOKEN: readFileSync(join(data, "reader.token"), "utf8") };
  expect((await statetape(["stacks", "--json"], { env })).json().stacks).toMatchObject([{ name: "shop" }]);
});
