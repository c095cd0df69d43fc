// Turns the user's `pulumi` command line into a preview, and the operation that follows it.
import { Problem } from "../../../model/problem.ts";

const OPERATIONS: Record<string, Operation> = {
  up: "up",
  update: "up",
  preview: "preview",
  pre: "preview",
  destroy: "destroy",
  down: "destroy",
  dn: "destroy",
  refresh: "refresh",
};
const SHORT: Record<string, string> = {
  ...{ s: "stack", C: "cwd", c: "config", m: "message", p: "parallel", t: "target", v: "verbose", x: "exclude" },
  ...{ y: "yes", f: "skip-preview", r: "refresh", j: "json", h: "help" },
};
const TAKES_VALUE = new Set([
  ...["stack", "cwd", "config", "message", "parallel", "target", "verbose", "exclude", "color", "config-file"],
  ...["event-log", "plan", "secrets-provider", "profiling", "tracing", "import-pending-creates"],
]);
/** They are about confirming, or about what happens after the preview, and a preview refuses them. */
const NOT_FOR_PREVIEW = new Set([
  ...["continue-on-error", "plan", "secrets-provider", "show-full-output", "strict", "remove"],
  ...["clear-pending-creates", "import-pending-creates"],
]);
const REPLACED = new Set(["yes", "skip-preview", "event-log"]);

export type Operation = "up" | "preview" | "destroy" | "refresh";

export interface PulumiCommand {
  operation: Operation;
  preview: string[];
  /** Missing if the command only previews. */
  apply?: string[] | undefined;
  confirmed: boolean;
  interactive: boolean;
  folder?: string | undefined;
  /** Those that say which stack it is about. */
  location: string[];
  /** Where the user asked for an event log of their own. */
  eventLog?: string | undefined;
}

/** A flag with its value, or a bare word. */
interface Argument {
  flag?: string;
  value?: string | undefined;
  words: string[];
}

export function parseCommand(args: string[], env: NodeJS.ProcessEnv): PulumiCommand {
  const given = split(args);
  const word = given.find(({ flag }) => flag === undefined);
  const name = word?.words[0] ?? "";
  if (!Object.hasOwn(OPERATIONS, name)) {
    throw new Problem("invalid", "only pulumi up, preview, refresh and destroy can be recorded");
  }
  const operation = OPERATIONS[name]!;
  const find = (flag: string): Argument | undefined => given.findLast((argument) => argument.flag === flag);
  const isOn = (flag: string): boolean => isTrue(find(flag) && (find(flag)!.value ?? "true"));
  const words = (keep: (flag: string) => boolean): string[] =>
    given.filter((argument) => argument !== word && keep(argument.flag ?? "")).flatMap((argument) => argument.words);
  if (isOn("help")) throw new Problem("invalid", "for help, run pulumi itself");
  if (isOn("remove")) throw new Problem("invalid", "--remove would delete the stack before its state is recorded");

  // An update that has not refreshed writes a parent as it was, and so deletes the children that it has gained since.
  const refresh = operation === "refresh" || find("refresh") ? [] : ["--refresh"];
  const isKept = (flag: string): boolean => !REPLACED.has(flag) && flag !== "preview-only";
  const previewing = operation === "up" || operation === "preview" ? ["preview"] : [operation, "--preview-only"];
  const applies = operation !== "preview" && !isOn("preview-only");
  return {
    operation,
    preview: [...previewing, ...refresh, ...words((flag) => isKept(flag) && !NOT_FOR_PREVIEW.has(flag))],
    apply: applies ? [operation, "--yes", "--skip-preview", ...refresh, ...words(isKept)] : undefined,
    confirmed: isOn("yes") || isOn("skip-preview") || isTrue(env.PULUMI_SKIP_CONFIRMATIONS),
    interactive: !isOn("non-interactive"),
    folder: find("cwd")?.value,
    location: words((flag) => flag === "stack" || flag === "cwd"),
    eventLog: find("event-log")?.value,
  };
}

function isTrue(text: string | undefined): boolean {
  return /^(?:1|t|true)$/i.test(text ?? "");
}

function split(args: string[]): Argument[] {
  const found: Argument[] = [];
  const rest = [...args];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [, long, short, tail = ""] = /^(?:--([^=]+)|-(\w))(.*)$/s.exec(word) ?? [];
    const flag = long ?? (short && (SHORT[short] ?? short));
    if (!flag) found.push({ words: [word] });
    else if (tail.startsWith("=")) found.push({ flag, value: tail.slice(1), words: [word] });
    else if (TAKES_VALUE.has(flag)) {
      const value = tail || rest.shift();
      found.push({ flag, value, words: tail || value === undefined ? [word] : [word, value] });
    } else {
      // Short flags can be run together, as in -yf.
      if (tail) rest.unshift(`-${tail}`);
      found.push({ flag, words: [short ? `-${short}` : word] });
    }
  }
  return found;
}
