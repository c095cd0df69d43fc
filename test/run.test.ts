import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { versionedBucket } from "./buckets.ts";
import { folderWith, run, serve, statetape } from "./harness.ts";
import { startMoto } from "./moto.ts";
import { eventually, PROGRAM, project, servedProject } from "./runs.ts";
import { describeWith } from "./tools.ts";

const APPLY = ["apply", "-auto-approve"];
const CREATED = ["terraform_data.first create succeeded", "terraform_data.slow create succeeded"];

let server;
beforeAll(async () => {
  server = await serve();
});

for (const tool of ["tofu", "terraform"]) {
  describeWith([tool], `run -- ${tool}`, () => {
    test("records an apply, a failure and a destroy, with their steps and states", async () => {
      const it = project(server, tool);
      const first = await it.run(["apply"], { input: "yes\n" });
      expect(first.status).toBe(0);
      expect(first.stdout).toMatch(/2 to add.*Enter a value.*first: Creation complete.*Apply complete!.*size = 1/s);
      expect(await it.applied(1)).toEqual(CREATED);
      expect(await it.raw()).toBe(readFileSync(join(it.cwd, "terraform.tfstate"), "utf8"));

      const failed = await it.run([...APPLY, "-var", "size=2", "--var=fail=true"]);
      expect(failed).toMatchObject({ status: 1, stderr: expect.stringContaining("exit status 3") });
      expect(await it.applied(2)).toEqual([
        "terraform_data.slow delete succeeded",
        "terraform_data.first update succeeded",
        "terraform_data.slow create failed",
      ]);
      expect(await it.raw()).toContain("tainted");

      expect((await it.run(["destroy", "-auto-approve"])).status).toBe(0);
      expect(await it.summary()).toEqual(["run succeeded", "run failed", "run succeeded"]);
      expect((await it.deployments())[2]).toMatchObject({ resources: 0, claims: { operation: "destroy" } });
      expect((await it.events("deployment.approved")).map(({ data }) => data.method)).toEqual([
        "asked",
        "automatic",
        "automatic",
      ]);
      expect(await it.events("resource.refreshed")).toHaveLength(4);
      expect(JSON.stringify(await it.events())).not.toContain("CANARY");
      expect(it.leftovers()).toEqual([]);
    });

    test("a plan is no deployment, and a saved plan is applied once", async () => {
      const it = project(server, tool);
      expect((await it.run(["plan", "-detailed-exitcode", "-out", "saved", "-var", "size=5"])).status).toBe(2);
      expect(await it.summary()).toEqual([]);
      expect(await it.events("plan.recorded")).toMatchObject([{ data: { create: 2 } }]);

      expect((await it.run(["apply", "saved"])).status).toBe(0);
      expect((await it.bare(...APPLY, "-var=size=6")).status).toBe(0);
      const stale = await it.run(["apply", "saved"]);
      expect(stale).toMatchObject({ status: 1, stderr: expect.stringMatching(/stale|lineage/) });
      // The apply that was not recorded is found, and the stale run is not blamed for it.
      expect(await it.summary()).toEqual(["run succeeded", "import recorded", "run failed"]);
      expect((await it.deployments())[2].changes).toEqual({});
      expect(existsSync(join(it.cwd, "saved"))).toBe(true);
    });

    test("gives ephemeral variables to both halves of an apply, from TF_CLI_ARGS too", async () => {
      const files = { "infra/main.tf": `${PROGRAM}\nvariable "token" { ephemeral = true }` };
      const it = project(server, tool, { files });
      const env = { TF_CLI_ARGS_apply: "-auto-approve -var 'token=a b'", TF_CLI_ARGS_plan: "-destroy" };
      const { status, stdout } = await it.run(["-chdir=infra", "apply", "-json"], { env });
      expect(status).toBe(0);
      expect(
        stdout
          .trim()
          .split("\n")
          .filter((line) => JSON.parse(line).type === "planned_change"),
      ).toHaveLength(2);
      expect(await it.deployments()).toMatchObject([{ resources: 2 }]);
    });

    test.each([true, false])("is one deployment with statetape as the backend (locks: %s)", async (locks) => {
      const it = await servedProject(server, tool, { locks });
      expect((await it.run(APPLY)).status).toBe(0);
      expect((await it.bare(...APPLY, "-var=size=2")).status).toBe(0);
      // A move and an output are applied without a step being shown.
      const moved = `${PROGRAM.replaceAll("first", "renamed")}\nmoved {\nfrom = terraform_data.first\nto = terraform_data.renamed\n}`;
      writeFileSync(join(it.cwd, "main.tf"), moved);
      expect((await it.run([...APPLY, "-var=size=2"])).status).toBe(0);

      expect(await it.summary()).toEqual(["run succeeded", "backend recorded", "run succeeded"]);
      expect(await it.applied(1)).toEqual(CREATED);
      expect(await it.deployments()).toMatchObject([{ changes: { create: 2 } }, {}, { changes: { move: 1 } }]);
    });

    test("Ctrl-C reaches the tool once, so it saves its state and frees its lock", async () => {
      const it = await servedProject(server, tool);
      const { child, ended } = await it.startHeld();
      await eventually(() => it.applied(1)).toEqual([CREATED[0]]);
      process.kill(-child.pid, "SIGINT");
      const { status, stdout } = await ended;
      it.release();
      expect(status).toBe(1);
      expect(stdout).not.toContain("Two interrupts");
      expect(await it.summary()).toEqual(["run interrupted"]);
      expect(await it.raw()).toContain('"first"');
      expect((await it.client.call("GET /stacks/{stack}", { params: { stack: it.stack } })).lock).toBeUndefined();
      expect(it.leftovers()).toEqual([]);
    });
  });
}

describeWith(["tofu", "git"], "run", () => {
  test("applies nothing that is not approved", async () => {
    const it = project(server, "tofu");
    for (const input of ["y\n", ""]) expect((await it.run(["apply"], { input })).status).toBe(1);
    expect((await it.run(["apply", "-input=false"], { input: "yes\n" })).stderr).toContain("add -auto-approve");
    const { child, output, ended } = it.start(["apply"]);
    await eventually(() => output.stdout).toContain("Enter a value");
    child.kill("SIGTERM");
    expect((await ended).status).toBe(143);

    expect(await it.summary()).toEqual(["run blocked", "run blocked", "run failed", "run interrupted"]);
    expect(await it.events("deployment.declined")).toHaveLength(2);
    expect(existsSync(join(it.cwd, "terraform.tfstate"))).toBe(false);
    expect(it.leftovers()).toEqual([]);
  });

  test("the gate stops an apply, and writes its result for a pull request", async () => {
    const small = `import { policy } from "statetape/policy";
      export default policy({ name: "small", severity: "high", types: ["terraform_data"], check({ resource, fail }) {
        if (resource.attributes.input?.size > 3) fail("it is too large");
      } });`;
    const own = await serve();
    const it = project(own, "tofu", { files: { "main.tf": PROGRAM, "small.ts": small } });
    const flags = ["--policy", "small.ts", "--markdown", "gate.md"];
    expect(await it.run(["plan", "-var=size=4"], { flags })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("too large"),
    });
    expect(readFileSync(join(it.cwd, "gate.md"), "utf8")).toMatch(/Blocked.*too large/s);
    expect((await it.run(APPLY, { flags: ["--policy", "misspelt.ts"] })).status).toBe(1);

    expect((await statetape(["policy", "publish", "small.ts"], { cwd: it.cwd, env: it.env })).status).toBe(0);
    expect((await it.run([...APPLY, "-var=size=4"])).status).toBe(2);
    expect(existsSync(join(it.cwd, "terraform.tfstate"))).toBe(false);
    expect((await it.run(APPLY)).status).toBe(0);
    expect(await it.summary()).toEqual(["run failed", "run blocked", "run succeeded"]);
    expect((await it.events("policy.checked"))[0].data).toMatchObject({
      status: "blocked",
      findings: [{ policy: "small", address: "terraform_data.first", blocks: true }],
    });
    expect(it.leftovers()).toEqual([]);
  });

  test("does not ask about a plan without changes, and records one that fails", async () => {
    const it = project(server, "tofu");
    await it.run(APPLY);
    expect((await it.run(["apply"])).status).toBe(0);
    writeFileSync(join(it.cwd, "broken.tf"), 'output "x" { value = var.missing }');
    expect((await it.run(APPLY)).status).toBe(1);
    expect(await it.summary()).toEqual(["run succeeded", "run succeeded", "run failed"]);
    expect((await it.events("deployment.finished"))[2].data.errors).toEqual(["Reference to undeclared input variable"]);
  });

  test("notes who, the commit, the branch and the job, and prints one document with --json", async () => {
    const it = project(server, "tofu");
    const git = (...args) =>
      run("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args], { cwd: it.cwd });
    for (const args of [
      ["init", "-b", "trunk"],
      ["add", "."],
      ["commit", "-m", "x"],
    ])
      await git(...args);
    const ci = { GITHUB_RUN_ID: "7", GITHUB_REPOSITORY: "acme/infra", GITHUB_SERVER_URL: "https://example.com" };
    const unset = { GITHUB_HEAD_REF: "", GITHUB_REF_NAME: "", GITHUB_RUN_ATTEMPT: "1" };
    const env = { ...ci, ...unset, GITHUB_TRIGGERING_ACTOR: "deployer" };
    const { stdout } = await it.run(APPLY, { env, flags: ["--json", "--claim", "ticket=OPS-1"] });
    expect(JSON.parse(stdout)).toMatchObject({ deployment: 1, outcome: "succeeded", status: 0 });
    expect((await it.deployments())[0].claims).toEqual({
      who: "deployer",
      commit: (await git("rev-parse", "HEAD")).stdout.trim(),
      branch: "trunk",
      job: "https://example.com/acme/infra/actions/runs/7",
      operation: "apply",
      tool: expect.stringMatching(/^tofu 1\.\d+/),
      ticket: "OPS-1",
    });
  });

  test("an apply that slips in during approval stays someone else's", async () => {
    const it = await servedProject(server, "tofu");
    const { child, output, ended } = it.start(["apply"]);
    await eventually(() => output.stdout).toContain("Enter a value");
    expect((await it.bare(...APPLY)).status).toBe(0);
    child.stdin.end("yes\n");
    expect((await ended).status).toBe(1);
    expect(await it.deployments()).toMatchObject([
      { source: "run", outcome: "failed", changes: {} },
      { source: "backend", changes: { create: 2 } },
    ]);
  });

  test("never replaces the state of a stack that statetape serves with another backend's", async () => {
    const served = await servedProject(server, "tofu");
    await served.run(APPLY);
    const stray = project(server, "tofu", { stack: served.stack });
    expect(await stray.run(APPLY)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("keeps its state elsewhere"),
    });
    expect(existsSync(join(stray.cwd, "terraform.tfstate"))).toBe(false);
  });

  test("goes on when the server is lost, and sends its sealed spool later", async () => {
    const lost = await serve();
    const it = project(lost, "tofu");
    const { ended } = await it.startHeld();
    await lost.stop("SIGKILL");
    it.release();
    expect(await ended).toMatchObject({ status: 0, stderr: expect.stringContaining("statetape flush") });

    const [name, ...others] = it.leftovers();
    expect(others).toEqual([]);
    expect(statSync(join(it.spool, name)).mode & 0o077).toBe(0);
    for (const file of readdirSync(join(it.spool, name)).map((each) => join(it.spool, name, each))) {
      expect(statSync(file).mode & 0o077).toBe(0);
      expect(readFileSync(file, "latin1")).not.toMatch(/CANARY|terraform_data/);
    }
    expect((await statetape(["flush"], { env: it.env })).status).toBe(1);
    expect(await it.run([...APPLY, "-var=size=2"])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("nothing was applied"),
    });

    await serve({ data: lost.data, args: ["--port", new URL(lost.url).port] });
    expect((await it.run([...APPLY, "-var=size=2"])).status).toBe(0);
    expect(await it.summary()).toEqual(["run succeeded", "run succeeded"]);
    expect(await it.applied(1)).toEqual(CREATED);
    expect(it.leftovers()).toEqual([]);
  });

  test("a run that is killed is ended, and its plan removed, by the next command", async () => {
    const it = project(server, "tofu");
    const { child, output, ended } = it.start(["apply"]);
    await eventually(() => output.stdout).toContain("Enter a value");
    expect((await statetape(["flush", "--json"], { env: it.env })).json()).toEqual({ sent: [], unsent: [] });
    child.kill("SIGKILL");
    await ended;
    expect((await statetape(["flush", "--json"], { env: it.env })).json().sent).toHaveLength(1);
    expect(await it.summary()).toEqual(["run interrupted"]);
    expect(it.leftovers()).toEqual([]);
  });

  test("a reader that goes away does not stop the apply", async () => {
    const it = project(server, "tofu");
    const { child, ended } = await it.startHeld();
    child.stdout.destroy();
    it.release();
    expect((await ended).status).toBe(0);
    expect(await it.applied(1)).toEqual(CREATED);
  });

  test("works on a data folder, in a workspace", async () => {
    const it = project(server, "tofu");
    const data = folderWith();
    await it.bare("workspace", "new", "staging");
    expect((await it.run(APPLY, { flags: ["--data", data] })).status).toBe(0);
    const { stdout } = await statetape(["--data", data, "state", it.stack, "--raw"]);
    expect(stdout).toBe(readFileSync(join(it.cwd, "terraform.tfstate.d/staging/terraform.tfstate"), "utf8"));

    await it.bare("workspace", "new", "other");
    expect((await it.run(APPLY, { flags: ["--data", data] })).stderr).toContain("there is no state here");
  });

  test.each([
    [["make", "apply"], "must start with tofu"],
    [["tofu", "state", "list"], "only plan, apply and destroy"],
    [["tofu", "apply", "missing"], "cannot read the saved plan"],
    [["tofu-missing", "plan"], "no such program"],
  ])("refuses %j", async (command, cause) => {
    const { cwd, env, leftovers } = project(server, "tofu");
    const { status, stderr } = await statetape(["run", "refused", "--", ...command], { cwd, env });
    expect([status, stderr]).toEqual([1, expect.stringContaining(cause)]);
    expect(leftovers()).toEqual([]);
  });
});

describeWith(["tofu", "moto_server"], "run with the s3 backend", () => {
  test("records the same history that its bucket holds", async ({ onTestFinished }) => {
    const moto = await startMoto();
    onTestFinished(moto.stop);
    await versionedBucket(moto, "states");
    const skips = ["credentials_validation", "metadata_api_check", "requesting_account_id"].map(
      (name) => `skip_${name} = true`,
    );
    const settings = ['bucket = "states"', 'key = "app.tfstate"', "use_path_style = true", ...skips];
    const files = { "main.tf": PROGRAM, "backend.tf": `terraform {\nbackend "s3" {\n${settings.join("\n")}\n}\n}` };
    const it = project(server, "tofu", { files, env: moto.env });
    await it.init();
    expect((await it.run(APPLY)).stderr).toContain("(succeeded)");
    // An interrupt makes the tool write a partial state before the final one.
    const { child, ended } = await it.startHeld(["-var=size=2"]);
    const bring = async () =>
      (await statetape(["import", it.stack, "s3://states/app.tfstate", "--json"], { env: it.env })).json();
    expect((await bring()).stacks[0].waiting).toBeGreaterThan(0);
    child.kill("SIGINT");
    await ended;
    it.release();
    expect(await it.deployments()).toMatchObject([
      { changes: { create: 2 } },
      { outcome: "interrupted", resources: 2 },
    ]);

    expect((await bring()).stacks[0].versions).toBeGreaterThan(2);
    expect(await it.summary()).toEqual(["run succeeded", "run interrupted"]);
  });
});
