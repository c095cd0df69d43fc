import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { ACTIONS } from "../../../../../model/resource.ts";
import type { CheckSeries } from "../../../../drift/schemas.ts";
import { client } from "../../api.ts";
import { useKeys } from "../../keys.ts";
import { useAll, useLoad } from "../../load.ts";
import { hrefWith, navigate } from "../../location.ts";
import { Counts, type Deployment } from "../../parts/changes.tsx";
import { Field, Form, useSettling } from "../../parts/forms.tsx";
import { Once } from "../../parts/lists.tsx";
import { Failure } from "../../parts/states.tsx";
import { Badge, Time, toneOf } from "../../parts/text.tsx";
import { type Column, columnsOf } from "./columns.ts";
import type { Moment } from "./moment.ts";

const MAX_LABELS = 30;

interface Props {
  stack: string;
  last: number;
  /** That of the last deployment. */
  outcome: string | undefined;
  at: string | undefined;
  moment: Moment | undefined;
}

export function Timeline({ stack, last, outcome, at, moment }: Props): VNode {
  const params = { stack };
  const history = useLoad([stack, last, outcome], (signal) =>
    client.all("GET /stacks/{stack}/deployments", "deployments", { params, signal }),
  );
  const drift = useAll("GET /stacks/{stack}/drift/checks", "checks", { params }, { live: true });
  const [value, scrub] = useSettling(
    "at",
    /^\d+$/.test(at ?? "") ? at! : String((at && moment?.deployment.number) || last),
  );
  const number = Math.max(1, Math.min(last, Number(value)));
  const step = (by: number): void => scrub(String(Math.max(1, Math.min(last, number + by))));
  useKeys({ "[": () => step(-1), "]": () => step(1) });
  const shown = moment?.deployment.number === number ? moment.deployment : history.data?.deployments[number - 1];
  const tape = useMemo(
    () => <Tape last={last} deployments={history.data?.deployments ?? []} checks={drift.data?.checks ?? []} />,
    [last, history.data, drift.data],
  );
  return (
    <section class="card" aria-label="Timeline">
      <div class="bar">
        <h2>Deployment #{number}</h2>
        {shown && <Badge word={shown.outcome} />}
        {shown && <Counts {...shown} />}
        <Form class="inline push" onSubmit={(fields) => navigate(hrefWith(fields))}>
          <Field label="Go to" name="at" value={at} placeholder="a number, or 2 days ago" />
        </Form>
        <button type="button" aria-label="Earlier" title="Earlier: [" onClick={() => step(-1)}>
          ←
        </button>
        <button type="button" aria-label="Later" title="Later: ]" onClick={() => step(1)}>
          →
        </button>
      </div>
      <div class="timeline">
        <div class="lanes">
          <span>Changes</span>
          <span>Drift</span>
        </div>
        <div class="tape" style={{ "--count": last, "--at": number }}>
          <div class="head" />
          <Once>{tape}</Once>
          <input
            type="range"
            aria-label="Deployment"
            aria-valuetext={`${number} of ${last}`}
            min={1}
            max={last}
            value={number}
            onInput={(event) => scrub(event.currentTarget.value)}
          />
        </div>
      </div>
      <Failure {...history} />
      <Failure {...drift} />
      <dl class="facts">
        {shown && <Facts deployment={shown} instant={moment?.instant} checks={drift.data?.checks} />}
      </dl>
    </section>
  );
}

function Tape({
  last,
  deployments,
  checks,
}: {
  last: number;
  deployments: Deployment[];
  checks: CheckSeries[];
}): VNode {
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
          <i class={`look ${column.drift ? toneOf(column.drift) : ""}`} />
          <span class={column.failed ? "bad" : "muted"}>
            {index % labelEvery === 0 && column.first}
            {column.failed && "✕"}
          </span>
        </div>
      ))}
    </div>
  );
}

interface FactsProps {
  deployment: Deployment;
  instant: string | undefined;
  checks: CheckSeries[] | undefined;
}

function Facts({ deployment, instant, checks }: FactsProps): VNode {
  const after = checks?.filter((check) => check.deployment === deployment.number).map(({ status }) => status);
  const { time, approximate, actor, source, claims } = deployment;
  const facts = [
    ...(instant ? [["as of", <Time key="instant" time={instant} />] as const] : []),
    [approximate ? "started about" : "started", <Time key="time" time={time} />] as const,
    ["actor", actor],
    ["source", source],
    ["drift after it", after ? [...new Set(after.toReversed())].join(", ") || "not checked" : "–"],
    ...Object.entries(claims).map(([name, text]) => [`${name} (claimed)`, text]),
  ];
  return (
    <>
      {facts.map(([name, text]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{text}</dd>
        </div>
      ))}
    </>
  );
}
