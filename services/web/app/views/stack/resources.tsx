import type { VNode } from "preact";
import { printable } from "../../../../cli/text.ts";
import { Filter } from "../../parts/forms.tsx";
import { Paged, Table, TableOf } from "../../parts/lists.tsx";
import { Empty } from "../../parts/states.tsx";
import { Address, Badge, count } from "../../parts/text.tsx";
import { Value } from "../../parts/value.tsx";
import type { Moment } from "./moment.ts";

export function Resources({ stack, revision, at, query: { filter } }: Moment): VNode {
  return (
    <>
      <div class="bar">
        <Filter label="Filter by address" />
      </div>
      <Paged
        operation="GET /stacks/{stack}/state"
        input={{ params: { stack }, query: { at, address: filter && `*${filter}*` } }}
        revision={revision}
        rows={({ resources }) =>
          resources.map(({ address, deposed, tainted, attributes }) => (
            <tr key={`${address} ${deposed}`}>
              <td>
                <Address stack={stack} address={address} deposed={deposed} at={at} />
                {tainted && <Badge word="tainted" />}
              </td>
              <td class="clipped">
                {typeof attributes.id === "string" ? (
                  <code>{printable(attributes.id)}</code>
                ) : (
                  attributes.id !== undefined && <Value value={attributes.id} />
                )}
              </td>
            </tr>
          ))
        }
      >
        {(rows, { resources, outputs }) => (
          <>
            <Outputs outputs={Object.entries(outputs)} />
            {resources.length === 0 ? (
              <Empty title={filter ? "No address has that text in it" : "The stack had no resources then"} />
            ) : (
              <Table columns={{ Resource: 60, Id: 40 }}>{rows}</Table>
            )}
          </>
        )}
      </Paged>
    </>
  );
}

function Outputs({ outputs }: { outputs: [string, unknown][] }): VNode | null {
  if (outputs.length === 0) return null;
  return (
    <details>
      <summary>{count(outputs.length, "output")}</summary>
      <TableOf columns={{ Output: 60, Value: 40 }} items={outputs}>
        {([name, value]) => (
          <tr key={name}>
            <td class="code">{printable(name)}</td>
            <td>
              <Value value={value} />
            </td>
          </tr>
        )}
      </TableOf>
    </details>
  );
}
