// What people have decided about a stack's drift: ignore rules and acceptances.
import type { z } from "zod";
import type { DatedRule, IgnoreRule } from "../../model/drift/ignore.ts";
import type { Acceptance } from "../../model/drift/tracker.ts";
import { Problem } from "../../model/problem.ts";
import { parsePeriod } from "../../model/time.ts";
import type { Core } from "../core.ts";
import type { History } from "../history/history.ts";
import type { Draft } from "../log/draft.ts";
import type { Stream } from "../log/store.ts";
import type { RuleOrigin } from "./events.ts";
import { driftStackSettings, type ignoreRule } from "./settings.ts";
import { eventsOn } from "./stored-events.ts";

export type StoredRule = DatedRule & { origin: RuleOrigin; lifted: boolean };
type RuleText = z.output<typeof ignoreRule>;

export function decisionsOf(history: History, stream: Stream): { rules: StoredRule[]; acceptances: Acceptance[] } {
  const rules: StoredRule[] = [];
  const acceptances: Acceptance[] = [];
  for (const event of eventsOn<"drift.ignored" | "drift.unignored" | "drift.accepted">(history, stream, "decision")) {
    const { time, actor } = event;
    if (event.type === "drift.ignored") {
      rules.push({ ...event.data, actor, since: time, until: event.data.expires ?? Infinity, lifted: false });
    } else if (event.type === "drift.accepted") {
      acceptances.push({ time, actor, address: event.address!, reason: event.data.reason, ...event.raw });
    } else {
      const rule = rules.findLast(({ id }) => id === event.data.id)!;
      Object.assign(rule, { until: Math.min(rule.until, time), lifted: true });
    }
  }
  return { rules, acceptances };
}

export function standingRules(history: History, stream: Stream): StoredRule[] {
  return decisionsOf(history, stream).rules.filter(({ lifted }) => !lifted);
}

function ruleFrom(draft: Draft, text: RuleText, origin: RuleOrigin): IgnoreRule & { id: string; origin: RuleOrigin } {
  const { type, address, path, reason, expires } = text;
  const id = draft.stream.key
    .digest(`rule ${JSON.stringify([origin, type, address, path, reason, expires])}`)
    .slice(0, 8);
  return { id, origin, type, address, path, reason, expires: parsePeriod({ until: expires }, draft.now).until };
}

/** Logs the configuration file's rules where they have changed, since findings are worked out from the log alone. */
export function adoptConfiguredRules({ config, history }: Core, draft: Draft): void {
  const { drift } = config.stack(draft.stream.name, driftStackSettings);
  // A command that is run without the server's file must not lift its rules.
  if (!drift) return;
  const wanted = new Map(
    drift.ignore?.map((text) => ruleFrom(draft, text, "configuration")).map((rule) => [rule.id, rule]),
  );
  for (const { id, origin } of standingRules(history, draft.stream)) {
    if (origin === "configuration" && !wanted.delete(id)) draft.add({ type: "drift.unignored", data: { id } });
  }
  for (const data of wanted.values()) draft.add({ type: "drift.ignored", data });
}

/** Returns the rule's id. Adding the same rule again adds nothing. */
export function ignore({ log, history }: Core, stack: string, actor: string, text: RuleText): Promise<string> {
  return log.write(stack, actor, (draft) => {
    const data = ruleFrom(draft, text, "api");
    if ((data.expires ?? Infinity) <= draft.now) throw new Problem("invalid", "the rule would have expired already");
    if (!standingRules(history, history.stack(stack)).some(({ id }) => id === data.id))
      draft.add({ type: "drift.ignored", data });
    return data.id;
  });
}

export function unignore({ log, history, config }: Core, stack: string, actor: string, id: string): Promise<void> {
  return log.write(stack, actor, (draft) => {
    const rule = standingRules(history, history.stack(stack)).find((each) => each.id === id);
    if (!rule)
      throw new Problem("not-found", `${stack} has no ignore rule ${id}; \`statetape drift rules\` lists them`);
    if (rule.origin === "configuration" && config.stack(stack, driftStackSettings).drift) {
      throw new Problem("conflict", `the rule ${id} comes from the configuration file; remove it there`);
    }
    draft.add({ type: "drift.unignored", data: { id } });
  });
}
