// Observes through a refresh-only run of the team's own tool, which takes no lock and saves nothing.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Problem } from "../../model/problem.ts";
import { maxFileBytes } from "../api/body.ts";
import type { Core } from "../core.ts";
import { observeWithPulumi, type PulumiObserver } from "../record/pulumi/observer.ts";
import { type Observed, readObservation, TARGETED, withSecrets } from "./files.ts";
import type { DriftSettings } from "./settings.ts";

type Run = PulumiObserver["run"];

/** How long a tool has to stop its providers before it is killed. */
const GRACE_MS = 5000;

export async function observeWithTool(core: Core, settings: DriftSettings, signal: AbortSignal): Promise<Observed> {
  const { tool, args = [], pulumiStack } = settings;
  const run = runner(core, settings, signal);
  if (tool !== "pulumi") return refreshOnly(run, tool!, args, isLimited(core, settings));
  const withArgs: Run = (program, own, env) => run(program, [...own, ...args], env);
  return withSecrets({ ...(await observeWithPulumi({ stack: pulumiStack, run: withArgs })), mayOmit: true });
}

/** The tools take arguments from the environment too. */
function isLimited(core: Core, { args = [], env }: DriftSettings): boolean {
  const { TF_CLI_ARGS, TF_CLI_ARGS_plan } = { ...core.env, ...env };
  return [...args, TF_CLI_ARGS, TF_CLI_ARGS_plan].some((text = "") => /(^|\s)["']?--?(target|exclude)/.test(text));
}

async function refreshOnly(run: Run, tool: string, args: string[], isPartial: boolean): Promise<Observed> {
  // The saved plan holds secrets in clear, and only its owner can enter this folder.
  const folder = await mkdtemp(join(tmpdir(), "statetape-"));
  try {
    const file = join(folder, "plan");
    const flags = ["-refresh-only", "-lock=false", "-input=false", "-no-color", `-out=${file}`];
    const planned = await run(tool, ["plan", ...args, ...flags]);
    // Status 2 only claims that there are changes, and often wrongly: the verdict comes from the JSON.
    const failure = [0, 2].includes(planned.status) ? undefined : `${tool} plan failed: ${causeOf(planned)}`;
    if (failure && !existsSync(file)) throw new Problem("unavailable", failure);
    const shown = await run(tool, ["show", "-json", "-no-color", file]);
    if (shown.status !== 0) throw new Problem("unavailable", failure ?? `${tool} show failed: ${causeOf(shown)}`);
    const { observation, secrets } = readObservation(shown.stdout);
    const partial = isPartial ? TARGETED : undefined;
    return { observation: { ...observation, failure: failure ?? observation.failure ?? partial }, secrets };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Only an error's opening words, because values are quoted after them. */
function causeOf({ status, stderr }: { status: number; stderr: string }): string {
  return (
    /^\W*Error: ((?:[A-Za-z][A-Za-z\d_-]{0,24},? ?){1,16})(?=[ :.("'\n]|$)/m.exec(stderr)?.[1]?.trim() ??
    `status ${status}`
  );
}

function runner(core: Core, { dir, env: extra }: DriftSettings, signal: AbortSignal): Run {
  const cwd = core.config.path(dir!);
  if (!existsSync(cwd)) throw new Problem("invalid", `drift.dir does not exist: ${cwd}`);
  const { STATETAPE_KEY: _, ...inherited } = core.env;
  return async (program, args, own) => {
    signal.throwIfAborted();
    const env = { ...inherited, TF_IN_AUTOMATION: "1", ...extra, ...own };
    // In a group of its own, so that its providers can be ended with it.
    const child = spawn(program, args, { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    let killer: NodeJS.Timeout | undefined;
    const stop = (): void => {
      child.kill("SIGINT");
      killer ??= setTimeout(() => killGroup(child.pid!), GRACE_MS);
    };
    const stdout: Buffer[] = [];
    let [size, stderr] = [0, ""];
    child.stdout.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > maxFileBytes(core)) stop();
      else stdout.push(chunk);
    });
    child.stderr.on("data", (chunk) => (stderr += stderr.length < 1e6 ? chunk : ""));
    signal.addEventListener("abort", stop);
    try {
      const [status] = await once(child, "close").catch(({ code }) => {
        throw new Problem("invalid", `cannot run ${program}: ${code === "ENOENT" ? "it is not on the PATH" : code}`);
      });
      signal.throwIfAborted();
      if (size > maxFileBytes(core)) throw new Problem("too-large", `${program} printed more than maxFileMegabytes`);
      return { status: status ?? 1, stdout: Buffer.concat(stdout), stderr };
    } finally {
      clearTimeout(killer);
      signal.removeEventListener("abort", stop);
    }
  };
}

function killGroup(pid: number): void {
  try {
    process.kill(-pid, "SIGKILL");
  } catch {
    // It has ended by itself.
  }
}
