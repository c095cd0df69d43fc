import type { VNode } from "preact";
import { printable } from "../../../../cli/text.ts";
import { remarkOf } from "../../../../drift/report/wording.ts";
import type { Result } from "../../../../drift/schemas.ts";
import { client, hasRole } from "../../api.ts";
import { refresh, useAction, useAll, useCall } from "../../load.ts";
import { href, hrefWith, type Query, stackHref } from "../../location.ts";
import { TableOf } from "../../parts/lists.tsx";
import { Empty, Failure, Notice, Show } from "../../parts/states.tsx";
import { Tabs } from "../../parts/tabs.tsx";
import { Ago, Badge, count, DeploymentLink } from "../../parts/text.tsx";
import { Findings } from "./findings.tsx";
import { Muted, Rules } from "./muted.tsx";

export function Drift({ stack, query: { show = "" } }: { stack: string; query: Query }): VNode {
  const loaded = useCall("GET /stacks/{stack}/drift", { params: { stack } }, { live: true });
  return (
    <Show loaded={loaded}>
      {(result) => (
        <>
          <Status {...result} />
          <section class="card">
            <div class="bar">
              <Tabs
                label="Drift"
                current={show}
                tabs={{
                  "": `Open (${result.findings.length})`,
                  muted: `Muted (${result.muted.length})`,
                  rules: "Ignore rules",
                  ended: "Ended",
                }}
                hrefOf={(show) => hrefWith({ show })}
              />
            </div>
            {show === "" && <Open {...result} />}
            {show === "muted" && <Muted stack={stack} muted={result.muted} />}
            {show === "rules" && <Rules stack={stack} />}
            {show === "ended" && <Ended stack={stack} />}
          </section>
        </>
      )}
    </Show>
  );
}

function Status(result: Result): VNode {
  const { stack, status, time, deployment, schedule, stale, unchecked } = result;
  const check = useAction(async () => {
    await client.call("POST /stacks/{stack}/drift/check", { params: { stack } });
    refresh();
  });
  const report = href(`/api/v1${stackHref(stack, "drift/report")}`, { format: "html" });
  return (
    <section class="card" aria-label="Status">
      <div class="bar">
        <Badge word={status} />
        <span>{remarkOf({ ...result, stale: false })}</span>
        <span class="muted">
          {time && <Ago time={time} />}
          {deployment !== undefined && deployment > 0 && (
            <>
              , against <DeploymentLink stack={stack} number={deployment} />
            </>
          )}
          {schedule && ` · on the schedule ${schedule}`}
        </span>
        <a class="push" href={report} download={`${stack}-drift.html`}>
          Download the report
        </a>
        {hasRole("deployer") && (
          <button type="button" class="primary" aria-busy={check.busy} onClick={() => check.run()}>
            {check.busy ? "Checking…" : "Check now"}
          </button>
        )}
      </div>
      <Failure error={check.error} />
      {stale && <Notice>This result is stale: a deployment came after the check, or is under way.</Notice>}
      {unchecked.length > 0 && (
        <details>
          <summary class="warn">{count(unchecked.length, "resource")} could not be checked</summary>
          <TableOf columns={{ Resource: 45, Reason: 55 }} items={unchecked}>
            {({ address, reason }) => (
              <tr key={address}>
                <td class="code">{printable(address)}</td>
                <td>{reason}</td>
              </tr>
            )}
          </TableOf>
        </details>
      )}
    </section>
  );
}

function Open({ stack, findings, status, time }: Result): VNode {
  if (findings.length > 0) return <Findings stack={stack} findings={findings} />;
  if (status === "clean") return <Empty title="No open findings">The last check found no drift that counts.</Empty>;
  if (time) return <Empty title="Drift is unknown">The last check could not see everything.</Empty>;
  return (
    <Empty title="This stack has never been checked">
      Give it a <code>drift</code> section in the configuration file, or record a plan with{" "}
      <code>statetape drift record</code>.
    </Empty>
  );
}

function Ended({ stack }: { stack: string }): VNode {
  const loaded = useAll("GET /stacks/{stack}/drift/findings", "findings", { params: { stack } });
  return (
    <Show loaded={loaded}>
      {({ findings }) => {
        const ended = findings.filter((finding) => finding.ended);
        return ended.length > 0 ? <Findings stack={stack} findings={ended} /> : <Empty title="No finding has ended" />;
      }}
    </Show>
  );
}
