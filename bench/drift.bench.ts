// Direct drift checks against `tofu plan -refresh-only -lock=false` in an initialised folder, on the same AWS emulator.
// The stacks are cells of five resources (test/aws-cells.ts), with a tag and an SSH rule changed by hand. Each plan is
// then given to `drift record`, outside the timing, and must have the same real findings as the direct check.
// "Warm" is a running server's median of five checks after its first. tofu runs once for each size. In the fleet, tofu
// runs on three of the stacks, one after another, and its mean is multiplied; statetape checks all, from a cold provider.
// DRIFT_CELLS=5 skips the larger sizes.
import { deepStrictEqual } from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import type { Result } from "../services/drift/schemas.ts";
import { createCells, type Moto } from "../test/aws-cells.ts";
import { PLUGINS, toolEnv } from "../test/lab.ts";
import { startMoto } from "../test/moto.ts";
import {
  type Benchmark,
  CLI,
  cpuSeconds,
  duration,
  median,
  megabytes,
  type Row,
  type Server,
  scratchFolder,
  serve,
  statetape,
  times,
} from "./measure.ts";

const CELLS = Number(process.env.DRIFT_CELLS ?? 30);
const FLEET = Math.min(20, CELLS);
const SAMPLED = 3;

type Cells = Awaited<ReturnType<typeof createCells>>;

const scratch = scratchFolder();
const newFolder = (): string => mkdtempSync(join(scratch, "folder-"));
const first = (count: number): number[] => [...Array(count).keys()];
const essence = ({ findings }: Result): unknown =>
  findings.map(({ address, attributes }) => [address, attributes.map(({ after }) => after)]);

const benchmark: Benchmark = async (report) => {
  const moto = (await startMoto()) as Moto;
  try {
    const cells = await createCells(moto, newFolder(), CELLS);
    await cells.meddle();
    for (const count of new Set([5, CELLS])) await measureStack({ moto, cells, report }, count);
    await measureFleet({ moto, cells, report });
  } finally {
    await moto.stop();
  }
};
export default benchmark;

interface Lab {
  moto: Moto;
  cells: Cells;
  report(row: Row): void;
}

async function measureStack(lab: Lab, count: number): Promise<void> {
  const { data, args } = importStacks(lab, [first(count)]);
  const peer = await refreshOnly(lab, first(count));
  const server = await serve(data, args, lab.moto.env);
  deepStrictEqual(essence(await check(server, 0)), peer.found);
  deepStrictEqual((peer.found as unknown[]).length, 2);
  const pids = [lab.moto.pid, server.child.pid!];
  const before = pids.map(cpuSeconds);
  compare(lab, `Drift check, ${count * 5} resources, warm`, await median(5, () => check(server, 0)), peer.ms);
  const [emulator, own] = pids.map((pid, index) => duration(((cpuSeconds(pid) - before[index]!) * 1000) / 5));
  lab.report({ measure: "CPU time in each of those checks", statetape: own!, peer: `the emulator: ${emulator}` });
  await server.stop();
  if (count > 5) return;
  const cold = await median(3, async () => deepStrictEqual(essence(await checkInProcess(lab, data, args)), peer.found));
  compare(lab, `Drift check, ${count * 5} resources, a whole CLI process`, cold, peer.ms);
}

async function measureFleet(lab: Lab): Promise<void> {
  const { data, args } = importStacks(
    lab,
    first(FLEET).map((cell) => [cell]),
  );
  // One check in a process of its own fills the schema cache.
  await checkInProcess(lab, data, args);
  const server = await serve(data, args, lab.moto.env);
  let results: Result[] = [];
  const ms = await median(1, async () => {
    results = await Promise.all(first(FLEET).map((index) => check(server, index)));
  });
  const providers = providerMemory(server.child.pid!);
  await server.stop();
  deepStrictEqual(
    results.map(({ status }) => status),
    ["drifted", ...Array(FLEET - 1).fill("clean")],
  );
  let sampled = 0;
  for (const cell of first(SAMPLED)) {
    const peer = await refreshOnly(lab, [cell]);
    deepStrictEqual(essence(results[cell]!), peer.found);
    sampled += peer.ms;
  }
  const memory = `${providers.length} provider: ${megabytes(providers.reduce((a, b) => a + b, 0))}`;
  compare(
    { ...lab, report: (row) => lab.report({ ...row, memory }) },
    `Drift check, ${FLEET} stacks of 5 resources`,
    ms,
    (sampled / SAMPLED) * FLEET,
  );
}

function compare({ report }: Lab, measure: string, ms: number, peerMs: number): void {
  report({ measure, statetape: duration(ms), peer: `tofu: ${duration(peerMs)}`, ratio: times(peerMs / ms) });
}

function importStacks({ moto, cells }: Lab, stacks: number[][]): { data: string; args: string[] } {
  const [data, config] = [newFolder(), join(newFolder(), "statetape.json")];
  writeFileSync(
    config,
    JSON.stringify({ pluginDirs: [PLUGINS], stacks: { "*": { drift: { providers: { aws: moto.provider } } } } }),
  );
  for (const [index, own] of stacks.entries())
    statetape(["--data", data, "import", `stack-${index}`, cells.stack(own).file]);
  return { data, args: ["--config", config] };
}

function check({ client }: Server, index: number): Promise<Result> {
  return client.call("POST /stacks/{stack}/drift/check", { params: { stack: `stack-${index}` } });
}

/** It must not block this process, which drains the emulator's log. */
async function checkInProcess({ moto }: Lab, data: string, args: string[]): Promise<Result> {
  const command = [CLI, "--data", data, ...args, "--json", "drift", "check", "stack-0"];
  const child = spawn(process.execPath, command, {
    env: { ...toolEnv, ...moto.env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const [result] = await Promise.all([json(child.stdout), once(child, "close")]);
  return result as Result;
}

async function refreshOnly({ cells }: Lab, own: number[]): Promise<{ ms: number; found: unknown }> {
  const folder = newFolder();
  const [plan, { args }] = [join(folder, "plan"), cells.stack(own)];
  const ms = await median(1, () => cells.tofu("plan", "-refresh-only", "-lock=false", `-out=${plan}`, ...args));
  const input = await cells.tofu("show", "-json", plan);
  return {
    ms,
    found: essence(JSON.parse(statetape(["--data", folder, "--json", "drift", "record", "peer", "-"], { input }))),
  };
}

/** The peak memory of each provider under a process, in bytes. */
function providerMemory(pid: number): number[] {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  if (/^Name:\s*terraform-prov/.test(status)) return [1024 * Number(/VmHWM:\s*(\d+)/.exec(status)![1])];
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
  return children.flatMap((child) => providerMemory(Number(child)));
}
