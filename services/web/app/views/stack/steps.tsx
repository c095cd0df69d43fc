import type { VNode } from "preact";
import type { Step } from "../../../../../model/events.ts";
import type { Reply } from "../../../../api/client.ts";
import { showValue } from "../../../../cli/text.ts";
import { isRemoval } from "../../parts/changes.tsx";
import { Filter } from "../../parts/forms.tsx";
import { Paged, Table } from "../../parts/lists.tsx";
import { Empty } from "../../parts/states.tsx";
import { Address, Badge, Time } from "../../parts/text.tsx";
import type { Moment } from "./moment.ts";

type Event = Reply<"GET /stacks/{stack}/events">["events"][number];

/** A deployment's events, in the order in which they were recorded. */
export function Steps({ stack, revision, deployment, query: { filter } }: Moment): VNode {
  return (
    <>
      <div class="bar">
        <Filter label="Filter by address" />
      </div>
      <Paged
        operation="GET /stacks/{stack}/events"
        input={{ params: { stack }, query: { deployment: deployment.id, address: filter && `*${filter}*` } }}
        revision={revision}
        rows={({ events }) => events.map((event) => <Row key={event.version} stack={stack} event={event} />)}
      >
        {(rows, { events }) =>
          events.length === 0 ? (
            <Empty title="No step is about such an address" />
          ) : (
            <Table columns={{ Time: 16, Event: 17, Subject: 42, Result: 16, Evidence: 9 }}>{rows}</Table>
          )
        }
      </Paged>
    </>
  );
}

function Row({ stack, event: { time, type, address, deployment, data } }: { stack: string; event: Event }): VNode {
  const { action, outcome, evidence, deposed, errors, ...rest } = data as Partial<Step> & { errors?: string[] };
  const details = Object.entries(rest)
    .filter(([, value]) => value)
    .map(([name, value]) => `${name} ${showValue(value)}`);
  return (
    <tr>
      <td class="muted">
        <Time time={time} />
      </td>
      <td>{type}</td>
      <td>
        {address && (
          <Address
            stack={stack}
            address={address}
            deposed={deposed}
            at={isRemoval(action) ? deployment! - 1 : deployment}
          />
        )}
        {errors && <div class="bad lines">{errors.join("\n")}</div>}
        {details.length > 0 && <small>{details.join(" · ")}</small>}
      </td>
      <td>
        {action && <Badge word={action} />} {outcome && <Badge word={outcome} />}
      </td>
      <td class="muted">{evidence}</td>
    </tr>
  );
}
