import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { CLI } from "../../../test/harness.ts";
import { toolEnv } from "../../../test/lab.ts";
import { pulumiProject } from "../../../test/pulumi/project.ts";
import { describeWith } from "../../../test/tools.ts";

const nameOf = (address) => address.split("::").at(-1);

async function recorded(project) {
  const { events } = (await project.statetape(["log", "web"])).json();
  const stepsOf = (number, type) =>
    events
      .filter(
        (event) =>
          event.deployment === number && event.type === `resource.${type}` && event.address.includes("::azure-native"),
      )
      .map(({ address, data }) => [nameOf(address), data.action, data.outcome].filter(Boolean).join(" "));
  const outcomes = events.filter(({ type }) => type === "deployment.finished").map(({ data }) => data.outcome);
  return { stepsOf, outcomes, text: JSON.stringify(events) };
}

describeWith(["pulumi"], "recording the real Pulumi", () => {
  test("an update records its steps and state, and refreshes first", async () => {
    const project = await pulumiProject();
    const run = (args, options) => project.statetape(["run", "web", "--", "pulumi", ...args], options);
    const up = await run(["up", "--yes"]);
    expect(up.json(), up.stderr).toMatchObject({ deployment: 1, outcome: "succeeded" });
    expect(up.stderr).toContain("3 created");

    await project.pulumi("config", "set", "--secret", "team", "CANARY-team-6b1e07");
    project.edit('config.get("team")', 'config.getSecret("team")');
    expect((await run(["up"], { input: "no\n" })).status).toBe(1);
    expect((await run(["up"], { input: "yes\n" })).status).toBe(0);
    expect((await run(["destroy", "-yf"])).status).toBe(0);

    const { stepsOf, outcomes, text } = await recorded(project);
    expect(outcomes).toEqual(["succeeded", "blocked", "succeeded", "succeeded"]);
    expect(stepsOf(1, "registered")).toEqual(["web create", "https create"]);
    expect(stepsOf(1, "applied")).toEqual(["web create succeeded", "https create succeeded"]);
    expect(stepsOf(2, "applied")).toEqual([]);
    expect(stepsOf(3, "diffed")).toEqual(["web update"]);
    expect(stepsOf(3, "refreshed")).toEqual(expect.arrayContaining(["web update succeeded", "https succeeded"]));
    expect(stepsOf(4, "applied")).toContain("web delete succeeded");

    const blame = await project.statetape([
      "blame",
      "web",
      "urn:pulumi:dev::web::azure-native:network:NetworkSecurityGroup::web",
      "--at",
      "3",
    ]);
    expect(blame.json().attributes.find(({ path }) => path.startsWith("tags"))).toMatchObject({ deployment: 3 });
    expect(text + blame.stdout).not.toContain("CANARY");
    expect((await project.statetape(["import", "past", project.backend])).json().deployments).toBe(3);
    expect((await project.statetape(["import", "web", project.backend])).json().deployments).toBe(0);
  }, 300_000);

  test("a failed step and an interrupted one are recorded as such", async () => {
    const project = await pulumiProject();
    const args = ["run", "web", "--", "pulumi", "up", "--yes"];
    project.edit('allow("443", 110)', 'allow("443", 1)');
    expect((await project.statetape(args)).status).toBe(255);

    project.edit('allow("443", 1)', 'allow("443", 110), description: "hang"');
    rmSync(`${project.env.FAKE_AZURE}.cancelled`, { force: true });
    const child = spawn(process.execPath, [CLI, ...args], {
      stdio: "ignore",
      cwd: project.cwd,
      env: { ...toolEnv, ...project.env },
    });
    const closed = once(child, "close");
    const patiently = { timeout: 120_000, interval: 250 };
    await vi.waitFor(() => expect(project.rules()).toContain("https"), patiently);
    // At the first interrupt Pulumi waits for the step, and at the second it gives up.
    child.kill("SIGINT");
    await vi.waitFor(() => expect(existsSync(`${project.env.FAKE_AZURE}.cancelled`)).toBe(true), patiently);
    child.kill("SIGINT");
    await closed;

    const { stepsOf, outcomes } = await recorded(project);
    expect(outcomes).toEqual(["failed", "interrupted"]);
    expect(stepsOf(1, "applied")).toEqual(["web create succeeded", "https create failed"]);
    expect(stepsOf(2, "applied")).toEqual(["https create started"]);
    const { resources } = (await project.statetape(["state", "web"])).json();
    expect(resources.find(({ address }) => nameOf(address) === "https").deposed).toBe("may-exist");
  }, 300_000);
});
