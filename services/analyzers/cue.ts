// Checks many resources with each run of `cue`, against `resource: TYPE: …` and `overlay: STACKS: TYPE: …`.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { asTerraform } from "../../model/bridge/bridge.ts";
import { stringifyJson } from "../../model/json.ts";
import { formatPath, isWithin, type Path } from "../../model/path.ts";
import { Problem } from "../../model/problem.ts";
import type { Resource } from "../../model/resource.ts";
import { type Attributes, isObject, type Value } from "../../model/value.ts";
import { type Analyzer, type Finding, hiddenPathsIn, isHidden, typeMatcher } from "../../replay/analyzers/analyzer.ts";
import { matchesStack } from "../access/stack-name.ts";
import { privateFolder, runTool } from "./child.ts";
import type { CueSource } from "./sources.ts";

const OWN_FILE = "statetape.cue";
const FAULT = /^statetape\."(\d+)"((?:\.(?:"(?:[^"\\]|\\.)*"|[^.:"\s]+))*): (.*?):?$/gm;
const LABEL = /"(?:[^"\\]|\\.)*"|[^.]+/g;

type Subject = { constraints: string[]; attributes: Attributes };

interface Constraint {
  /** CUE for it. */
  expression: string;
  stacks: string | undefined;
  matches: ReturnType<typeof typeMatcher>;
}

interface Fault {
  path: Path;
  text: string;
}

export async function startCue(source: CueSource): Promise<Analyzer> {
  const cue = new Cue(source);
  const constraints = await cue.constraints().catch((error) => {
    cue.close();
    throw error;
  });
  const policy = source.name;
  const applying = (resource: Resource, stack: string | undefined): string[] =>
    constraints
      .filter(
        ({ stacks, matches }) => matches(resource) && (stacks === undefined || (stack && matchesStack(stacks, stack))),
      )
      .map(({ expression }) => expression);
  return {
    policies: [{ name: policy, kind: "cue", hash: source.hash, severity: "medium", level: "mandatory" }],
    parts: [],
    matches: (_, resource, stack) => applying(resource, stack).length > 0,
    resources: {
      policies: [policy],
      subject: ({ resource }, { stack }): Subject => ({
        constraints: applying(resource, stack),
        attributes: asTerraform(resource).attributes,
      }),
      async check(subjects) {
        const cases = (subjects as Subject[]).map(casesOf);
        const faults = await cue.faults(cases.flat());
        return cases.map((own, index) =>
          judge(
            policy,
            subjects[index] as Subject,
            own.map((each) => faults.get(each) ?? []),
          ),
        );
      },
    },
    close: () => cue.close(),
  };
}

/**
 * A hidden value is tried as bytes, which any constraint on it rejects, and as `_`, which leaves any condition on it
 * undecided. One that a plan does not know may also turn out to be null.
 */
function casesOf({ constraints, attributes }: Subject): string[] {
  const print = (value: Value, secret: string, unknown: string): string => {
    if (isHidden(value)) return "$secret" in value ? secret : unknown;
    if (Array.isArray(value)) return `[${value.map((item) => print(item, secret, unknown))}]`;
    if (!isObject(value)) return stringifyJson(value).replaceAll("\ufeff", "\\ufeff");
    return `{${Object.entries(value).map(([name, item]) => `${print(name, "", "")}:${print(item, secret, unknown)}`)}}`;
  };
  const texts = [print(attributes, "'?'", "'?'"), print(attributes, "_", "_"), print(attributes, "'?'", "null")];
  return Array.from(new Set(texts), (text) => [...constraints, text].join(" & "));
}

/** A fault is certain if it lies outside the hidden values, and stays whatever stands in for them. */
function judge(policy: string, { attributes }: Subject, cases: Fault[][]): Finding[] {
  const hidden = hiddenPathsIn(attributes).map((path) => path.map(String));
  const isOnHidden = ({ path }: Fault): boolean => hidden.some((each) => isWithin(path, each));
  const isCertain = (fault: Fault): boolean =>
    !isOnHidden(fault) && cases.every((faults) => faults.some(({ path }) => path.join() === fault.path.join()));
  const place = ({ path }: Fault): string =>
    formatPath(path.map((step) => (/^\d+$/.test(String(step)) ? Number(step) : step)));
  const certain = cases[0]!.filter(isCertain);
  if (certain.length > 0) {
    return [...new Set(certain.map(place))].map((at) => {
      const texts = certain.filter(
        (fault) => place(fault) === at && !/^\d+ errors in empty disjunction/.test(fault.text),
      );
      return { policy, verdict: "fail", message: (at && `${at}: `) + texts.map(({ text }) => text).join("; ") };
    });
  }
  const doubtful = cases.flat().find((fault) => !(isOnHidden(fault) && fault.text === "incomplete value _"));
  if (!doubtful) return [];
  const what = isOnHidden(doubtful) ? place(doubtful) : "a value that a constraint depends on";
  return [{ policy, verdict: "unknown", message: `${what} is secret, or not known yet` }];
}

class Cue {
  readonly #folder: string;
  readonly #files: string[];
  readonly #header: string;

  constructor(private readonly source: CueSource) {
    this.#files = Object.keys(source.files).filter((name) => !name.includes("/"));
    const names = new Set(this.#files.flatMap((name) => /^package\s+(\S+)/m.exec(source.files[name]!)?.[1] ?? []));
    this.#header = `package ${[...names][0] ?? "constraints"}`;
    // Files see each other's fields only within a package. The clause shares a line, so that line numbers stay.
    const loose = this.#files.filter((name) => !/^package\s/m.test(source.files[name]!));
    const packaged = loose.map((name) => [name, `${this.#header}, ${source.files[name]}`]);
    this.#folder = privateFolder({ ...source.files, ...Object.fromEntries(packaged) });
  }

  async constraints(): Promise<Constraint[]> {
    const { ok, stdout, stderr } = await this.#export(
      "[for type, _ in resource {[type]}, for stacks, types in overlay for type, _ in types {[type, stacks]}]",
    );
    if (!ok) throw this.#problem(stderr);
    const found = (JSON.parse(stdout) as [string, string?][]).map(([type, stacks]) => ({
      expression: `${stacks === undefined ? "resource" : `overlay[${JSON.stringify(stacks)}]`}[${JSON.stringify(type)}]`,
      stacks,
      matches: typeMatcher(type),
    }));
    if (found.length > 0) return found;
    throw new Problem("invalid", `${this.source.name} constrains no type; write \`resource: aws_s3_bucket: {…}\``);
  }

  /** `cue` keeps quiet about missing values while there are conflicts, so the cases without a fault are run again. */
  async faults(cases: string[]): Promise<Map<string, Fault[]>> {
    const faults = new Map<string, Fault[]>();
    for (let left = [...new Set(cases)]; left.length > 0; left = left.filter((each) => !faults.has(each))) {
      const { ok, stderr } = await this.#export(`{\n${left.map((each, index) => `"${index}": ${each}\n`).join("")}}`);
      if (ok) break;
      const found = [...stderr.matchAll(FAULT)];
      if (found.length === 0) throw this.#problem(stderr);
      for (const [, index, labels, text] of found) {
        const path = (labels!.match(LABEL) ?? []).map((label) => (label[0] === '"' ? label.slice(1, -1) : label));
        const each = left[Number(index)]!;
        faults.set(each, [...(faults.get(each) ?? []), { path, text: text! }]);
      }
    }
    return faults;
  }

  close(): void {
    rmSync(this.#folder, { recursive: true, force: true });
  }

  #export(value: string): ReturnType<typeof runTool> {
    writeFileSync(join(this.#folder, OWN_FILE), `${this.#header}\nresource: {}\noverlay: {}\nstatetape: ${value}\n`);
    const files = [...this.#files, OWN_FILE].map((name) => `./${name}`);
    return runTool({
      name: "cue",
      command: ["cue", "export", "--all-errors", "--expression=statetape", ...files],
      cwd: this.#folder,
      timeoutSeconds: this.source.timeoutSeconds,
      env: { CUE_REGISTRY: "none", CUE_CACHE_DIR: join(this.#folder, ".cache") },
    });
  }

  #problem(stderr: string): Problem {
    return new Problem("invalid", `${this.source.name}: ${stderr.trim().replace(/\s+/g, " ").slice(0, 600)}`);
  }
}
