import type { VNode } from "preact";
import { ACTIONS } from "../../../../../model/resource.ts";
import type { CheckSeries } from "../../../../drift/schemas.ts";
import type { Deployment } from "../../parts/changes.tsx";
import { toneOf } from "../../parts/text.tsx";
import { type Column, columnsOf } from "./columns.ts";

const MAX_LABELS = 30;

interface Props {
  last: number;
  deployments: Deployment[];
  checks: CheckSeries[];
}

export function Tape({ last, deployments, checks }: Props): VNode {
  const columns = columnsOf(last, deployments, checks);
  const tallest = Math.max(1, ...columns.map(({ size }) => size));
  const labelEvery = Math.ceil(columns.length / (last < 100 ? MAX_LABELS : MAX_LABELS / 2));
  // Logarithmic, or the deployment that made everything would flatten the rest.
  const heightOf = ({ size }: Column): string => `${(100 * Math.log1p(size)) / Math.log1p(tallest)}%`;
  return (
    <div class="columns" aria-hidden="true">
      {columns.map((column, index) => (
        <div key={column.first} style={{ flexGrow: column.deployments }}>
          <div class="stem">
            <div style={{ height: heightOf(column) }}>
              {ACTIONS.filter((action) => column.changes[action]).map((action) => (
                <i key={action} class={toneOf(action)} style={{ flexGrow: column.changes[action] }} />
              ))}
            </div>
          </div>
          <i class={`look ${toneOf(column.drift)}`} />
          <span class={column.failed ? "bad" : "muted"}>
            {index % labelEvery === 0 && column.first}
            {column.failed && "✕"}
          </span>
        </div>
      ))}
    </div>
  );
}
