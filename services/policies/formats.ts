// Findings for other programs: spreadsheets, pull requests, code scanning and test reports.
import { hash } from "node:crypto";
import manifest from "../../package.json" with { type: "json" };
import { printable, showTime } from "../cli/text.ts";
import { formatCsv } from "../csv.ts";
import { markdownTable, markdownText } from "../markdown.ts";
import type { Format, Totals } from "./schemas.ts";
import {
  type AnyFinding,
  causeOf,
  counts,
  deploymentsOf,
  detailsOf,
  itemsOf,
  lastedOf,
  type Results,
  subjectOf,
  summaryOf,
  titleOf,
  verdictOf,
} from "./wording.ts";

type Policy = Results["policies"][number];

export function formatFindings(format: Format, results: Results): string {
  const items = itemsOf(results);
  // A comparison can have findings of a policy that only its old side has.
  const others = new Map(items.map(({ policy: name, severity, level }) => [name, { name, severity, level }]));
  for (const { name } of results.policies) others.delete(name);
  const policies = [
    ...results.policies,
    ...[...others.values()].map((other) => ({ ...other, hash: "", matched: 0, notes: [] })),
  ];
  return { csv, markdown, sarif, junit }[format](policies, items);
}

const COLUMNS =
  "policy stack address verdict severity level message chain from to after cause since until open seconds actor who introduced blocks waiver change";

/** A policy's note gets a row too, so that one which checked nothing does not look clean. */
function csv(policies: Policy[], items: AnyFinding[]): string {
  const columns = COLUMNS.split(" ");
  const records: Record<string, unknown>[] = [
    ...items.map((item) => {
      const blocks = Array.isArray(item.blocks) ? item.blocks.join(" ") : item.blocks;
      return {
        ...item,
        address: item.address && subjectOf(item),
        chain: item.chain.join(" → "),
        blocks,
        waiver: item.waiver?.id,
      };
    }),
    ...policies.flatMap(({ name, notes }) => notes.map((message) => ({ policy: name, verdict: "note", message }))),
  ];
  return formatCsv([columns, ...records.map((record) => columns.map((column) => record[column]))]);
}

function markdown(policies: Policy[], items: AnyFinding[]): string {
  const columns: [string, (item: AnyFinding) => string | undefined][] = [
    ["Change", (item) => item.change],
    ["Verdict", verdictOf],
    ["Stack", (item) => item.stack],
    ["Resource", subjectOf],
    ["Deployments", deploymentsOf],
    ["Since", (item) => showTime(item.since)],
    ["Lasted", lastedOf],
    ["Introduced by", causeOf],
    ["Why", (item) => detailsOf(item).join("; ")],
  ];
  const sections = policies.flatMap((policy) => {
    const own = items.filter((item) => item.policy === policy.name);
    const used = columns.filter(([, cell]) => own.some(cell));
    const rows = [used.map(([title]) => title), ...own.map((item) => used.map(([, cell]) => cell(item) ?? ""))];
    const summary = policy.failing === undefined ? [] : [summaryOf(policy as Policy & Totals)];
    const lines = [policy.description ?? [], summary, policy.notes].flat().map(markdownText);
    return [`## ${markdownText(titleOf(policy))}`, ...lines, ...(own.length > 0 ? [markdownTable(rows)] : [])];
  });
  return `${["# Policy findings", ...sections].join("\n\n")}\n`;
}

const SECURITY_SEVERITY = { low: "2.0", medium: "5.5", high: "8.0", critical: "9.5" };
const BASELINE: Record<string, string> = { "newly failing": "new", "newly passing": "absent", unchanged: "unchanged" };

/** SARIF 2.1.0. */
function sarif(policies: Policy[], items: AnyFinding[]): string {
  // In SARIF's messages, brackets make links and braces placeholders.
  const message = (text: string): { text: string } => ({
    text: text.replace(/[\\[\]]/g, "\\$&").replace(/[{}]/g, "$&$&"),
  });
  const rules = policies.map(({ name, description, severity }) => ({
    id: name,
    shortDescription: message(description ?? name),
    properties: { "security-severity": SECURITY_SEVERITY[severity] },
  }));
  const results = items.map((item) => {
    const { policy, stack, address, verdict, waiver, change, chain: _, message: __, ...properties } = item;
    return {
      ruleId: policy,
      ruleIndex: policies.findIndex(({ name }) => name === policy),
      kind: verdict === "fail" ? "fail" : "open",
      level: verdict !== "fail" ? "none" : item.level === "mandatory" ? "error" : "warning",
      message: message([subjectOf(item), detailsOf(item).join("; ")].join(": ")),
      locations: [
        {
          // A state has no source file, but code scanning drops a result that names none.
          physicalLocation: {
            artifactLocation: { uri: encodeURIComponent(stack ?? "plan") },
            region: { startLine: 1 },
          },
          logicalLocations: item.chain.map((fullyQualifiedName) => ({ fullyQualifiedName, kind: "resource" })),
        },
      ],
      partialFingerprints: { "statetape/v1": hash("sha256", JSON.stringify([policy, stack, address, item.since])) },
      suppressions: waiver && [{ kind: "external", status: "accepted", justification: waiver.reason }],
      baselineState: BASELINE[change ?? ""],
      properties: { stack, verdict, ...properties },
    };
  });
  const notes = policies.flatMap(({ name, notes }) =>
    notes.map((note) => ({ level: "warning", message: message(`${name}: ${note}`) })),
  );
  const run = {
    tool: { driver: { name: "statetape", version: manifest.version, rules } },
    invocations: [
      { executionSuccessful: items.every(({ verdict }) => verdict !== "error"), toolExecutionNotifications: notes },
    ],
    results,
  };
  return `${JSON.stringify({ $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] }, null, 2)}\n`;
}

interface TestCase {
  name: string;
  element?: "failure" | "error" | "skipped";
  message: string;
}

/** A suite for each policy, and a case for each finding. A policy without findings has one case of its own. */
function junit(policies: Policy[], items: AnyFinding[]): string {
  const xml = (text: string): string =>
    printable(text)
      .replace(/[\p{Cs}\ufffe\uffff]/gu, "\ufffd")
      .replace(/[&<>"]/g, (char) => `&#${char.charCodeAt(0)};`);
  const suites = policies.flatMap(({ name, matched, notes }) => {
    const cases = items.filter((item) => item.policy === name).map(testCaseOf);
    if (cases.length === 0)
      cases.push({ name, element: matched === 0 ? "skipped" : undefined, message: notes.join("; ") });
    const count = (element: string): number => cases.filter((each) => each.element === element).length;
    const totals = `tests="${cases.length}" failures="${count("failure")}" errors="${count("error")}" skipped="${count("skipped")}"`;
    const lines = cases.map(({ name: subject, element, message }) => {
      const inside = element ? `<${element} message="${xml(message)}"/>` : "";
      return `    <testcase classname="${xml(name)}" name="${xml(subject)}">${inside}</testcase>`;
    });
    return [`  <testsuite name="${xml(name)}" ${totals}>`, ...lines, "  </testsuite>"];
  });
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    '<testsuites name="statetape">',
    ...suites,
    "</testsuites>",
    "",
  ].join("\n");
}

function testCaseOf(item: AnyFinding): TestCase {
  const name = [item.stack, subjectOf(item), deploymentsOf(item), item.change].filter(Boolean).join(" ");
  const element = item.verdict === "error" ? "error" : counts(item) ? "failure" : "skipped";
  return { name, element, message: `${verdictOf(item)}: ${detailsOf(item).join("; ")}` };
}
