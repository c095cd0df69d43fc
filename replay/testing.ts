// Unit tests for policies. They run in Node itself, so a debugger and `console.log` work.
import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Intent } from "../model/changes.ts";
import { stringifyJson } from "../model/json.ts";
import type { RawResource, Resource } from "../model/resource.ts";
import { recognise } from "../model/secrets/recognise.ts";
import { Redactor } from "../model/secrets/redactor.ts";
import { parseTime } from "../model/time.ts";
import { type Attributes, Secret, UNKNOWN } from "../model/value.ts";
import { type Runnable, readDescriptions } from "./description.ts";
import { Evaluator, type Runner } from "./evaluator.ts";
import { forbidImpurity } from "./guest/purity.ts";
import { describePolicies } from "./guest/runtime.ts";
import { showValuesInLogs } from "./inspect.ts";
import { literalsIn } from "./literals.ts";
import { Pending } from "./pending.ts";
import type { Policy } from "./policy.ts";
import { Replayer, type Span, statementOf } from "./replayer.ts";
import { stepsTo, versionOf } from "./steps.ts";
import { trustedRunner } from "./trusted-runner.ts";
import type { Moment } from "./version.ts";
import type { Changes, World } from "./world.ts";

/** Attributes by address, or whole resources. An attribute `$dependencies` lists the addresses that it depends on. */
export type Deployment = Record<string, Record<string, unknown>> | Resource[];

export interface TestOptions<Config> {
  config?: Partial<Config>;
  /** The time of each deployment. By default they are a day apart. */
  times?: string[];
  /** By deployment, from 1: what its plan said about moves, forgets and replacements. */
  intents?: Record<number, Intent>;
  /** By deployment: the resources that its plan updates, as it found them. */
  refreshed?: Record<number, Deployment>;
}

export interface TestResult {
  findings: Omit<Span, "policy">[];
  /** How many resources the policy checked. */
  matched: number;
  /** The addresses that fail at a deployment, or at the last. It throws if the check did. */
  failing(deployment?: number): string[];
}

/** A value that a plan does not know yet. */
export const unknown: unknown = UNKNOWN;

/** A value that a plan does not know, but that is the same wherever it has this name. */
export function pending(name: string): unknown {
  return new Pending(name);
}

export function secret(text: string): unknown {
  return new Secret(digest(JSON.stringify(text)));
}

/**
 * Replays a policy over deployments, twice: as statetape does, running a check again only when what it read has
 * changed; and in full at each deployment. It throws if the two differ, which means that the check is not pure.
 *
 *     const { failing } = testPolicy(euBucketsOnly, [{ "aws_s3_bucket.logs": { region: "us-east-1" } }]);
 *     assert.deepEqual(failing(), ["aws_s3_bucket.logs"]);
 */
export function testPolicy<Config>(
  policy: Policy<Config>,
  deployments: Deployment[],
  options: TestOptions<Config> = {},
): TestResult {
  if (Array.isArray(policy)) throw new TypeError("testPolicy takes one policy: test each of an array by itself");
  if (!Array.isArray(deployments))
    throw new TypeError('testPolicy takes a list of deployments: [{ "aws_vpc.a": {…} }]');
  showValuesInLogs();
  const [described] = readDescriptions(describePolicies(policy));
  const config = { ...described!.config, ...options.config };
  const literals = literalsIn(stringifyJson(deployments), String(policy.check), JSON.stringify(config));
  const runnable: Runnable = { ...described!, bundle: 0, config };
  const frames = framesOf(deployments, options);
  const start = (): Evaluator => new Evaluator([runnable], runnerFor(policy, literals));

  const evaluator = start();
  const replayer = new Replayer(evaluator);
  const incremental = frames.map(({ moment, changes }) => {
    replayer.deployment(moment, changes);
    return resultsOf(evaluator);
  });
  const findings = replayer.finish().spans.map(({ policy: _, ...span }) => span);

  for (const [index, expected] of incremental.entries()) {
    const full = start();
    for (const { moment, changes } of frames.slice(0, index + 1)) {
      full.world.begin(moment.time);
      full.world.apply(changes(full.world));
    }
    full.evaluate();
    if (isDeepStrictEqual(resultsOf(full), expected)) continue;
    throw new Error(
      `${policy.name} is not pure: it gives other results at deployment ${index + 1} when every check is run afresh. ` +
        `Does it keep anything between calls?\nreplayed: [${expected}]\nafresh:   [${resultsOf(full)}]`,
    );
  }
  const failing = (at = deployments.length): string[] => {
    if (!deployments[at - 1])
      throw new RangeError(`there is no deployment ${at}: they count from 1 to ${deployments.length}`);
    const current = findings.filter(({ from, to }) => from <= at && at <= to);
    // A check that threw has not passed.
    const broken = current.find(({ verdict }) => verdict === "error");
    if (broken) throw new Error(`${policy.name} threw for ${broken.address}: ${broken.message}`);
    return current.flatMap(({ verdict, address }) => (verdict === "fail" ? address : [])).sort();
  };
  return { findings, matched: evaluator.matched[0]!.size, failing };
}

function resultsOf(evaluator: Evaluator): string[] {
  return evaluator
    .results()
    .map(({ result }) => JSON.stringify({ ...statementOf(0, result!), policy: undefined }))
    .sort();
}

function runnerFor(policy: unknown, literals: string[]): Runner {
  const runner = trustedRunner(policy, () => literals);
  return {
    ...runner,
    run(batch) {
      const restore = forbidImpurity();
      try {
        return runner.run(batch);
      } finally {
        restore();
      }
    },
  };
}

interface Frame {
  moment: Moment;
  changes(world: World): Changes;
}

const [FIRST_DAY, DAY_MS] = [Date.UTC(2026, 0, 1), 864e5];

function framesOf(deployments: Deployment[], { times, intents, refreshed }: TestOptions<unknown>): Frame[] {
  const states = deployments.map(resourcesOf);
  const redactor = new Redactor(recognise(states.flat()), digest);
  return states.map((resources, index) => {
    const deployment = index + 1;
    const time = times?.[index] === undefined ? FIRST_DAY + index * DAY_MS : parseTime(times[index], FIRST_DAY);
    const source = { moment: { deployment, time }, redactor };
    const found = new Map(
      resourcesOf(refreshed?.[deployment] ?? []).map((raw) => [raw.address, versionOf(raw, source)]),
    );
    const changes = (world: World): Changes => ({
      steps: stepsTo(world, resources, source, intents?.[deployment]),
      deployment,
      refreshed: (address) => found.get(address),
    });
    return { moment: source.moment, changes };
  });
}

function resourcesOf(deployment: Deployment): RawResource[] {
  if (Array.isArray(deployment)) return deployment.map((resource) => ({ sensitive: [], ...resource }));
  return Object.entries(deployment).map(([address, { $dependencies = [], ...attributes }]) => {
    const [, data, type] = /^(?:module\.[^.[]+(?:\[.*?\])?\.)*(data\.)?([^.]+)\../.exec(address) ?? [];
    if (!type) throw new Error(`${address} is not an address; write one like aws_instance.web`);
    return {
      address,
      type,
      mode: data ? "data" : "managed",
      provider: type.split("_")[0]!,
      attributes: attributes as Attributes,
      dependencies: $dependencies as string[],
      sensitive: [],
    };
  });
}

function digest(text: string): string {
  return hash("sha256", text).slice(0, 16);
}
