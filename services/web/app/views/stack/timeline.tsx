import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { CheckSeries } from "../../../../drift/schemas.ts";
import { client } from "../../api.ts";
import { useKeys } from "../../keys.ts";
import { useAll, useLoad } from "../../load.ts";
import { Counts, type Deployment } from "../../parts/changes.tsx";
import { Field, QueryForm, useSettling } from "../../parts/forms.tsx";
import { Once } from "../../parts/lists.tsx";
import { Failure } from "../../parts/states.tsx";
import { Badge, Time } from "../../parts/text.tsx";
import type { Moment } from "./moment.ts";
import { Tape } from "./tape.tsx";

interface Props {
  stack: string;
  last: number;
  /** That of the last deployment. */
  outcome: string | undefined;
  at: string | undefined;
  moment: Moment | undefined;
  /** Whether `at` leads to no deployment. */
  isNowhere: boolean;
}

export function Timeline({ stack, last, outcome, at, moment, isNowhere }: Props): VNode {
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
  const chosen = moment?.deployment.number === number ? moment.deployment : history.data?.deployments[number - 1];
  const shown = isNowhere ? undefined : chosen;
  const tape = useMemo(
    () => <Tape last={last} deployments={history.data?.deployments ?? []} checks={drift.data?.checks ?? []} />,
    [last, history.data, drift.data],
  );
  return (
    <section class="card" aria-label="Timeline">
      <div class="bar">
        <h2>{isNowhere ? "Choose a deployment" : `Deployment #${number}`}</h2>
        {shown && <Badge word={shown.outcome} />}
        {shown && <Counts {...shown} />}
        <QueryForm class="inline push">
          <Field label="Go to" name="at" value={at} placeholder="a number, or 2 days ago" />
        </QueryForm>
        <span class="row">
          <button type="button" aria-label="Earlier" title="Earlier: [" onClick={() => step(-1)}>
            ←
          </button>
          <button type="button" aria-label="Later" title="Later: ]" onClick={() => step(1)}>
            →
          </button>
        </span>
      </div>
      <div class="timeline">
        <div class="lanes">
          <span>Changes</span>
          <span>Drift</span>
        </div>
        <div class="tape" style={{ "--count": last, "--at": number }}>
          <div class="head" hidden={isNowhere} />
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
      <dl class="facts" hidden={isNowhere}>
        {shown && <Facts deployment={shown} instant={moment?.instant} checks={drift.data?.checks} />}
      </dl>
    </section>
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
    ["drift after it", after ? [...new Set(after.toReversed())].join(", ") || "not checked" : "…"],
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
