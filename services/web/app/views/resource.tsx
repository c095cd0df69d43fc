import type { VNode } from "preact";
import type { Reply } from "../../../api/client.ts";
import { printable } from "../../../cli/text.ts";
import { useCall } from "../load.ts";
import { type Query, stackHref } from "../location.ts";
import { ChangeCard, isRemoval } from "../parts/changes.tsx";
import { Field, Filter, QueryForm } from "../parts/forms.tsx";
import { Paged, TableOf } from "../parts/lists.tsx";
import { Empty, NoSuchPage, Show } from "../parts/states.tsx";
import { Ago, byOf, DeploymentLink, Name, Time } from "../parts/text.tsx";
import { Value } from "../parts/value.tsx";

type Blamed = Reply<"GET /stacks/{stack}/blame">["attributes"][number];

interface Props {
  stack: string;
  address: string;
}

export function Resource({ stack, query }: { stack: string; query: Query }): VNode {
  const { address, at, filter = "" } = query;
  if (!address) return <NoSuchPage />;
  return (
    <>
      <div class="row">
        <h2 class="code subject">{printable(address)}</h2>
        <a class="button push" href={stackHref(stack, "graph", { at, address })}>
          Show in the graph
        </a>
      </div>
      <div class="split">
        <Blame stack={stack} address={address} at={at} filter={filter} />
        <History stack={stack} address={address} />
      </div>
    </>
  );
}

function Blame({ stack, address, at, filter }: Props & { at: string | undefined; filter: string }): VNode {
  const blame = useCall("GET /stacks/{stack}/blame", { params: { stack }, query: { address, at } });
  const matching = (all: Blamed[]): Blamed[] =>
    all.filter(({ path }) => path.toLowerCase().includes(filter.toLowerCase()));
  return (
    <section class="card" aria-label="Attributes">
      <div class="bar">
        <h2>Attributes{blame.data && ` at #${blame.data.at.deployment}`}</h2>
        <QueryForm class="inline push">
          <Field label="At" name="at" value={at} placeholder="now" />
        </QueryForm>
        <Filter label="Filter attributes" />
      </div>
      <Show loaded={blame}>
        {({ attributes }) =>
          matching(attributes).length === 0 ? (
            <Empty title="No attribute matches" />
          ) : (
            <TableOf columns={{ Attribute: 38, Value: 36, "Last changed": 26 }} items={matching(attributes)}>
              {({ path, value, deployment, actor, who, time }) => (
                <tr key={path}>
                  <td>
                    <Name text={path} />
                  </td>
                  <td>
                    <Value value={value} />
                  </td>
                  <td class="blame">
                    <DeploymentLink stack={stack} number={deployment} /> {byOf({ actor, who })}, <Ago time={time} />
                  </td>
                </tr>
              )}
            </TableOf>
          )
        }
      </Show>
    </section>
  );
}

function History({ stack, address }: Props): VNode {
  return (
    <section class="card" aria-label="History">
      <h2 class="bar">History</h2>
      <Paged
        operation="GET /stacks/{stack}/history"
        input={{ params: { stack }, query: { address } }}
        holder="div"
        rows={({ changes }) =>
          changes.map((change) => (
            <ChangeCard key={`${address} ${change.deployment} ${change.time}`} change={change} withTarget>
              <a
                href={stackHref(stack, "resource", {
                  address: change.address,
                  at: change.deployment - (isRemoval(change.action) ? 1 : 0),
                })}
                title="Show the attributes as they were then"
              >
                #{change.deployment}
              </a>
              <span class="muted">
                {byOf(change)}, <Time time={change.time} />
              </span>
            </ChangeCard>
          ))
        }
      >
        {(rows) => rows}
      </Paged>
    </section>
  );
}
