// The wrapper, and the import from S3.
//
// Wrapper: the peer is the tool's own `plan -out`, `show -json` and `apply`, in a second copy of the same folder with a
// local state. Each round changes a variable that every resource uses. The two take turns, and their best times are compared.
// statetape is the built CLI from start to exit, with a built-in policy at the gate. One folder has the aws provider
// against moto, and one has no provider at all, which shows the fixed cost at its worst. Both sides must end with the
// same values.
//
// Import: the peer lists the same versions in moto with the same SDK and downloads them one after another, in this
// process and doing nothing with them. statetape is the built CLI from start to exit, into a new data folder. It is
// measured straight against moto, which is slow and serves one request at a time, and through a proxy on loopback that
// adds a delay like that of S3 within a region. The newest state must come back byte for byte.
//
// BENCH_SCALE=0.1 makes everything smaller, to check the benchmark itself.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { GetObjectCommand, ListObjectVersionsCommand, type ListObjectVersionsOutput } from "@aws-sdk/client-s3";
import { s3Client, versionedBucket } from "../test/buckets.ts";
import { PLUGINS, toolEnv } from "../test/lab.ts";
import { startMoto } from "../test/moto.ts";
import { generateStates } from "./history.ts";
import {
  type Benchmark,
  CLI,
  duration,
  megabytes,
  type Row,
  scratchFolder,
  serve,
  statetape,
  times,
  timings,
} from "./measure.ts";

const SCALE = Number(process.env.BENCH_SCALE ?? 1);
const VERSIONS = Math.ceil(1200 * SCALE);
const STATE_RESOURCES = 100;
const LATENCY_MS = 20;

type Moto = Awaited<ReturnType<typeof startMoto>> & { url: string; env: NodeJS.ProcessEnv };
type Report = (row: Row) => void;

const benchmark: Benchmark = async (report) => {
  const moto = (await startMoto()) as Moto;
  try {
    const plain = { terraform_data: { item: { count: 50, input: `\${var.round}` } } };
    await wrapper(report, { title: "50 resources, no provider", rounds: 7, env: {}, program: { resource: plain } });
    await wrapper(report, { title: "20 aws resources", rounds: 2, env: moto.env, program: awsProgram(moto) });
    await bucketImport(report, moto);
  } finally {
    await moto.stop();
  }
};
export default benchmark;

function awsProgram(moto: Moto): object {
  const parameter = {
    count: 20,
    name: `/\${basename(path.cwd)}/\${count.index}`,
    type: "String",
    value: `\${var.round}`,
  };
  return {
    terraform: { required_providers: { aws: { source: "registry.terraform.io/hashicorp/aws" } } },
    provider: { aws: moto.provider },
    resource: { aws_ssm_parameter: { item: parameter } },
  };
}

interface Case {
  title: string;
  rounds: number;
  env: NodeJS.ProcessEnv;
  program: object;
}

async function wrapper(report: Report, { title, rounds, env, program }: Case): Promise<void> {
  const root = scratchFolder();
  const server = await serve(join(root, "served"));
  const inside = (name: string, program: string, args: string[]) =>
    finish(
      program,
      args,
      { ...env, STATETAPE_TOKEN: server.token, STATETAPE_SPOOL: join(root, "spool") },
      join(root, name),
    );
  const wrapped = (name: string, where: string[]) => (round: string) =>
    inside(name, process.execPath, [
      CLI,
      ...where,
      "run",
      name,
      "--policy",
      "aws/no-open-ssh",
      "--",
      "tofu",
      "apply",
      "-auto-approve",
      round,
    ]);
  const sides = {
    async peer(round: string) {
      for (const args of [
        ["plan", "-out=plan", round],
        ["show", "-json", "plan"],
        ["apply", "plan"],
      ])
        await inside("peer", "tofu", args);
    },
    server: wrapped("server", ["--server", server.url]),
    folder: wrapped("folder", ["--data", join(root, "data")]),
  };
  const taken = new Map(Object.keys(sides).map((name): [string, number[]] => [name, []]));
  for (const name of taken.keys()) {
    mkdirSync(join(root, name));
    writeFileSync(join(root, name, "main.tf.json"), JSON.stringify({ variable: { round: {} }, ...program }));
    await inside(name, "tofu", ["init", `-plugin-dir=${PLUGINS}`]);
  }
  for (let round = 0; round < Math.ceil(rounds * SCALE); round++) {
    for (const [name, side] of Object.entries(sides))
      taken.get(name)!.push(...(await timings(1, () => side(`-var=round=r${round}`))));
  }

  const expected = valuesIn(readFileSync(join(root, "peer/terraform.tfstate"), "utf8"));
  assert.deepEqual(valuesIn(statetape(["--data", join(root, "data"), "state", "folder", "--raw"])), expected);
  const recorded = await server.client.raw("GET /stacks/{stack}/state/raw", { params: { stack: "server" } });
  assert.deepEqual(valuesIn(await recorded.text()), expected);
  await server.stop();
  const best = (name: string): number => Math.min(...taken.get(name)!);
  for (const [name, flag] of Object.entries({ server: "--server", folder: "--data" })) {
    const [ours, theirs] = [best(name), best("peer")];
    report({
      measure: `run ${flag}, ${title}`,
      statetape: duration(ours),
      peer: `tofu plan, show, apply: ${duration(theirs)}`,
      ratio: `${times(ours / theirs)} the time (${ours < theirs ? "−" : "+"}${duration(Math.abs(ours - theirs))})`,
    });
  }
}

function valuesIn(state: string): unknown[] {
  const instances: { attributes: Record<string, unknown> }[] = JSON.parse(state).resources[0].instances;
  return instances.map(({ attributes }) => attributes.value ?? attributes.input);
}

async function bucketImport(report: Report, moto: Moto): Promise<void> {
  const bucket = await versionedBucket(moto, "history");
  let newest = "";
  for (newest of generateStates({ resources: STATE_RESOURCES, deployments: VERSIONS }))
    await bucket.put("prod.tfstate", newest);

  const proxy = await delayingProxy(moto.url);
  for (const [title, url] of [
    ["moto", moto.url],
    [`moto behind ${LATENCY_MS} ms`, proxy.url],
  ] as const) {
    const data = scratchFolder();
    let peak = 0;
    const args = [CLI, "--data", data, "import", "prod", "s3://history/prod.tfstate"];
    const [theirs] = await timings(1, async () => assert.equal(await downloadAll(url), VERSIONS));
    const [ours] = await timings(
      1,
      async () => (peak = await finish(process.execPath, args, { AWS_ENDPOINT_URL: url })),
    );
    assert.equal(statetape(["--data", data, "state", "prod", "--at", String(VERSIONS), "--raw"]), newest);
    report({
      measure: `import ${VERSIONS} versions of ${megabytes(newest.length)} from ${title}`,
      statetape: duration(ours!),
      peer: `download in turn: ${duration(theirs!)}`,
      ratio: `${times(theirs! / ours!)} as fast`,
      memory: megabytes(peak),
    });
  }
  proxy.close();
}

async function downloadAll(url: string): Promise<number> {
  const [client, where] = [s3Client({ url }), { Bucket: "history" }];
  let page: ListObjectVersionsOutput | undefined;
  let count = 0;
  do {
    const from = { KeyMarker: page?.NextKeyMarker, VersionIdMarker: page?.NextVersionIdMarker };
    page = await client.send(new ListObjectVersionsCommand({ ...where, ...from }));
    for (const { Key, VersionId } of page.Versions!) {
      await (await client.send(new GetObjectCommand({ ...where, Key, VersionId }))).Body!.transformToByteArray();
      count++;
    }
  } while (page.IsTruncated);
  client.destroy();
  return count;
}

/** Holds back each request, and lets replies through at once. */
async function delayingProxy(target: string): Promise<{ url: string; close(): void }> {
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: Number(new URL(target).port), host: "127.0.0.1", noDelay: true });
    client.on("data", (chunk) => setTimeout(() => upstream.write(chunk), LATENCY_MS));
    client.on("close", () => upstream.destroy()).on("error", () => {});
    upstream.on("error", () => client.destroy()).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close: () => void server.close() };
}

/** Runs a program without blocking this process, which moto's log and the proxy need. Returns its peak memory. */
async function finish(program: string, args: string[], env: NodeJS.ProcessEnv, cwd?: string): Promise<number> {
  const child = spawn(program, args, { cwd, env: { ...toolEnv, ...env }, stdio: ["ignore", "ignore", "pipe"] });
  let peak = 0;
  const watch = setInterval(() => {
    const status = child.exitCode === null ? readFileSync(`/proc/${child.pid}/status`, "utf8") : "";
    peak = Math.max(peak, 1024 * Number(/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? 0));
  }, 100);
  const [errors, [status]] = await Promise.all([child.stderr.toArray(), once(child, "close")]);
  clearInterval(watch);
  assert.equal(status, 0, Buffer.concat(errors).toString());
  return peak;
}
