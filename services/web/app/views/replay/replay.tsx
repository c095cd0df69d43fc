import type { VNode } from "preact";
import { client } from "../../api.ts";
import { useCall, useLoad } from "../../load.ts";
import { href, navigate, type Query } from "../../location.ts";
import { Field, Form } from "../../parts/forms.tsx";
import { Empty, Show } from "../../parts/states.tsx";
import { Heading } from "../../parts/text.tsx";
import { Chooser } from "./chooser.tsx";
import { Results } from "./results.tsx";
import { choiceOf, NEW, OLD } from "./side.ts";

/** A name or glob, in a list with spaces or commas. */
const STACK = /(?:\{[^}]*\}|[^\s,])+/g;

export function Replay({ query }: { query: Query }): VNode {
  const catalogue = useCall("GET /policies");
  const replay = useLoad(query, async (signal) => {
    const [policy, old] = await Promise.all([choiceOf(NEW, query, signal), choiceOf(OLD, query, signal)]);
    if (!policy) return null;
    const { stacks, since, until } = query;
    const scope = { stacks: stacks?.match(STACK) ?? undefined, since, until };
    // Opening a link must not write to the log.
    const body = { ...scope, policies: [policy], against: old && { policies: [old] }, record: false };
    return client.call("POST /replays", { body, signal });
  });
  const run = (fields: Query): void => {
    navigate(href("/replay", fields));
    replay.retry();
  };
  return (
    <>
      <Heading title="Replay">
        <span class="muted">What would a policy have said about every deployment so far?</span>
      </Heading>
      <Show loaded={catalogue}>
        {(catalogue) => (
          <Form class="card padded column" onSubmit={run}>
            <div class="sides">
              {[NEW, OLD].map((side) => (
                <Chooser
                  key={JSON.stringify([side.policy, query[side.policy], Boolean(query[side.source])])}
                  side={side}
                  query={query}
                  catalogue={catalogue}
                />
              ))}
            </div>
            <div class="fields">
              <Field label="Stacks" name="stacks" value={query.stacks} placeholder="all, or names and globs" />
              <Field label="Since" name="since" value={query.since} placeholder="the first deployment" />
              <Field label="Until" name="until" value={query.until} placeholder="now" />
              <button type="submit" class="primary" aria-busy={replay.busy}>
                {replay.busy ? "Running…" : "Run"}
              </button>
            </div>
          </Form>
        )}
      </Show>
      <Show loaded={replay}>
        {(report) =>
          report ? (
            <Results report={report} />
          ) : (
            <div class="card">
              <Empty title="Pick a policy, or write one, and run it">
                You will see what it would have caught, for how long, and who brought it in. Nothing is changed.
              </Empty>
            </div>
          )
        }
      </Show>
    </>
  );
}
