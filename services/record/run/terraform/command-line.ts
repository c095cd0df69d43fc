// Reads a `tofu` or `terraform` command line, and divides an apply into the plan and the apply that it stands for.
import { Problem } from "../../../../model/problem.ts";

const OPERATIONS = ["plan", "apply", "destroy"] as const;

const names = (list: string): Set<string> => new Set(list.split(" "));
const TAKES_VALUE = names(
  "var var-file target target-file exclude exclude-file replace invoke out generate-config-out json-into " +
    "state state-out backup lock-timeout parallelism deprecation",
);
const APPLY_ONLY = names("auto-approve backup state-out suppress-forget-errors");
const PLAN_AND_APPLY = names("lock lock-timeout parallelism state deprecation no-color");
const VARIABLES = names("var var-file");

interface Flag {
  name: string;
  value: string | undefined;
}

export class CommandLine {
  readonly program: string;
  /** `-chdir`, which goes before every subcommand. */
  readonly globals: string[];
  readonly operation: (typeof OPERATIONS)[number];
  readonly savedPlan: string | undefined;
  readonly #flags: Flag[] = [];

  constructor([program = "", ...args]: string[], env: NodeJS.ProcessEnv) {
    this.program = program;
    this.globals = args[0]?.startsWith("-chdir=") ? args.splice(0, 1) : [];
    const operation = OPERATIONS.find((name) => name === args[0]);
    if (!operation)
      throw new Problem("invalid", `only plan, apply and destroy are recorded; run others with ${program} itself`);
    this.operation = operation;

    const words = [env[`TF_CLI_ARGS_${operation}`], env.TF_CLI_ARGS].flatMap(splitWords).concat(args.slice(1));
    while (words[0]?.startsWith("-")) this.#flags.push(takeFlag(words));
    if (words.length > (operation === "apply" ? 1 : 0))
      throw new Problem(
        "invalid",
        `too many arguments for ${operation}: options go first, and only apply takes a saved plan`,
      );
    if (this.isOn("help") || this.isOn("h")) throw new Problem("invalid", `for help, run ${program} itself`);
    this.savedPlan = words[0];
    if (operation !== "plan") this.#checkApply();
  }

  get folder(): string {
    return this.globals[0]?.slice("-chdir=".length) ?? ".";
  }

  get planArgs(): string[] {
    if (this.operation === "plan") return this.#args(() => true);
    const mode = this.operation === "destroy" ? ["-destroy"] : [];
    return [...mode, ...this.#args((name) => !APPLY_ONLY.has(name)), "-detailed-exitcode"];
  }

  /** Without the variables, which only newer tools accept beside a saved plan. */
  get applyArgs(): string[] {
    if (this.savedPlan) return this.#args((name) => name !== "json" && !VARIABLES.has(name));
    return this.#args((name) => APPLY_ONLY.has(name) || PLAN_AND_APPLY.has(name));
  }

  get variables(): string[] {
    return this.#args((name) => VARIABLES.has(name));
  }

  value(name: string): string | undefined {
    return this.#flags.findLast((flag) => flag.name === name)?.value;
  }

  /** A value that Go would not read as a boolean is off here, and the tool refuses it. */
  isOn(name: string, otherwise = false): boolean {
    const flag = this.#flags.findLast((each) => each.name === name);
    return flag ? /^(?:1|t|T|true|TRUE|True)$/.test(flag.value ?? "true") : otherwise;
  }

  #checkApply(): void {
    const foreign = this.#flags.find(({ name }) => ["out", "detailed-exitcode", "generate-config-out"].includes(name));
    if (foreign) throw new Problem("invalid", `-${foreign.name} is an option of plan, not of ${this.operation}`);
    if (this.savedPlan || this.isOn("auto-approve")) return;
    if (this.isOn("json")) throw new Problem("invalid", "-json needs -auto-approve or a saved plan");
  }

  #args(wanted: (name: string) => boolean): string[] {
    const flags = this.#flags.filter(({ name }) => wanted(name));
    return flags.map(({ name, value }) => (value === undefined ? `-${name}` : `-${name}=${value}`));
  }
}

function takeFlag(words: string[]): Flag {
  const [, name = "", given] = /^--?([^=]*)(?:=(.*))?$/s.exec(words.shift()!)!;
  if (given !== undefined || !TAKES_VALUE.has(name)) return { name, value: given };
  if (words.length === 0) throw new Problem("invalid", `-${name} needs a value`);
  return { name, value: words.shift() };
}

/** Splits as a shell would, with no expansion. */
function splitWords(text = ""): string[] {
  const unquote = (_: string, single?: string, double?: string, escaped?: string): string =>
    single ?? escaped ?? double!.replace(/\\(.)/gs, "$1");
  const words = text.match(/(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|\S)+/gs) ?? [];
  return words.map((word) => word.replace(/'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs, unquote));
}
