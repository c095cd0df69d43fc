import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { allInstances } from "../../../../../model/dependencies.ts";
import { printable } from "../../../../cli/text.ts";
import { useCall } from "../../load.ts";
import { stackHref } from "../../location.ts";
import { count, shortName, toneOf } from "../../parts/text.tsx";
import type { Moment } from "../stack/moment.ts";
import type { Box } from "./fold.ts";
import type { Drawing } from "./layout.ts";

const MAX_LABEL = 30;

export function Picture({ drawing, ...moment }: Moment & { drawing: Drawing }): VNode {
  const { stack, deployment, query } = moment;
  const [active, setActive] = useState<string>();
  const [fits, setFits] = useState(true);
  const actionOf = useActions(moment);
  const { width, height, boxes, edges } = drawing;
  return (
    <>
      <div class="bar muted">
        <span class="rest">
          A box depends on those to its left.
          {boxes.some((box) => box.count > 1) && " To fit, some stand for many resources: choose one to look inside."}
          {actionOf && ` Those that #${deployment.number} changed are coloured.`}
        </span>
        <button type="button" onClick={() => setFits(!fits)}>
          {fits ? "Actual size" : "Fit to width"}
        </button>
      </div>
      <div class={fits ? "graph fits" : "graph"}>
        <svg viewBox={`0 0 ${width} ${height}`} width={width} aria-label="Dependency graph">
          <title>Dependency graph</title>
          {edges.map(({ from, to, line }) => (
            <path key={`${from} ${to}`} d={line} class={active === from || active === to ? "active" : undefined} />
          ))}
          {boxes.map((box) => (
            <a
              key={box.id}
              href={hrefOf(box, moment)}
              class={`node ${toneOf(actionOf?.(box))}`}
              aria-current={query.address !== undefined && box.members[0]!.distance === 0}
              onPointerEnter={() => setActive(box.id)}
              onPointerLeave={() => setActive(undefined)}
              onFocus={() => setActive(box.id)}
            >
              <Shape box={box} home={stack} />
            </a>
          ))}
        </svg>
      </div>
    </>
  );
}

/** What the deployment did to any resource in a box. Missing unless one page has all of its changes. */
function useActions({ stack, at, deployment }: Moment): ((box: Box) => string | undefined) | undefined {
  const query = { from: deployment.number - 1, to: at };
  const { data, busy } = useCall("GET /stacks/{stack}/diff", { params: { stack }, query });
  if (!data || busy || data.next) return undefined;
  const actions = new Map(
    data.changes.flatMap(({ address, action }) => [address, allInstances(address)].map((name) => [name, action])),
  );
  return ({ members }) =>
    members.map((node) => node.stack === stack && actions.get(node.address)).find(Boolean) || undefined;
}

function hrefOf({ level, name, members }: Box, { stack: home, at: point, instant, deployment, query }: Moment): string {
  const { stack } = members[0]!;
  const at = stack === home ? point : query.at && (instant ?? deployment.finished);
  if (level === "instance") return stackHref(stack, "resource", { address: name, at });
  return level === "module"
    ? stackHref(stack, "graph", { address: name, at })
    : stackHref(stack, "", { filter: name, at });
}

function Shape({ box, home }: { box: Drawing["boxes"][number]; home: string }): VNode {
  const { x, y, width, height, level, name, members } = box;
  const { stack, type } = members[0]!;
  const clip = (text: string): string => printable(text.length > MAX_LABEL ? `…${text.slice(1 - MAX_LABEL)}` : text);
  const [size, place] = [count(box.count, "resource"), stack === home ? "" : ` in ${stack}`];
  const [kind, label] =
    level === "module" || level === "type"
      ? [size, name]
      : [type, shortName(name).replace(`${type}.`, "") + (box.count > 1 ? ` ×${box.count}` : "")];
  return (
    <g transform={`translate(${x} ${y})`}>
      <title>{printable(name + place)}</title>
      {box.count > 1 && <rect x={3} y={3} width={width} height={height} rx={6} />}
      <rect width={width} height={height} rx={6} />
      <text x={10} y={15} class="type">
        {clip(kind + place)}
      </text>
      <text x={10} y={30}>
        {clip(label)}
      </text>
    </g>
  );
}
