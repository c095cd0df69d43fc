// Replay, against `opa exec` given all of the same state files at once, with the Rego in replay/policies.rego. Both
// must name the same offenders at every deployment. statetape has already imported the history, and keeps no verdict
// between runs. "Through a server" is one request to a server that has answered one before, bundling included.
// The three policies are two built-in graph rules and one file; "sandboxed" gives all three as a file. For the policy
// that reads `tags`, OPA is given every fifth state and its time is multiplied by five, since each file costs the same.
// DEPLOYMENTS sets the length of the history, whose states have 1,000 resources.
import { deepStrictEqual, ok } from "node:assert";
import { linkSync, mkdtempSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { compareVersions } from "../replay/helpers/version.ts";
import { packagePath } from "../services/package-root.ts";
import { choosePolicies } from "../services/policies/choose.ts";
import type { Report } from "../services/policies/schemas.ts";
import { generateStates, historyFolder, STANDARD } from "./history.ts";
import {
  type Benchmark,
  duration,
  exec,
  measured,
  median,
  type Row,
  type Server,
  scratchFolder,
  serve,
  statetape,
  times,
} from "./measure.ts";

const FOLDER = packagePath("bench/replay");
const [PUBLIC, SSH, VERSION] = ["aws/no-instance-in-public-subnet", "aws/no-open-ssh", "version-never-decreases"];
const THREE = [PUBLIC, SSH, packagePath(`examples/policies/${VERSION}.ts`)];
const deployments = Number(process.env.DEPLOYMENTS ?? STANDARD.deployments);

const scratch = scratchFolder();
const newFolder = (): string => mkdtempSync(join(scratch, "-"));

/** Lines that each name a deployment, a policy and an offender, and the time that finding them took. */
interface Offences {
  lines: string[];
  ms: number;
}

/** OPA's result by deployment, for every `step`th state. */
async function opa<T>(decision: string, files: string, step: number): Promise<{ results: [number, T][]; ms: number }> {
  const folder = newFolder();
  const names = readdirSync(files).filter((name) => Number.parseInt(name, 10) % step === 0);
  for (const name of names) linkSync(join(files, name), join(folder, `${name}.json`));
  let output = "";
  const ms = await median(1, () => {
    output = exec("opa", ["exec", "--decision", `replay/${decision}`, "--bundle", FOLDER, folder]);
  });
  const rows: { path: string; result: T }[] = JSON.parse(output).result;
  const results = rows.map(({ path, result }): [number, T] => [Number(/(\d+)\.tfstate/.exec(path)![1]), result]);
  return { results: results.sort(([a], [b]) => a - b), ms: ms * step };
}

async function opaOnThree(files: string): Promise<Offences> {
  const { results, ms } = await opa<{ public: string[]; ssh: string[]; versions: Record<string, string> }>(
    "result",
    files,
    1,
  );
  const lines = results.flatMap(([at, result], index) => {
    const before = results[index - 1]?.[1].versions ?? {};
    const lower = Object.keys(before).filter((name) => compareVersions(result.versions[name]!, before[name]!) < 0);
    return [
      ...result.public.map((name) => `${at} ${PUBLIC} aws_instance.${name}`),
      ...result.ssh.map((name) => `${at} ${SSH} aws_security_group.${name}`),
      ...lower.map((name) => `${at} ${VERSION} aws_instance.${name}`),
    ];
  });
  return { lines, ms };
}

function checkSame({ findings }: Report, peer: Offences, step: number): void {
  const lines = findings.flatMap(({ policy, address, verdict, from, to }) => {
    const covered = Array.from({ length: to - from + 1 }, (_, index) => from + index).filter((at) => at % step === 0);
    return covered.map((at) => `${at} ${policy} ${address}${verdict === "fail" ? "" : verdict}`);
  });
  ok(lines.length > 0);
  deepStrictEqual(lines.sort(), peer.lines.toSorted());
}

async function throughServer({ client }: Server, args: string[]): Promise<{ report: Report; ms: number }> {
  const run = async (): Promise<Report> =>
    client.call("POST /replays", { body: { policies: (await choosePolicies(args)).policies } });
  const report = await run();
  return { report, ms: await median(5, run) };
}

async function againstOpa(report: (row: Row) => void): Promise<void> {
  const [files, data] = [historyFolder({ ...STANDARD, deployments }), newFolder()];
  statetape(["--data", data, "import", "s", files]);
  const three = await opaOnThree(files);
  const { results, ms } = await opa<string[]>("released", files, 5);
  const releases = { lines: results.flatMap(([at, names]) => names.map((name) => `${at} releases ${name}`)), ms };
  const cases: [label: string, args: string[], peer: Offences, step: number][] = [
    ["three policies", THREE, three, 1],
    ["three policies, sandboxed", [join(FOLDER, "sandboxed.ts")], three, 1],
    ["a policy that reads tags", [join(FOLDER, "releases.ts")], releases, 5],
  ];
  const server = await serve(data);
  for (const [label, args, peer, step] of cases) {
    const row = (how: string, own: number, memory: string): void => {
      const ratio = `${times(peer.ms / own)} faster`;
      report({
        measure: `${label}, ${how}`,
        statetape: duration(own),
        peer: `opa ${duration(peer.ms)}`,
        ratio,
        memory,
      });
    };
    const served = await throughServer(server, args);
    checkSame(served.report, peer, step);
    row("through a server", served.ms, server.memory());
    const command = ["--data", data, "--json", "replay", ...args];
    checkSame(JSON.parse(statetape(command)), peer, step);
    const [, middle] = [1, 2, 3].map(() => measured(command)).sort((a, b) => a.ms - b.ms);
    row("whole CLI process", middle!.ms, middle!.memory);
  }
  await server.stop();
}

/** Small states, with ten changes in each deployment as in the standard history. */
async function longerHistory(report: (row: Row) => void): Promise<void> {
  let shorter: number | undefined;
  for (const length of [Math.ceil(deployments / 2), deployments * 5]) {
    const data = newFolder();
    statetape(["--data", data, "import", "s", historyFolder({ resources: 100, deployments: length, churn: 0.1 })]);
    const server = await serve(data);
    const { ms } = await throughServer(server, THREE);
    const { memory } = measured(["--data", data, "--json", "replay", ...THREE]);
    const ratio = shorter && `${times(ms / shorter)} the time`;
    report({ measure: `${length} deployments of 100 resources`, statetape: duration(ms), ratio: ratio || "", memory });
    shorter = ms;
    await server.stop();
  }
}

async function manyStacks(report: (row: Row) => void): Promise<void> {
  const server = await serve(newFolder());
  const count = Math.ceil(deployments / 5);
  for (let seed = 1; seed <= count; seed++) {
    for (const state of generateStates({ resources: 50, deployments: 10, churn: 0.1, seed })) {
      ok((await server.client.send(`/tf/s${seed}`, { method: "POST", body: Buffer.from(state) })).ok);
    }
  }
  const { ms } = await throughServer(server, THREE);
  const cpuMs = (): number => {
    const [user, system] = readFileSync(`/proc/${server.child.pid}/stat`, "utf8").split(" ").slice(13, 15);
    return (Number(user) + Number(system)) * 10;
  };
  const before = cpuMs();
  const wall = await median(1, () => throughServer(server, THREE));
  const ratio = `${((cpuMs() - before) / wall).toFixed(1)} cores busy`;
  report({ measure: `${count} stacks of 10 deployments`, statetape: duration(ms), ratio, memory: server.memory() });
  await server.stop();
}

const benchmark: Benchmark = async (report) => {
  await againstOpa(report);
  await longerHistory(report);
  await manyStacks(report);
};

export default benchmark;
