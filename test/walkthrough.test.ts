// The README's walk-through, run as it is written.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { CLI, folderWith, ROOT, run, serve } from "./harness.ts";
import { PLUGINS } from "./lab.ts";
import { describeWith } from "./tools.ts";

describeWith(["tofu", "provider:local"], "the README's walk-through", () => {
  test("migrates a stack, applies twice, reports drift on schedule, travels back and replays", async () => {
    const [, script] = /```sh\ncd examples\/walkthrough\n(.*?)\n```/s.exec(
      readFileSync(join(ROOT, "README.md"), "utf8"),
    );
    const cwd = folderWith();
    for (const file of ["main.tf", "backend.tf.off", "statetape.yaml", "no-rollback.ts"])
      cpSync(join(ROOT, "examples/walkthrough", file), join(cwd, file));
    const server = await serve({ args: ["--config", join(cwd, "statetape.yaml")] });
    const backend = join(cwd, "backend.tf.off");
    writeFileSync(backend, readFileSync(backend, "utf8").replaceAll("http://127.0.0.1:4780", server.url));

    const env = { ...server.env, TF_CLI_ARGS_init: `-plugin-dir=${PLUGINS}` };
    const shell = (line) =>
      run("sh", ["-c", line.replace("npx statetape", `"${process.execPath}" "${CLI}"`)], { cwd, env });
    const lines = script.split("\n");
    const [report, state, replay] = lines.splice(-3);
    // The test waits for the check itself, not for a fixed time.
    for (const line of lines) expect(await shell(line.replace(/ && sleep \d+/, "")), line).toMatchObject({ status: 0 });

    const drifted = { status: 2, stdout: expect.stringContaining("local_file.motd") };
    await vi.waitFor(async () => expect(await shell(report)).toMatchObject(drifted), {
      timeout: 60_000,
      interval: 1000,
    });
    expect((await shell(report)).stdout).not.toContain("local_file.robots");
    expect(await shell(state)).toMatchObject({ status: 0, stdout: expect.stringContaining('"1.10.0"') });
    expect(await shell(replay)).toMatchObject({
      status: 2,
      stdout: expect.stringContaining("from 1.10.0 back to 1.9.1"),
    });
    const { deployments, findings } = (await shell("npx statetape replay no-rollback.ts --json")).json();
    expect([deployments, findings]).toMatchObject([3, [{ address: "terraform_data.release", from: 3, to: 3 }]]);
  });
});
