import type { VNode } from "preact";
import type { Reply } from "../../../api/client.ts";
import { remarkOf } from "../../../drift/report/wording.ts";
import type { Summary } from "../../../drift/schemas.ts";
import type { Compliance } from "../../../policies/schemas.ts";
import { counts } from "../../../policies/wording.ts";
import { user } from "../api.ts";
import { type Loaded, useAll, useCall } from "../load.ts";
import { hrefWith, type Query, stackHref } from "../location.ts";
import { Counts } from "../parts/changes.tsx";
import { Filter } from "../parts/forms.tsx";
import { TableOf } from "../parts/lists.tsx";
import { Empty, Failure, Show } from "../parts/states.tsx";
import { Ago, Badge, byOf, count, DeploymentLink, Heading } from "../parts/text.tsx";

const LIVE = { live: true };
const RECENT = 8;
const NONE = <span class="muted">–</span>;
const AWAITED = <span class="muted">…</span>;

type Row = Reply<"GET /stacks">["stacks"][number] & { drift?: Summary; compliance?: Compliance["stacks"][number] };

const GROUPS: Record<string, { title: string; tone: string; has(row: Row): boolean }> = {
  "": { title: "Stacks", tone: "", has: () => true },
  drifted: { title: "Drifted", tone: "bad", has: (row) => row.drift?.status === "drifted" },
  unknown: { title: "Drift unknown", tone: "warn", has: (row) => row.drift?.status === "unknown" },
  failing: { title: "Failing policies", tone: "bad", has: (row) => row.compliance?.status === "failing" },
  locked: { title: "Locked", tone: "warn", has: (row) => row.lock !== undefined },
};

export function Fleet({ query }: { query: Query }): VNode {
  const stacks = useAll("GET /stacks", "stacks", {}, LIVE);
  const drift = useAll("GET /drift", "stacks", {}, LIVE);
  const compliance = useCall("GET /compliance", {}, LIVE);
  const [driftOf, complianceOf] = [byStack(drift), byStack(compliance)];
  const known = { drifted: drift.data, unknown: drift.data, failing: compliance.data };
  return (
    <>
      <Heading title="Fleet" />
      <Show loaded={stacks}>
        {({ stacks }) => {
          if (stacks.length === 0) return <NoStacks />;
          const rows = stacks.map((stack) => {
            return { ...stack, drift: driftOf.get(stack.name), compliance: complianceOf.get(stack.name) };
          });
          return (
            <>
              <Tiles rows={rows} known={known} current={query.only ?? ""} />
              <Failure {...drift} />
              <Failure {...compliance} />
              <Stacks rows={rows} query={query} />
              <Recent />
            </>
          );
        }}
      </Show>
    </>
  );
}

function byStack<T extends { stack: string }>({ data }: Loaded<{ stacks: T[] }>): Map<string, T> {
  return new Map(data?.stacks.map((each) => [each.stack, each]));
}

/** A count that has not arrived is never shown as zero. */
function Tiles({ rows, known, current }: { rows: Row[]; known: Record<string, unknown>; current: string }): VNode {
  return (
    <nav class="tiles" aria-label="Groups of stacks">
      {Object.entries(GROUPS).map(([only, { title, tone, has }]) => {
        const size = only in known && !known[only] ? undefined : rows.filter(has).length;
        return (
          <a key={only} class="card" href={hrefWith({ only })} aria-current={only === current}>
            {title}
            <strong class={size ? tone : "muted"}>{size ?? "…"}</strong>
          </a>
        );
      })}
    </nav>
  );
}

function Stacks({ rows, query: { only = "", filter = "" } }: { rows: Row[]; query: Query }): VNode {
  const shown = rows.filter((row) => GROUPS[only]?.has?.(row) && row.name.toLowerCase().includes(filter.toLowerCase()));
  return (
    <section class="card" aria-label="Stacks">
      <div class="bar">
        <Filter label="Filter by name" />
      </div>
      {shown.length === 0 ? (
        <Empty title="No stack matches">
          <a href="/">Show every stack</a>
        </Empty>
      ) : (
        <TableOf columns={{ Stack: 22, "Last deployment": 24, Drift: 20, Compliance: 18, Lock: 16 }} items={shown}>
          {(row) => <StackRow key={row.name} {...row} />}
        </TableOf>
      )}
    </section>
  );
}

function StackRow({ name, deployments, resources, opaque, last, lock, drift, compliance }: Row): VNode {
  return (
    <tr>
      <td>
        <a class="name" href={stackHref(name)}>
          {name}
        </a>
        <small>
          {opaque ? "encrypted state" : resources === undefined ? "no state" : count(resources, "resource")}
        </small>
      </td>
      <td>
        {last ? (
          <>
            <Badge word={last.outcome} /> <DeploymentLink stack={name} number={deployments} />
            <small>
              <Ago time={last.time} /> by {last.actor}
            </small>
          </>
        ) : (
          NONE
        )}
      </td>
      <td>{drift ? <DriftCell {...drift} /> : AWAITED}</td>
      <td>{compliance ? <ComplianceCell {...compliance} /> : AWAITED}</td>
      <td>
        {lock ? (
          <>
            <Badge word="locked" />
            <small>
              <Ago time={lock.time} /> by {byOf(lock)}
            </small>
          </>
        ) : (
          NONE
        )}
      </td>
    </tr>
  );
}

function DriftCell(summary: Summary): VNode {
  const { stack, status, stale, time, counts, failure } = summary;
  return (
    <a class="cell" href={stackHref(stack, "drift")} title={remarkOf(summary)}>
      <Badge word={status} /> {stale && <Badge word="stale" />}
      <small>
        {counts.findings > 0 && `${count(counts.findings, "finding")}, `}
        {failure ? "could not look " : time ? "checked " : "never checked"}
        {time && <Ago time={time} />}
      </small>
    </a>
  );
}

function ComplianceCell({ stack, status, policies, findings }: Compliance["stacks"][number]): VNode {
  const failing = findings.filter(counts).length;
  return (
    <a class="cell" href={stackHref(stack, "compliance")}>
      <Badge word={status} />
      <small>
        {failing > 0 && `${count(failing, "finding")}, `}
        {count(policies.length, "policy", "policies")}
      </small>
    </a>
  );
}

function Recent(): VNode {
  const recent = useCall("GET /deployments", { query: { limit: RECENT } }, LIVE);
  return (
    <section class="card">
      <h2 class="bar">Recent deployments</h2>
      <Show loaded={recent}>
        {({ deployments }) => (
          <TableOf columns={{ Deployment: 22, Outcome: 14, Changes: 30, By: 18, When: 16 }} items={deployments}>
            {({ stack, number, outcome, actor, claims, time, ...rest }) => (
              <tr key={`${stack} ${number}`}>
                <td>
                  {stack} <DeploymentLink stack={stack} number={number} />
                </td>
                <td>
                  <Badge word={outcome} />
                </td>
                <td>
                  <Counts {...rest} />
                </td>
                <td>{byOf({ actor, who: claims.who })}</td>
                <td>
                  <Ago time={time} />
                </td>
              </tr>
            )}
          </TableOf>
        )}
      </Show>
    </section>
  );
}

function NoStacks(): VNode {
  const globs = user.value?.stacks;
  if (globs)
    return (
      <div class="card">
        <Empty title="This token sees no stack">It is limited to {globs.join(", ")}.</Empty>
      </div>
    );
  const address = `"${location.origin}/tf/my-stack"`;
  return (
    <div class="card">
      <Empty title="No stack is recorded yet">
        <p>Point Terraform or OpenTofu at this server, with a deployer's token in TF_HTTP_PASSWORD:</p>
        <pre>{`terraform {
  backend "http" {
    address        = ${address}
    lock_address   = ${address}
    unlock_address = ${address}
    username       = "statetape"
  }
}`}</pre>
        <p>
          Or bring in past states with <code>statetape import</code>, or look around with{" "}
          <code>statetape serve --demo</code>.
        </p>
      </Empty>
    </div>
  );
}
