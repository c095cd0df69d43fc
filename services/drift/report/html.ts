import { html, raw } from "hono/html";
import type { Report } from "../schemas.ts";
import { changeOf, headingOf, sectionsOf, stackTable, storyOf, titleOf } from "./wording.ts";

const STYLE = `
body { font: 15px/1.5 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem; color: #1c2024; background: #fff }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .3rem .8rem .3rem 0; border-bottom: 1px solid #dde }
.stacks td:not(:first-child, :last-child) { white-space: nowrap }
.changes { table-layout: fixed } .changes td:first-child { width: 30% }
h3 { font-size: 1rem; margin: 1.5rem 0 .3rem; overflow-wrap: anywhere }
code { font-size: .9em; overflow-wrap: anywhere }
p { margin: .2rem 0; color: #50565e }
.drifted { color: #b3261e } .unknown { color: #8a5a00 } .clean { color: #1a7f37 }`;

/** One page that needs nothing else, so that it can be mailed or kept. */
export function reportAsHtml(report: Report): string {
  const [header, ...rows] = stackTable(report);
  const sections = sectionsOf(report).map(([title, findings]) => html`<h2>${title}</h2>${findings.map(findingAsHtml)}`);
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="content-security-policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${headingOf(report)}</title><style>${raw(STYLE)}</style></head>
<body><h1>${headingOf(report)}</h1>
<table class="stacks"><tr>${header!.map((cell) => html`<th>${cell}</th>`)}</tr>
${rows.map((row) => html`<tr>${row.map((cell, column) => html`<td class="${column === 1 ? cell : ""}">${cell}</td>`)}</tr>\n`)}</table>
${sections}</body></html>
`.toString();
}

function findingAsHtml(finding: Report["findings"][number]): ReturnType<typeof html> {
  const rows = finding.attributes.map(
    (each) => html`<tr><td><code>${each.path}</code></td><td><code>${changeOf(each)}</code></td></tr>`,
  );
  return html`<h3>${finding.stack} · ${titleOf(finding)}</h3>
${rows.length > 0 && html`<table class="changes">${rows}</table>`}${storyOf(finding).map((line) => html`<p>${line}</p>`)}\n`;
}
