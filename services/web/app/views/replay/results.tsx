import type { VNode } from "preact";
import { groupBy } from "../../../../../model/groups.ts";
import type { Report } from "../../../../policies/schemas.ts";
import { itemsOf, showDuration, summaryOf } from "../../../../policies/wording.ts";
import { useSome } from "../../parts/lists.tsx";
import { Empty, Notice } from "../../parts/states.tsx";
import { count } from "../../parts/text.tsx";
import { Bars } from "./bars.tsx";

export function Results({ report }: { report: Report }): VNode {
  const { ranges, policies, against = [], totals, deployments } = report;
  const items = itemsOf(report);
  const affected = groupBy(items, ({ stack }) => stack);
  const [some, more] = useSome(ranges.filter(({ stack }) => affected.has(stack)));
  if (ranges.length === 0) return <Notice>No deployment is in the range, so nothing was checked.</Notice>;
  const notes = new Set(
    [...policies, ...against].flatMap(({ name, notes }) => notes.map((note) => `${name}: ${note}`)),
  );
  return (
    <>
      <div class="tiles">
        {tilesOf(report).map(([title, value, tone]) => (
          <div key={title} class="card">
            {title}
            <strong class={value === 0 ? "muted" : tone}>{value}</strong>
          </div>
        ))}
      </div>
      <p class="muted">
        Replayed {count(deployments, "deployment")} of {count(ranges.length, "stack")}: {summaryOf(totals)}.
      </p>
      {notes.size > 0 && (
        <details class="card" open={notes.size === 1}>
          <summary class="warn">{count(notes.size, "note")}</summary>
          <p class="lines">{[...notes].join("\n")}</p>
        </details>
      )}
      {items.length === 0 && (
        <div class="card">
          <Empty title={totals.matched > 0 ? "Nothing would have failed" : "The policy checked no resource"} />
        </div>
      )}
      {some.map((range) => (
        <Bars
          key={range.stack}
          range={range}
          items={affected.get(range.stack)!}
          compares={report.added !== undefined}
        />
      ))}
      {more}
    </>
  );
}

function tilesOf({ totals, added, removed, unchanged }: Report): [title: string, number | string, tone?: string][] {
  if (added) {
    return [
      ["Newly failing", added.length, "bad"],
      ["Newly passing", removed!.length, "good"],
      ["Failing in both", unchanged!.length],
    ];
  }
  return [
    ["Failing findings", totals.failing, "bad"],
    ["Still open", totals.open, "bad"],
    ["Deployments it would have blocked", totals.blocked],
    ["Exposed for", totals.failing && showDuration(totals.exposedSeconds)],
  ];
}
