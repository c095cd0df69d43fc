// What a view shows in the place of an answer, or beside one that has gaps.
import type { ComponentChildren, VNode } from "preact";
import type { Problem } from "../../../../model/problem.ts";
import { gapsOf } from "../../../audit/wording.ts";
import type { Loaded } from "../load.ts";
import { Message } from "./text.tsx";

export function Show<T>({ loaded, children }: { loaded: Loaded<T>; children(data: T): ComponentChildren }): VNode {
  const { data, error, busy, retry } = loaded;
  return (
    <>
      <Failure error={error} retry={retry} />
      {data === undefined ? (
        !error && <output class="loading">Loading…</output>
      ) : (
        <div class="answer" aria-busy={busy}>
          {children(data)}
        </div>
      )}
    </>
  );
}

export function Failure({ error, retry }: { error?: Error | undefined; retry?(): void }): VNode | null {
  if (!error) return null;
  const { kind = "unavailable" } = error as Problem;
  if (kind === "opaque")
    return (
      <Empty title="This state is encrypted">
        <Message text={error.message} />
      </Empty>
    );
  return (
    <div class={kind === "not-found" ? "notice plain" : "notice bad"} role="alert">
      <Message text={error.message} />
      {retry && ["unavailable", "damaged"].includes(kind) && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <h3>{title}</h3>
      <div>{children}</div>
    </div>
  );
}

export function NoSuchPage(): VNode {
  return (
    <Empty title="There is no such page">
      <a href="/">Go to the fleet</a>
    </Empty>
  );
}

export function Notice({ children }: { children: ComponentChildren }): VNode {
  return (
    <div class="notice warn" role="status">
      <span>{children}</span>
    </div>
  );
}

export function NotSearched({ stacks }: { stacks: { stack: string; reason: string }[] }): VNode | null {
  if (stacks.length === 0) return null;
  return <Notice>{gapsOf(stacks).join("\n")}</Notice>;
}
