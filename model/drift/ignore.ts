import { ANY, type Path, parsePattern } from "../path.ts";

/** Which differences to mute. What it leaves out matches everything, and `*` stands for any text. */
export interface IgnoreRule {
  type?: string | undefined;
  address?: string | undefined;
  /** It covers what lies inside too. Without it, a rule also covers a resource that is gone or cannot be read. */
  path?: string | undefined;
  reason: string;
  expires?: number | undefined;
}

/** A rule, and when it was in force. */
export interface DatedRule extends IgnoreRule {
  id: string;
  actor: string;
  since: number;
  /** When it expires or was lifted, whichever is first. */
  until: number;
}

export function rulesAt(rules: DatedRule[], time: number): DatedRule[] {
  return rules.filter(({ since, until }) => since <= time && time < until);
}

export function covers(rule: IgnoreRule, { type, address }: { type: string; address: string }, path: Path): boolean {
  if (!matchesGlob(rule.type ?? "*", type)) return false;
  // An address without a key or a resource also stands for the instances and the module's contents.
  if (rule.address !== undefined && !["", "[*", ".*"].some((rest) => matchesGlob(rule.address + rest, address))) {
    return false;
  }
  return parsePattern(rule.path ?? "").every(
    (step, index) => index < path.length && (step === ANY || matchesGlob(String(step), String(path[index]))),
  );
}

/** Only `*` is special, since addresses are full of brackets, quotes and slashes. */
function matchesGlob(glob: string, text: string): boolean {
  const [first = "", ...rest] = glob.split("*");
  const last = rest.pop();
  if (last === undefined) return glob === text;
  let at = text.startsWith(first) ? first.length : -1;
  for (const part of rest) {
    const found = at < 0 ? -1 : text.indexOf(part, at);
    at = found < 0 ? -1 : found + part.length;
  }
  return at >= 0 && text.length - last.length >= at && text.endsWith(last);
}
