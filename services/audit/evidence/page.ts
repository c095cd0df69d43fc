import { html, raw } from "hono/html";
import { groupBy } from "../../../model/groups.ts";
import { stringifyJson } from "../../../model/json.ts";
import { eachLeaf, formatPath } from "../../../model/path.ts";
import { type Attributes, isEmpty, type Value } from "../../../model/value.ts";
import { showTime } from "../../cli/text.ts";
import { storyOf } from "../../drift/report/wording.ts";
import type { FindingView } from "../../drift/schemas.ts";
import type { EventView } from "../../history/queries/events.ts";
import { Pacer } from "../../pacer.ts";
import type { Evidence, Section } from "./evidence.ts";

const HOUR_MS = 3600_000;

const STYLE = `
:root { color-scheme: light dark; font: 14px/1.5 system-ui, sans-serif }
body { max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem; border-bottom: 2px solid #8886 }
h3 { margin-bottom: .25rem }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .25rem 1rem .25rem 0; border-bottom: 1px solid #8884; white-space: nowrap }
td:last-child { white-space: normal; overflow-wrap: anywhere; width: 100% }
td div, .note { opacity: .75 }`;

const TITLES: Record<Section, [title: string, note: string]> = {
  deployments: [
    "Deployments",
    "The actor was authenticated; for an import, it is who imported the files. Claims are what the client said about the run.",
  ],
  approvals: ["Approvals", "Who let a plan be applied or declined it, and how."],
  policyResults: ["Policy results", "The verdicts that were recorded at the time."],
  waivers: ["Waivers", "Those that cover the stack, up to the end of the period."],
  driftChecks: [
    "Drift checks",
    "Each check, with its counts before ignore rules, and each refresh-only plan; those rules; and accepted findings.",
  ],
  access: ["Exceptional access", "Reads of a state with its secrets, refused writes, and broken locks."],
};

/** A page that needs nothing else, and runs no script. */
export async function renderEvidence(evidence: Evidence): Promise<string> {
  const { stack, since, until, time, requestedBy, checkpoint, driftFindings } = evidence;
  const sections = Object.keys(TITLES) as Section[];
  const facts = [
    ["Period", `${showTime(since) || "the start of the log"} to ${showTime(until ?? time)}`],
    ["Made", `${showTime(time)}, for ${requestedBy}`],
    ["Signing key", checkpoint.key],
    ...checkpoint.streams.map(({ name, version, head }) => [`Head of ${name}`, `v${version} ${head}`]),
  ];
  let page = `${html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Evidence for ${stack}</title>
<style>${raw(STYLE)}</style>
<h1>Evidence for ${stack}</h1>
<table>${facts.map(([name, fact]) => html`<tr><th>${name}<td>${fact}`)}</table>
<p class="note">Times are in UTC. An event that reached the log over an hour from its own time, as imported ones do, has both. To check this file: <code>statetape evidence verify FILE --public-key KEY</code></p>
<p>${sections.map((section) => html`<a href="#${section}">${TITLES[section][0]}</a> (${countOf(evidence, section)}) &emsp;`)}
<a href="#driftFindings">Drift findings</a> (${driftFindings.length})</p>
`}`;
  const pacer = new Pacer();
  for (const section of sections) {
    const [title, note] = TITLES[section];
    page += html`<h2 id="${section}">${title}</h2>\n<p class="note">${evidence[section].length > 0 ? note : "None recorded."}</p>\n`;
    for (const [heading, events] of groupsOf(evidence[section], section)) {
      page += html`${heading && html`<h3>${heading}</h3>`}<table><tr><th>Time<th>Event<th>Deployment<th>Actor<th>Details\n`;
      for (const event of events) {
        page += eventRow(event);
        if (pacer.due) await pacer.pause();
      }
      page += "</table>\n";
    }
  }
  const note = "The differences between the state and the cloud that were open at some time in the period.";
  page += html`<h2 id="driftFindings">Drift findings</h2>\n<p class="note">${driftFindings.length > 0 ? note : "None recorded."}</p>\n<table>\n`;
  for (const finding of driftFindings) {
    page += findingRow(finding);
    if (pacer.due) await pacer.pause();
  }
  // A carriage return would not survive the conversion of line ends that verifying allows for.
  return `${page}</table>\n`.replaceAll("\r", "&#13;");
}

export function countOf(evidence: Evidence, section: Section): number {
  return evidence[section].filter(({ type }) => section !== "deployments" || type === "deployment.started").length;
}

function groupsOf(events: EventView[], section: Section): [heading: string, events: EventView[]][] {
  if (section !== "deployments") return events.length > 0 ? [["", events]] : [];
  return [...groupBy(events, ({ deployment }) => deployment ?? Infinity)]
    .sort(([a], [b]) => a - b)
    .map(([number, group]) => {
      const outcome = (group.find(({ type }) => type === "deployment.finished")?.data as Attributes | undefined)
        ?.outcome;
      return [
        number === Infinity ? "Plans outside any deployment" : `Deployment ${number}: ${outcome ?? "not finished"}`,
        group,
      ];
    });
}

function eventRow({ time, recordedAt, type, version, deployment, actor, address, data }: EventView): string {
  const details: string[] = [];
  eachLeaf(data, (value: Value, path) => {
    if (!isEmpty(value))
      details.push(`${formatPath(path)}: ${typeof value === "string" ? value : stringifyJson(value)}`);
  });
  const isLate = Math.abs(Date.parse(recordedAt) - Date.parse(time)) > HOUR_MS;
  const when = html`${showTime(time)}${isLate && html`<div>logged ${showTime(recordedAt)}</div>`}`;
  return `${html`<tr><td>${when}<td>v${version} ${type}<td>${deployment}<td>${actor}<td>${address}<div>${details.join(" · ")}</div>\n`}`;
}

function findingRow(finding: FindingView): string {
  const { firstSeen, kind, address, attributes } = finding;
  const differences = attributes.map(
    ({ path, before, after }) => `${path}: ${stringifyJson(before)} → ${stringifyJson(after)}`,
  );
  const lines = [...differences, ...storyOf(finding)].map((line) => html`<div>${line}</div>`);
  return `${html`<tr><td>${showTime(firstSeen)}<td>${kind}<td>${address}${lines}\n`}`;
}
