import type { VNode } from "preact";
import type { Reply } from "../../../../api/client.ts";
import { showTime } from "../../../../cli/text.ts";
import { ChangeCard, isRemoval } from "../../parts/changes.tsx";
import { Field, QueryForm } from "../../parts/forms.tsx";
import { Paged } from "../../parts/lists.tsx";
import { Empty } from "../../parts/states.tsx";
import { Address } from "../../parts/text.tsx";
import type { Moment } from "./moment.ts";

type Diff = Reply<"GET /stacks/{stack}/diff">;

/** What the chosen deployment changed, or what changed since any other point. */
export function Changes({ stack, revision, at, deployment, query }: Moment): VNode {
  const { from = String(deployment.number - 1) } = query;
  return (
    <>
      <QueryForm class="bar inline">
        <Field label="From" name="from" value={query.from} placeholder="the deployment before" />
        <Field label="To" name="at" value={query.at} placeholder="the latest" />
        <button type="submit">Compare</button>
        <span class="muted">A point is a deployment's number or a time.</span>
      </QueryForm>
      <Paged
        operation="GET /stacks/{stack}/diff"
        input={{ params: { stack }, query: { from, to: at } }}
        revision={revision}
        holder="div"
        rows={({ changes }) =>
          changes.map((change) => (
            <ChangeCard key={`${change.address} ${change.deposed} ${change.action}`} change={change}>
              <Address stack={stack} {...change} at={isRemoval(change.action) ? from : at} />
            </ChangeCard>
          ))
        }
      >
        {(rows, diff) =>
          diff.changes.length === 0 ? (
            <Empty title="Nothing differs">{spanOf(diff)}</Empty>
          ) : (
            <>
              <h3 class="bar">{spanOf(diff)}</h3>
              {rows}
            </>
          )
        }
      </Paged>
    </>
  );
}

function spanOf({ from, to }: Diff): string {
  const name = ({ deployment, instant }: Diff["from"]): string =>
    deployment === 0 ? "the empty stack" : `#${deployment}${instant ? ` (as of ${showTime(instant)})` : ""}`;
  return `From ${name(from)} to ${name(to)}`;
}
