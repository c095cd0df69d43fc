// A project for the real Pulumi CLI, with a backend and a cloud of its own, all in a temporary folder.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { folderWith, ROOT, run, statetape } from "../harness.ts";
import { toolEnv } from "../lab.ts";

export async function pulumiProject() {
  const root = folderWith({ "cloud.json": { writes: 0 }, "backend/.keep": "" });
  const [cwd, cloud, backend] = ["program", "cloud.json", "backend"].map((name) => join(root, name));
  cpSync(join(ROOT, "examples/pulumi/program"), cwd, { recursive: true });
  const env = {
    PATH: [join(import.meta.dirname, "bin"), toolEnv.PATH].join(delimiter),
    FAKE_AZURE: cloud,
    PULUMI_HOME: join(root, "home"),
    PULUMI_BACKEND_URL: pathToFileURL(backend).href,
    PULUMI_CONFIG_PASSPHRASE: "test",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    STATETAPE_DATA: join(root, "data"),
    XDG_STATE_HOME: join(root, "state"),
  };
  const pulumi = async (...args) => {
    const result = await run("pulumi", args, { cwd, env });
    if (result.status !== 0) throw new Error(`pulumi ${args.join(" ")}: ${result.stdout}${result.stderr}`);
    return result.stdout;
  };
  await pulumi("stack", "init", "dev");
  return {
    cwd,
    env,
    backend,
    pulumi,
    statetape: (args, options) => statetape(["--json", ...args], { cwd, ...options, env: { ...env, ...options?.env } }),
    /** The names of the rules that are really in the group. */
    rules: () =>
      Object.values(JSON.parse(readFileSync(cloud, "utf8"))).flatMap(
        (group) => group.securityRules?.map(({ name }) => name) ?? [],
      ),
    edit(from, to) {
      const file = join(cwd, "index.cjs");
      writeFileSync(file, readFileSync(file, "utf8").replace(from, to));
    },
  };
}
