// A standalone rule is lost when its group is updated from a state that was not refreshed.
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, ROOT, statetape } from "../../../test/harness.ts";
import { pulumiProject } from "../../../test/pulumi/project.ts";
import { describeWith } from "../../../test/tools.ts";

const GROUP = "urn:pulumi:dev::web::azure-native:network:NetworkSecurityGroup::web";
const RULE = "urn:pulumi:dev::web::azure-native:network:SecurityRule::https";
const POLICY = "ownership/no-clobber";

test("the documented example: the gate warns, drift blames the update, and replay finds it", async () => {
  const options = { cwd: join(ROOT, "examples/pulumi/recorded"), env: { STATETAPE_DATA: folderWith() } };
  const run = (line) => statetape(line.split(" "), options);
  await run("import web 1-create");

  const gate = (await run(`check 2-tag/preview.jsonl ${POLICY} --stack web --json`)).json();
  expect(gate.changes).toEqual({ create: 0, update: 1, delete: 0, replace: 0 });
  expect(gate.findings).toMatchObject([{ policy: POLICY, address: GROUP, verdict: "fail" }]);
  expect(gate.findings[0].message).toContain("https");

  await run("import web 2-tag");
  const drift = await run("drift record web 3-refresh/refresh.jsonl");
  expect(drift.status).toBe(2);
  expect(drift.stdout).toContain(`${RULE}: deleted`);
  expect(drift.stdout).toMatch(new RegExp(`lost after deployment 2 .* updated its parent ${GROUP}`));

  const { findings } = (await run(`replay ${POLICY} --stack web --json`)).json();
  expect(findings.at(-1)).toMatchObject({ policy: POLICY, address: GROUP, verdict: "fail", to: 2 });
}, 120_000);

describeWith(["pulumi"], "with the real Pulumi", () => {
  test("a check finds the lost rule and saves nothing, and the next recorded update brings it back", async () => {
    const project = await pulumiProject();
    const settings = { stacks: { web: { drift: { tool: "pulumi", dir: project.cwd, pulumiStack: "dev" } } } };
    const env = { STATETAPE_CONFIG: join(folderWith({ "statetape.yaml": settings }), "statetape.yaml") };
    const up = (...flags) => project.statetape(["run", "web", "--", "pulumi", "up", "--yes", ...flags]);
    const check = async () => (await project.statetape(["drift", "check", "web"], { env })).json();

    await up();
    // The group now has a rule that its state lacks, which its standalone child explains.
    expect(await check()).toMatchObject({ status: "clean", findings: [] });

    await project.pulumi("config", "set", "team", "payments");
    await up("--refresh=false");
    expect(project.rules()).toEqual(["http"]);
    const stored = await project.pulumi("stack", "export");
    expect(await check()).toMatchObject({ status: "drifted", findings: [{ address: RULE }] });
    expect(await project.pulumi("stack", "export")).toBe(stored);

    await up();
    expect(project.rules()).toEqual(["http", "https"]);
    expect((await check()).status).toBe("clean");

    const elsewhere = await project.statetape(["drift", "check", "web"], {
      env: { ...env, PULUMI_BACKEND_URL: `file://${folderWith()}` },
    });
    expect(elsewhere.json().status).toBe("unknown");
  }, 300_000);
});
