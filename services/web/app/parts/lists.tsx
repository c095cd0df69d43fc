// Long lists grow as they are read, so that a view's cost does not depend on the size of a stack.
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Input, Operation, Reply } from "../../../api/client.ts";
import { client } from "../api.ts";
import { useAction, useLoad } from "../load.ts";
import { Failure, Show } from "./states.tsx";

const PAGE = 100;

interface PagedProps<Op extends Operation> {
  operation: Op;
  input: Input<Op>;
  /** The list is loaded again when this changes. */
  revision?: unknown;
  rows(page: Reply<Op>): VNode[];
  /** Puts the rows so far in their place. */
  children(rows: ComponentChildren, first: Reply<Op>): ComponentChildren;
}

/** A list that the API pages. */
export function Paged<Op extends Operation>({ operation, input, revision, rows, children }: PagedProps<Op>): VNode {
  // Rows are made once, as their page arrives, and Preact passes over those that it has already drawn.
  const load = async (cursor?: string, signal?: AbortSignal): Promise<Page<Reply<Op>>> => {
    const reply = await client.call(operation, {
      ...input,
      query: { ...input.query, limit: PAGE, cursor } as never,
      signal,
    });
    return { reply, rows: rows(reply), next: (reply as { next?: string }).next };
  };
  const loaded = useLoad([operation, input, revision], (signal) => load(undefined, signal));
  const [later, setLater] = useState<{ first?: unknown; pages: Page<Reply<Op>>[] }>({ pages: [] });
  const rest = later.first === loaded.data ? later.pages : [];
  const next = (rest.at(-1) ?? loaded.data)?.next;
  const more = useAction(async () => setLater({ first: loaded.data, pages: [...rest, await load(next)] }));
  return (
    <Show loaded={loaded}>
      {(first) => (
        <>
          {children(
            [first, ...rest].map((page) => page.rows),
            first.reply,
          )}
          <Failure error={more.error} />
          {next && !loaded.busy && <More shown={next} onMore={more.run} />}
        </>
      )}
    </Show>
  );
}

interface Page<T> {
  reply: T;
  rows: VNode[];
  next: string | undefined;
}

/** The start of a list that is already loaded, and the button that shows more of it. */
export function useSome<T>(items: T[]): [some: T[], more: VNode | false] {
  const [shown, setShown] = useState(PAGE);
  return [
    useMemo(() => items.slice(0, shown), [items, shown]),
    shown < items.length && <More shown={shown} onMore={() => setShown(shown + PAGE)} />,
  ];
}

/** Presses itself as it comes into view. */
function More({ shown, onMore }: { shown: unknown; onMore(): void }): VNode {
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    const observer = new IntersectionObserver(([entry]) => entry!.isIntersecting && button.current?.click());
    observer.observe(button.current!);
    return () => observer.disconnect();
  }, [shown]);
  return (
    <button type="button" class="more" ref={button} onClick={() => onMore()}>
      Show more
    </button>
  );
}

interface TableProps {
  /** Each column's title, and its share of the width. */
  columns: Record<string, number>;
  children: ComponentChildren;
}

export function Table({ columns, children }: TableProps): VNode {
  return (
    <table>
      <thead>
        <tr>
          {Object.entries(columns).map(([title, share]) => (
            <th key={title} style={{ width: `${share}%` }}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

/** A table of a list that is already loaded. */
export function TableOf<T>(props: { columns: TableProps["columns"]; items: T[]; children(item: T): VNode }): VNode {
  const [some, more] = useSome(props.items);
  return (
    <>
      <Table columns={props.columns}>{some.map(props.children)}</Table>
      {more}
    </>
  );
}
