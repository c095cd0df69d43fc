import type { VNode } from "preact";
import { printable } from "../../../../cli/text.ts";
import type { MutedView, RuleView } from "../../../../drift/schemas.ts";
import { client, hasRole } from "../../api.ts";
import { useCall } from "../../load.ts";
import { Sides } from "../../parts/changes.tsx";
import { DialogButton } from "../../parts/dialog.tsx";
import { TableOf } from "../../parts/lists.tsx";
import { Empty, Show } from "../../parts/states.tsx";
import { Address, Badge, Name, Time } from "../../parts/text.tsx";

export function Muted({ stack, muted }: { stack: string; muted: MutedView[] }): VNode {
  if (muted.length === 0) return <Empty title="The last check muted nothing" />;
  return (
    <TableOf columns={{ Difference: 26, "In the state": 24, "In the cloud": 24, Rule: 26 }} items={muted}>
      {({ address, path, before, after, class: kind, rule, reason, by }) => (
        <tr key={`${address} ${path}`}>
          <td>
            <Address stack={stack} address={address} />
            <small>
              <Name text={path} />
            </small>
          </td>
          <Sides before={before} after={after} />
          <td>
            <Badge word={kind} /> {rule !== kind && <code>{rule}</code>}
            <small class="lines">{reason ?? by?.join("\n")}</small>
          </td>
        </tr>
      )}
    </TableOf>
  );
}

export function Rules({ stack }: { stack: string }): VNode {
  const loaded = useCall("GET /stacks/{stack}/drift/rules", { params: { stack } }, { live: true });
  return (
    <Show loaded={loaded}>
      {({ rules }) =>
        rules.length === 0 ? (
          <Empty title="There is no ignore rule">Add one from an open finding, or in the configuration file.</Empty>
        ) : (
          <TableOf columns={{ Rule: 14, Matches: 34, Reason: 28, Expires: 16, Lift: 8 }} items={rules}>
            {(rule) => <Rule key={rule.id} stack={stack} rule={rule} />}
          </TableOf>
        )
      }
    </Show>
  );
}

function Rule({ stack, rule }: { stack: string; rule: RuleView }): VNode {
  const { id, type, address, path, reason, actor, origin, expires, expired } = rule;
  const matches = Object.entries({ type, address, attribute: path }).filter(([, pattern]) => pattern);
  const lift = (): Promise<unknown> =>
    client.call("DELETE /stacks/{stack}/drift/rules/{rule}", { params: { stack, rule: id } });
  return (
    <tr>
      <td class="code">{id}</td>
      <td>
        {matches.map(([name, pattern]) => (
          <div key={name}>
            <span class="muted">{name}</span> <code>{printable(pattern!)}</code>
          </div>
        ))}
      </td>
      <td>
        {reason}
        <small>{origin === "api" ? actor : "from the configuration file"}</small>
      </td>
      <td>
        {expires ? <Time time={expires} /> : "never"} {expired && <Badge word="expired" />}
      </td>
      <td>
        {origin === "api" && hasRole("deployer") && (
          <DialogButton title="Lift this rule" verb="Lift" submit={lift}>
            <p class="muted">The differences that it mutes count as drift again.</p>
          </DialogButton>
        )}
      </td>
    </tr>
  );
}
