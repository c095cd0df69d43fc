import type { VNode } from "preact";
import { storyOf } from "../../../../drift/report/wording.ts";
import type { FindingView } from "../../../../drift/schemas.ts";
import { client, hasRole } from "../../api.ts";
import { Differences } from "../../parts/changes.tsx";
import { DialogButton } from "../../parts/dialog.tsx";
import { Field } from "../../parts/forms.tsx";
import { useSome } from "../../parts/lists.tsx";
import { Address, Badge } from "../../parts/text.tsx";

interface Props {
  stack: string;
  finding: FindingView;
}

export function Findings({ stack, findings }: { stack: string; findings: FindingView[] }): VNode {
  const [some, more] = useSome(findings);
  return (
    <>
      {some.map((finding) => (
        <Finding key={finding.id} stack={stack} finding={finding} />
      ))}
      {more}
    </>
  );
}

function Finding({ stack, finding }: Props): VNode {
  const { address, kind, severity, ended, deployment, attributes } = finding;
  return (
    <article class="change">
      <div class="row">
        <Badge word={kind} />
        <Address stack={stack} address={address} at={ended && deployment} />
        {severity && <Badge word={severity} />}
        {!ended && hasRole("deployer") && (
          <span class="row push">
            <Accept stack={stack} finding={finding} />
            <Ignore stack={stack} finding={finding} />
          </span>
        )}
      </div>
      <small class="lines">{storyOf(finding).join("\n")}</small>
      <Differences attributes={attributes} sides={["In the state", "In the cloud"]} />
    </article>
  );
}

function Accept({ stack, finding }: Props): VNode {
  return (
    <DialogButton
      title="Accept this drift"
      verb="Accept"
      submit={({ reason = "" }) =>
        client.call("POST /stacks/{stack}/drift/accept", { params: { stack }, body: { finding: finding.id, reason } })
      }
    >
      <p class="muted">
        <code>{finding.address}</code> stays as it is in the cloud. The finding opens again if it changes.
      </p>
      <Field label="Reason" name="reason" required autofocus />
    </DialogButton>
  );
}

/** The rule starts as narrow as it can be. */
function Ignore({ stack, finding: { address, attributes } }: Props): VNode {
  return (
    <DialogButton
      title="Ignore differences like this"
      verb="Ignore"
      submit={({ reason = "", ...rule }) =>
        client.call("POST /stacks/{stack}/drift/rules", { params: { stack }, body: { ...rule, reason } })
      }
    >
      <p class="muted">Differences that match are muted, whatever their values. A * stands for any text or step.</p>
      <Field label="Address" name="address" value={address} placeholder="any" />
      <Field label="Type" name="type" placeholder="any" />
      <Field label="Attribute" name="path" value={attributes[0]?.path} placeholder="the whole resource" />
      <Field label="Expires" name="expires" placeholder="never, or a date" />
      <Field label="Reason" name="reason" required autofocus />
    </DialogButton>
  );
}
