import type { VNode } from "preact";
import { groupBy } from "../../../../../model/groups.ts";
import { showTime } from "../../../../cli/text.ts";
import type { Range } from "../../../../policies/schemas.ts";
import {
  type AnyFinding,
  causeOf,
  deploymentsOf,
  detailsOf,
  lastedOf,
  subjectOf,
  verdictOf,
} from "../../../../policies/wording.ts";
import { stackHref } from "../../location.ts";
import { useSome } from "../../parts/lists.tsx";
import { Address, Badge, toneOf } from "../../parts/text.tsx";

const MAX_TICKS = 15;
const MAX_STORIES = 3;

/** Which findings each column of bars shows, by what a comparison says of them. */
const SIDES = {
  Old: ["newly passing", "unchanged", "undecided in the old version"],
  New: ["newly failing", "unchanged", "undecided in the new version"],
};
const CHANGE_TONES: Record<string, string> = { "newly passing": "good", unchanged: "plain" };

interface Props {
  range: Range;
  items: AnyFinding[];
  compares: boolean;
}

/** A stack's findings, one row for each resource and policy, along its deployments. */
export function Bars({ range, items, compares }: Props): VNode {
  // The two versions of a policy may have different names.
  const rows = groupBy(items, (item) => `${subjectOf(item)} ${compares ? "" : item.policy}`);
  const [some, more] = useSome([...rows]);
  const sides = compares ? Object.entries(SIDES) : ([["Deployments", undefined]] as const);
  return (
    <section class={compares ? "card findings compares" : "card findings"} aria-label={range.stack}>
      <div>
        <h2>
          <a href={stackHref(range.stack)}>{range.stack}</a>
        </h2>
        {sides.map(([title]) => (
          <Axis key={title} title={title} range={range} />
        ))}
      </div>
      {some.map(([subject, own]) => (
        <div key={subject}>
          <Stories stack={range.stack} items={own} />
          {sides.map(([title, changes]) => (
            <Track key={title} range={range} items={own.filter(({ change }) => changes?.includes(change!) ?? true)} />
          ))}
        </div>
      ))}
      {more}
    </section>
  );
}

function spanOf({ from, to }: Range, first: number, last: number): { left: string; width: string } {
  const percent = (deployments: number): string => `${(100 * deployments) / (to - from + 1)}%`;
  return { left: percent(Math.max(0, first - from)), width: percent(last - first + 1) };
}

function Axis({ title, range }: { title: string; range: Range }): VNode {
  const length = range.to - range.from + 1;
  const every = Math.ceil(length / (range.to < 1000 ? MAX_TICKS : MAX_TICKS / 2));
  const ticks = Array.from({ length: Math.ceil(length / every) }, (_, index) => range.from + index * every);
  return (
    <div class="axis">
      <h3>{title}</h3>
      {ticks.map((tick) => (
        <span key={tick} style={spanOf(range, tick, tick)}>
          {tick}
        </span>
      ))}
    </div>
  );
}

function whenOf(item: AnyFinding): string {
  const deployments = deploymentsOf(item).replace(/(?=\d)/, "#");
  return `${deployments} · since ${showTime(item.since)} · ${lastedOf(item)} · ${causeOf(item)}`;
}

/** Each policy has a line of its own, so that no bar hides another. */
function Track({ range, items }: { range: Range; items: AnyFinding[] }): VNode {
  const lines = items.length === 0 ? [[]] : [...groupBy(items, ({ policy, cause }) => `${policy} ${cause}`).values()];
  return (
    <div>
      {lines.map((line, index) => (
        <div key={index} class="track">
          {line.map((item) => {
            const { from, to, after, change, policy, message } = item;
            const tone = CHANGE_TONES[change!] ?? toneOf(verdictOf(item));
            return (
              <a
                key={`${item.since} ${from} ${message}`}
                class={`${tone} ${after === undefined ? "" : "hatched"}`}
                style={spanOf(range, from ?? after!, to ?? after!)}
                href={stackHref(range.stack, "changes", { at: from ?? after })}
                title={`${policy}: ${message}\n${whenOf(item)}`}
              >
                {deploymentsOf(item).replace("after ", "")}
              </a>
            );
          })}
        </div>
      ))}
    </div>
  );
}

function Stories({ stack, items }: { stack: string; items: AnyFinding[] }): VNode {
  const stories = items.map((item) => (
    <div key={`${item.policy} ${item.since} ${item.change} ${item.message}`} class="story">
      <Badge word={CHANGE_TONES[item.change!] ? item.change!.replace("newly ", "") : verdictOf(item)}>
        {item.change ?? verdictOf(item)}
      </Badge>{" "}
      {item.policy}: <span class="lines">{detailsOf(item).join("\n")}</span>
      <small>{whenOf(item)}</small>
    </div>
  ));
  return (
    <div>
      <Address {...items[0]!} stack={stack} at={items[0]!.from ?? items[0]!.after} />
      {stories.slice(0, MAX_STORIES)}
      {stories.length > MAX_STORIES && (
        <details>
          <summary>{stories.length - MAX_STORIES} more</summary>
          {stories.slice(MAX_STORIES)}
        </details>
      )}
    </div>
  );
}
