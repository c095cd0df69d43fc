import type { VNode } from "preact";
import { detailsOf, verdictOf } from "../../../policies/wording.ts";
import { useCall } from "../load.ts";
import { href } from "../location.ts";
import { TableOf } from "../parts/lists.tsx";
import { Empty, Show } from "../parts/states.tsx";
import { Address, Badge, count } from "../parts/text.tsx";

export function Compliance({ stack }: { stack: string }): VNode {
  const loaded = useCall("GET /compliance", { query: { stacks: [stack] } }, { live: true });
  return (
    <section class="card">
      <Show loaded={loaded}>
        {({ stacks }) => {
          const { status, policies, findings } = stacks[0]!;
          if (status === "unchecked") return <Unchecked stack={stack} hasPolicies={policies.length > 0} />;
          return (
            <>
              <div class="bar">
                <Badge word={status} />{" "}
                {policies.map(({ name, matched }) => (
                  <span key={name}>
                    <a href={href("/replay", { policy: name, stacks: stack })}>{name}</a>{" "}
                    <span class="muted">checked {count(matched, "resource")}</span>
                  </span>
                ))}
              </div>
              {findings.length === 0 ? (
                <Empty title="Every resource that was checked passes" />
              ) : (
                <TableOf columns={{ Verdict: 10, Resource: 55, Policy: 25, Severity: 10 }} items={findings}>
                  {(finding) => (
                    <tr>
                      <td>
                        <Badge word={verdictOf(finding)} />
                      </td>
                      <td>
                        <Address stack={stack} {...finding} />
                        <small class="lines">{detailsOf(finding).join("\n")}</small>
                      </td>
                      <td>
                        <a href={href("/replay", { policy: finding.policy, stacks: stack })}>{finding.policy}</a>
                        <small>{finding.level}</small>
                      </td>
                      <td>
                        <Badge word={finding.severity} />
                      </td>
                    </tr>
                  )}
                </TableOf>
              )}
            </>
          );
        }}
      </Show>
    </section>
  );
}

function Unchecked({ stack, hasPolicies }: { stack: string; hasPolicies: boolean }): VNode {
  return (
    <Empty
      title={
        hasPolicies ? "The published policies match none of its resources" : "No policy is published for this stack"
      }
    >
      <a href={href("/replay", { stacks: stack })}>Replay a policy</a> to see what it would have caught, and then put it
      in force with <code>statetape policy publish</code>.
    </Empty>
  );
}
