import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { ACTIONS } from "../../../../model/resource.ts";
import type { Reply } from "../../../api/client.ts";
import { TableOf } from "./lists.tsx";
import { Badge, count, Name, toneOf } from "./text.tsx";
import { Value } from "./value.tsx";

type Change = Reply<"GET /stacks/{stack}/diff">["changes"][number];
export type Deployment = Reply<"GET /stacks/{stack}/deployments/{deployment}">;

/** After such a change, a resource has to be looked for one deployment earlier. */
export function isRemoval(action: string | undefined): boolean {
  return action === "delete" || action === "forget";
}

export function Counts({ changes, opaque }: Pick<Deployment, "changes" | "opaque">): VNode {
  const actions = ACTIONS.filter((action) => changes[action]);
  return (
    <span class="counts">
      {actions.map((action) => (
        <span key={action} class={toneOf(action)}>
          {changes[action]!.toLocaleString("en")} {action}
        </span>
      ))}
      {actions.length === 0 && <span class="muted">{opaque ? "encrypted" : "no changes"}</span>}
    </span>
  );
}

interface DifferencesProps {
  attributes: Change["attributes"];
  sides?: [before: string, after: string];
}

export function Differences({ attributes, sides = ["Before", "After"] }: DifferencesProps): VNode | null {
  if (attributes.length === 0) return null;
  return (
    <TableOf columns={{ Attribute: 36, [sides[0]]: 32, [sides[1]]: 32 }} items={attributes}>
      {({ path, before, after }) => (
        <tr key={path}>
          <td>
            <Name text={path} />
          </td>
          <Sides before={before} after={after} />
        </tr>
      )}
    </TableOf>
  );
}

export function Sides({ before, after }: { before?: unknown; after?: unknown }): VNode {
  return (
    <>
      <td class={before === null ? undefined : "before"}>
        <Value value={before} against={after} />
      </td>
      <td class={after === null ? undefined : "after"}>
        <Value value={after} against={before} />
      </td>
    </>
  );
}

interface CardProps {
  change: Change;
  /** Whether a move also says where to. */
  withTarget?: boolean;
  children: ComponentChildren;
}

/** One resource's change. A whole resource that comes or goes starts folded. */
export function ChangeCard({ change, withTarget, children }: CardProps): VNode {
  const { action, movedFrom, tainted, attributes } = change;
  const [isOpen, setOpen] = useState(action !== "create" && !isRemoval(action));
  return (
    <article class="change">
      <div class="row">
        <Badge word={action} />
        {children}
        {movedFrom && (
          <span class="muted">
            from <Name text={movedFrom} />
            {withTarget && (
              <>
                {" "}
                to <Name text={change.address} />
              </>
            )}
          </span>
        )}
        {tainted !== undefined && <Badge word={tainted ? "tainted" : "untainted"} />}
        {attributes.length > 0 && (
          <button type="button" class="quiet push" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            {count(attributes.length, "attribute")}
          </button>
        )}
      </div>
      {isOpen && <Differences attributes={attributes} />}
    </article>
  );
}
