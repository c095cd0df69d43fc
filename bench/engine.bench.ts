// The engine against `tofu plan` in an initialised folder, as whole processes, on the same AWS emulator. The engine
// creates 25 resources (five cells of a VPC, a security group and its rule, a bucket and a role), and tofu gets that state
// and the same configuration: both must find no changes. Rounds alternate, and the medians are reported.
// The cost of a step is the time from one update's call of its provider to the next, in a chain of 40 with a provider that
// does nothing: the earlier one's result and the later one's intent, both durable. The stacks differ only in their size,
// though the larger one's process has had longer to warm up.
import { deepStrictEqual } from "node:assert";
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Moto } from "../test/aws-cells.ts";
import { PLUGINS, toolEnv } from "../test/lab.ts";
import { startMoto } from "../test/moto.ts";
import { type Benchmark, CLI, duration, median, type Row, scratchFolder, statetape, times } from "./measure.ts";

const ROUNDS = Number(process.env.ENGINE_ROUNDS ?? 5);
const SOURCE = "registry.terraform.io/hashicorp/aws";
const TRUST = JSON.stringify({
  Version: "2012-10-17",
  Statement: [{ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } }],
});

const middle = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1]!;

const benchmark: Benchmark = async (report) => {
  await measureRuns(report);
  const [small, large] = [stepCost(50), stepCost(5000)];
  report({
    measure: "Recording a step, 5,000 resources",
    statetape: duration(large),
    peer: `50 resources: ${duration(small)}`,
    ratio: times(small / large),
  });
};
export default benchmark;

async function measureRuns(report: (row: Row) => void): Promise<void> {
  const moto = (await startMoto()) as Moto;
  try {
    const cwd = scratchFolder();
    writeStack(cwd, moto.provider);
    // Not synchronously: the emulator blocks unless this process reads its log.
    const run = async (program: string, ...args: string[]): Promise<string> =>
      (await promisify(execFile)(program, args, { cwd, env: { ...toolEnv, ...moto.env } })).stdout;
    const engine = async (operation: string) =>
      JSON.parse(
        await run(process.execPath, CLI, operation, "s", "stack.ts", "--yes", "--json", "--plugin-dir", PLUGINS),
      );
    deepStrictEqual((await engine("up")).changes.create, 25);
    writeFileSync(join(cwd, "terraform.tfstate"), statetape(["state", "s", "--raw"], { cwd }));
    await run("tofu", "init", `-plugin-dir=${PLUGINS}`);
    const taken: Record<"tofu" | "preview" | "up", number[]> = { tofu: [], preview: [], up: [] };
    for (let round = 0; round < ROUNDS; round++) {
      taken.tofu.push(await median(1, () => run("tofu", "plan", "-detailed-exitcode")));
      taken.preview.push(await median(1, async () => deepStrictEqual((await engine("preview")).steps, [])));
      taken.up.push(await median(1, async () => deepStrictEqual((await engine("up")).status, "unchanged")));
    }
    for (const operation of ["preview", "up"] as const) {
      const [own, peer] = [middle(taken[operation]), middle(taken.tofu)];
      report({
        measure: `Engine ${operation}, 25 unchanged resources`,
        statetape: duration(own),
        peer: `tofu plan: ${duration(peer)}`,
        ratio: times(peer / own),
      });
    }
  } finally {
    await moto.stop();
  }
}

/** The same stack, as a program and as a configuration. */
function writeStack(folder: string, settings: object): void {
  const rule = { ip_protocol: "tcp", from_port: 443, to_port: 443, cidr_ipv4: "10.0.0.0/8" };
  const program = `export default ({ provider }) => {
    const aws = provider("${SOURCE}", ${JSON.stringify(settings)});
    for (let index = 0; index < 5; index++) {
      const [key, name] = ["cell[" + index + "]", "cell-" + index];
      const vpc = aws.resource("aws_vpc", key, { cidr_block: "10.0.0.0/16" });
      const group = aws.resource("aws_security_group", key, { name, vpc_id: vpc.id });
      aws.resource("aws_vpc_security_group_ingress_rule", key, { ...${JSON.stringify(rule)}, security_group_id: group.id });
      aws.resource("aws_s3_bucket", key, { bucket: name });
      aws.resource("aws_iam_role", key, { name, assume_role_policy: ${JSON.stringify(TRUST)} });
    }
  };`;
  const cells = (body: object) => ({ cell: { count: 5, ...body } });
  const idOf = (type: string): string => `\${${type}.cell[count.index].id}`;
  const name = `cell-\${count.index}`;
  const resource = {
    aws_vpc: cells({ cidr_block: "10.0.0.0/16" }),
    aws_security_group: cells({ name, vpc_id: idOf("aws_vpc") }),
    aws_vpc_security_group_ingress_rule: cells({ ...rule, security_group_id: idOf("aws_security_group") }),
    aws_s3_bucket: cells({ bucket: name }),
    aws_iam_role: cells({ name, assume_role_policy: TRUST }),
  };
  const terraform = { required_providers: { aws: { source: SOURCE } } };
  writeFileSync(join(folder, "stack.ts"), program);
  writeFileSync(join(folder, "main.tf.json"), JSON.stringify({ terraform, provider: { aws: settings }, resource }));
}

function stepCost(size: number): number {
  const cwd = scratchFolder();
  const program = `import { writeFileSync } from "node:fs";
  const calls = [];
  process.on("exit", () => writeFileSync("calls.json", JSON.stringify(calls)));
  const item = {
    schema: { round: { type: "string" }, after: { type: "string" }, filler: { type: "string" } },
    read: () => ({}), create: () => ({ id: crypto.randomUUID() }), update: () => void calls.push(performance.now()), delete() {},
  };
  export default ({ provider }) => {
    const idle = provider({ name: "idle", resources: { item } });
    for (let index = 0, last; index < ${size}; index++) {
      const chained = index < 40 ? { round: process.env.ROUND, after: last?.id } : {};
      last = idle.resource("item", "a[" + index + "]", { ...chained, filler: "x".repeat(1000) });
    }
  };`;
  writeFileSync(join(cwd, "stack.ts"), program);
  const up = (ROUND: string) =>
    JSON.parse(statetape(["up", "s", "stack.ts", "--yes", "--json"], { cwd, env: { ROUND } })).changes;
  deepStrictEqual([up("1").create, up("2").update], [size, 40]);
  const calls: number[] = JSON.parse(readFileSync(join(cwd, "calls.json"), "utf8"));
  return middle(calls.slice(1).map((time, index) => time - calls[index]!));
}
