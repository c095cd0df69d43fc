import type { VNode } from "preact";
import type { Reply } from "../../../../api/client.ts";
import { client } from "../../api.ts";
import { useCall, useLoad } from "../../load.ts";
import { href, type Query, stackHref } from "../../location.ts";
import { Empty, Failure, NoSuchPage, Notice, Show } from "../../parts/states.tsx";
import { Tabs } from "../../parts/tabs.tsx";
import { Ago, byOf, count, Heading } from "../../parts/text.tsx";
import { Compliance } from "../compliance.tsx";
import { Drift } from "../drift/drift.tsx";
import { Graph } from "../graph/graph.tsx";
import { Resource } from "../resource.tsx";
import { Changes } from "./changes.tsx";
import type { Moment } from "./moment.ts";
import { Resources } from "./resources.tsx";
import { Steps } from "./steps.tsx";
import { Timeline } from "./timeline.tsx";

type Summary = Reply<"GET /stacks/{stack}">;

const PAGES = new Map([
  ["drift", Drift],
  ["compliance", Compliance],
  ["resource", Resource],
]);

const PANELS = new Map([
  ["", Resources],
  ["graph", Graph],
  ["changes", Changes],
  ["steps", Steps],
]);

export function Stack({ name, view, query }: { name: string; view: string; query: Query }): VNode {
  const loaded = useCall("GET /stacks/{stack}", { params: { stack: name } }, { live: true });
  const Page = PAGES.get(view);
  return (
    <>
      <Heading title={name}>
        <Tabs
          label="Stack"
          current={Page && Page !== Resource ? view : ""}
          tabs={{ "": "Timeline", drift: "Drift", compliance: "Compliance" }}
          hrefOf={(tab) => stackHref(name, tab, { at: tab === "" ? query.at : undefined })}
        />
        <a class="button push" href={href("/replay", { stacks: name })}>
          Replay a policy
        </a>
      </Heading>
      <Show loaded={loaded}>
        {(summary) => (
          <>
            {summary.lock && <Lock {...summary.lock} />}
            {Page ? <Page stack={name} query={query} /> : <Travel summary={summary} view={view} query={query} />}
          </>
        )}
      </Show>
    </>
  );
}

function Lock({ actor, who, operation, time }: NonNullable<Summary["lock"]>): VNode {
  return (
    <Notice>
      Locked <Ago time={time} /> by {byOf({ actor, who })}
      {operation && ` for ${operation.replace("OperationType", "").toLowerCase()}`}.
    </Notice>
  );
}

/** The timeline, and under it the stack at the chosen moment. */
function Travel({ summary, view, query }: { summary: Summary; view: string; query: Query }): VNode {
  const { name: stack, deployments: last } = summary;
  const { at = String(last) } = query;
  const chosen = useLoad([stack, at, summary.version], async (signal) => {
    const point = /^\d+$/.test(at)
      ? undefined
      : (await client.call("GET /stacks/{stack}/state", { params: { stack }, query: { at, limit: 1 }, signal })).at;
    const params = { stack, deployment: String(point?.deployment ?? at) };
    const deployment = await client.call("GET /stacks/{stack}/deployments/{deployment}", { params, signal });
    const revision = deployment.outcome === "running" ? summary.version : undefined;
    return { at, deployment, revision, instant: point?.instant };
  });
  if (last === 0) return <Empty title="No deployment yet">The first state that is written starts the timeline.</Empty>;
  const Panel = PANELS.get(view);
  const moment: Moment | undefined = chosen.data && { ...chosen.data, stack, query };
  return (
    <>
      <Timeline
        stack={stack}
        last={last}
        outcome={summary.last?.outcome}
        at={query.at}
        moment={moment}
        isNowhere={!moment && chosen.error !== undefined}
      />
      <Failure {...chosen} />
      {moment && (
        <section class="card">
          <div class="bar">
            <Tabs
              label="Moment"
              current={view}
              tabs={{ "": "Resources", graph: "Graph", changes: "Changes", steps: "Steps" }}
              hrefOf={(tab) => stackHref(stack, tab, { at: query.at })}
            />
            <span class="muted push">
              {moment.deployment.resources !== undefined && count(moment.deployment.resources, "managed resource")}
            </span>
          </div>
          {Panel ? <Panel {...moment} /> : <NoSuchPage />}
        </section>
      )}
    </>
  );
}
