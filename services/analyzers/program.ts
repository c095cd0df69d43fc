// An analyzer in any language: one line of JSON to its standard input, and one line back. See docs/analyzers.md.
import * as z from "zod";
import { parseJson, stringifyJson } from "../../model/json.ts";
import { formatPath, isWithin, type PathPattern, parsePattern } from "../../model/path.ts";
import { about, Problem } from "../../model/problem.ts";
import type { Resource } from "../../model/resource.ts";
import type { Value } from "../../model/value.ts";
import { type Analyzer, type Finding, hiddenPathsIn, typeMatcher } from "../../replay/analyzers/analyzer.ts";
import { LEVELS, SEVERITIES } from "../../replay/policy.ts";
import { validate } from "../validate.ts";
import { Child } from "./child.ts";
import { linesOf } from "./lines.ts";
import type { ProgramSource } from "./sources.ts";

const PROTOCOL = 1;
const MAX_ANSWER_BYTES = 16_000_000;

const description = z.object({
  policies: z
    .array(
      z.strictObject({
        name: z.string().min(1).max(200),
        description: z.string().optional(),
        severity: z.enum(SEVERITIES).default("medium"),
        level: z.enum(LEVELS).default("mandatory"),
        scope: z.enum(["resource", "stack"]).default("resource"),
        types: z.array(z.string()).min(1).default(["*"]),
        reads: z.array(z.string()).default([]),
      }),
    )
    .min(1),
});

interface Declared {
  name: string;
  matches(resource: Resource): boolean;
  reads: PathPattern[];
}

export async function startProgram(source: ProgramSource): Promise<Analyzer> {
  const program = new Program(source);
  try {
    const { policies } = await program.ask(
      { method: "describe", protocol: PROTOCOL, config: source.config },
      description,
    );
    const declared = policies.map(({ name, scope, types, reads }) => {
      const matchers = types.map(typeMatcher);
      return {
        name,
        scope,
        reads: reads.map(parsePattern),
        matches: (resource: Resource): boolean => matchers.some((each) => each(resource)),
      };
    });
    const [ofResources, ofStacks] = [
      declared.filter(({ scope }) => scope === "resource"),
      declared.filter(({ scope }) => scope === "stack"),
    ];
    return {
      policies: policies.map(({ name, description, severity, level }) => ({
        name,
        kind: "program",
        hash: source.hash,
        description,
        severity,
        level,
      })),
      parts: [],
      matches: (policy, resource) => declared.find(({ name }) => name === policy)!.matches(resource),
      resources: {
        policies: ofResources.map(({ name }) => name),
        subject: ({ resource }) => resource as unknown as Value,
        async check(subjects) {
          const results: Finding[][] = [];
          for (const resource of subjects as unknown as Resource[]) {
            const applying = ofResources.filter(({ matches }) => matches(resource));
            results.push(await program.check({ method: "resource", resource }, applying, [resource]));
          }
          return results;
        },
      },
      stack: {
        policies: ofStacks.map(({ name }) => name),
        async check({ entries, changed }) {
          if (!changed || ofStacks.length === 0) return undefined;
          const all = [...entries.keys()].sort().map((key) => entries.get(key)!.resource);
          const resources = all.filter((resource) => ofStacks.some(({ matches }) => matches(resource)));
          return program.check({ method: "stack", resources }, ofStacks, resources);
        },
      },
      close: () => program.child.stop(),
    };
  } catch (error) {
    program.child.stop();
    throw error;
  }
}

class Program {
  readonly child: Child;
  readonly #name: string;
  readonly #lines: AsyncGenerator<string>;

  constructor({ name, command, folder, timeoutSeconds }: ProgramSource) {
    this.#name = `the analyzer ${name}`;
    this.child = new Child({ name: this.#name, command, cwd: folder, timeoutSeconds });
    this.#lines = linesOf(this.child.stdout, MAX_ANSWER_BYTES);
  }

  async ask<Schema extends z.ZodType>(request: object, schema: Schema): Promise<z.output<Schema>> {
    this.child.stdin.write(`${stringifyJson(request)}\n`);
    const { value, done } = await this.child.inTime(this.#lines.next());
    const line = done ? await this.child.inTime(this.child.explainEnd()) : value;
    const subject = `the answer of ${this.#name}`;
    return validate(
      schema,
      about(subject, () => parseJson(line)),
      subject,
    );
  }

  async check(
    request: { method: string } & Record<string, unknown>,
    policies: Declared[],
    resources: Resource[],
  ): Promise<Finding[]> {
    const names = policies.map(({ name }) => name);
    const { findings } = await this.ask({ ...request, policies: names }, answer);
    const stranger = findings.find(({ policy }) => !names.includes(policy));
    if (stranger)
      throw new Problem("invalid", `${this.#name} answered for ${stranger.policy}, which it was not asked about`);
    const doubts = policies.flatMap((policy) => resources.flatMap((resource) => doubtAbout(policy, resource) ?? []));
    const own = findings.map((finding) =>
      request.method === "resource" ? { ...finding, address: resources[0]!.address } : finding,
    );
    const isDoubted = ({ policy, address, verdict }: Finding): boolean =>
      verdict !== "error" && doubts.some((doubt) => doubt.policy === policy && doubt.address === address);
    return [...own.filter((finding) => !isDoubted(finding)), ...doubts];
  }
}

const answer = z.object({
  findings: z.array(
    z.object({
      policy: z.string(),
      address: z.string().optional(),
      verdict: z.enum(["fail", "unknown", "error"]).default("fail"),
      message: z.string(),
    }),
  ),
});

/** A policy that says what it reads need not know how hidden values look. */
function doubtAbout({ name, matches, reads }: Declared, resource: Resource): Finding | undefined {
  if (reads.length === 0 || !matches(resource)) return undefined;
  const path = hiddenPathsIn(resource.attributes).find((hidden) =>
    reads.some((read) => isWithin(hidden, read.slice(0, hidden.length))),
  );
  return (
    path && {
      policy: name,
      address: resource.address,
      verdict: "unknown",
      message: `${formatPath(path)} is secret, or not known yet`,
    }
  );
}
