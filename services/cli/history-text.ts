import type { z } from "zod";
import { eachLeaf, formatPath } from "../../model/path.ts";
import { type Action, keyOf } from "../../model/resource.ts";
import type { PeriodText } from "../../model/time.ts";
import type { Attributes, Value } from "../../model/value.ts";
import type { Reply } from "../api/client.ts";
import type { change, point } from "../api/schemas.ts";
import { plural, printable, showTime, showValue, table } from "./text.ts";

type Change = z.input<typeof change>;

export const SIGNS: Record<Action, string> = {
  create: "+",
  update: "~",
  replace: "±",
  move: ">",
  delete: "-",
  forget: "/",
};

export function showStacks({ stacks }: Reply<"GET /stacks">): string[] {
  if (stacks.length === 0) return ["No stacks yet. Point a backend at the server, or run `statetape import`."];
  const rows = stacks.map(({ name, deployments, resources, opaque, last, lock }) => {
    return [
      name,
      deployments,
      opaque ? "opaque" : resources,
      showTime(last?.time),
      last?.actor,
      lock && `${lock.actor} since ${showTime(lock.time)}`,
    ];
  });
  return table([["STACK", "DEPLOYMENTS", "RESOURCES", "LAST DEPLOYED", "BY", "LOCKED BY"], ...rows]);
}

export function showPeriod({ since, until }: PeriodText): string {
  return `${since ? ` since ${showTime(since)}` : ""}${until ? ` until ${showTime(until)}` : ""}`;
}

export function showDeployments(result: Reply<"GET /deployments">): string[] {
  const rows = result.deployments.map((deployment) => {
    const { stack, number, time, approximate, actor, claims, source, outcome, serial, resources, opaque } = deployment;
    const counts = Object.entries(deployment.changes).map(([action, count]) => `${count} ${action}`);
    const [when, by] = [(approximate ? "~" : "") + showTime(time), claims.who ? `${actor} (${claims.who})` : actor];
    return [
      stack,
      number,
      when,
      by,
      claims.commit?.slice(0, 8),
      source,
      outcome,
      serial,
      opaque ? "opaque" : resources,
      counts.join(", "),
    ];
  });
  const columns = "STACK # TIME ACTOR COMMIT SOURCE OUTCOME SERIAL RESOURCES CHANGES".split(" ");
  return [...periodHeading(result, plural(rows.length, "deployment")), ...table([columns, ...rows])];
}

/** Says what the times of a period were read as. */
function periodHeading(period: PeriodText, subject: string): string[] {
  return showPeriod(period) === "" ? [] : [subject + showPeriod(period), ""];
}

function showPoint({ deployment, time, instant }: z.input<typeof point>): string {
  return `deployment ${deployment}${time ? ` (${showTime(time)})` : ""}${instant ? `, as of ${showTime(instant)}` : ""}`;
}

export function showState(
  { at, resources, outputs }: Reply<"GET /stacks/{stack}/state">,
  { attributes }: { attributes: boolean },
): string[] {
  const nameOf = (resource: (typeof resources)[number]): string =>
    keyOf(resource) + (resource.tainted ? " (tainted)" : "");
  const listed = attributes
    ? resources
        .flatMap((resource) => [printable(nameOf(resource)), ...showAttributes(resource.attributes), ""])
        .slice(0, -1)
    : table([
        ["ADDRESS", "ID"],
        ...resources.map((resource) => [
          nameOf(resource),
          showValue(resource.attributes.id ?? "").replace(/^"|"$/g, ""),
        ]),
      ]);
  const shownOutputs =
    attributes || Object.keys(outputs).length === 0 ? [] : ["", "Outputs", ...showAttributes(outputs)];
  return [`${plural(resources.length, "resource")} at ${showPoint(at)}`, "", ...listed, ...shownOutputs];
}

function showAttributes(attributes: Record<string, unknown>): string[] {
  const rows = new Map<string, Value>();
  eachLeaf(attributes as Attributes, (value, path) => {
    const isSecret = path.at(-1) === "$secret";
    rows.set(formatPath(isSecret ? path.slice(0, -1) : path), isSecret ? { $secret: value } : value);
  });
  return table(
    Array.from(rows, ([path, value]) => [path, showValue(value)]),
    "    ",
  );
}

export function showEvents({ events, ...period }: Reply<"GET /stacks/{stack}/events">): string[] {
  const rows = events.map(({ version, time, actor, deployment, type, address, data }) => {
    const details = Object.entries(data as object).filter(
      ([, value]) => value !== "" && value !== false && showValue(value) !== "{}",
    );
    const text = details
      .map(([name, value]) => `${name}=${typeof value === "string" ? value : showValue(value)}`)
      .join(" ");
    return [`v${version}`, showTime(time), actor, deployment, type, [address ?? [], text].flat().join("  ")];
  });
  return [
    ...periodHeading(period, plural(rows.length, "event")),
    ...table([["VERSION", "TIME", "ACTOR", "#", "EVENT", "DETAILS"], ...rows]),
  ];
}

export function showChange(change: Change, { withValues = false } = {}): string[] {
  const { action, movedFrom, tainted, attributes } = change;
  const notes = [
    movedFrom ? `moved from ${movedFrom}` : action,
    ...(tainted === undefined ? [] : [tainted ? "tainted" : "untainted"]),
  ];
  const isWhole = action === "create" || action === "delete" || action === "forget";
  const rows =
    isWhole && !withValues
      ? []
      : attributes.map(({ path, before, after }) => [path, `${showValue(before)} → ${showValue(after)}`]);
  return [printable(`${SIGNS[action]} ${keyOf(change)} (${notes.join(", ")})`), ...table(rows, "    ")];
}

export function showDiff({ from, to, changes }: Reply<"GET /stacks/{stack}/diff">): string[] {
  return [
    `${plural(changes.length, "change")} from ${showPoint(from)} to ${showPoint(to)}`,
    "",
    ...changes.flatMap((change) => showChange(change)),
  ];
}

export function showHistory({ changes }: Reply<"GET /stacks/{stack}/history">): string[] {
  const shown = changes.flatMap((change) => {
    return [
      printable(`Deployment ${change.deployment}, ${showTime(change.time)}, ${change.actor}`),
      ...showChange(change),
      "",
    ];
  });
  return shown.slice(0, -1);
}

export function showBlame({ attributes }: Reply<"GET /stacks/{stack}/blame">): string[] {
  const rows = attributes.map(({ deployment, time, actor, path, value }) => [
    deployment,
    showTime(time),
    actor,
    path,
    showValue(value),
  ]);
  return table([["#", "TIME", "ACTOR", "ATTRIBUTE", "VALUE"], ...rows]);
}
