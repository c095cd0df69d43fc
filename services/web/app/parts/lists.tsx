// Long lists grow as they are read, and the browser passes over the pages that are out of sight. So a view's cost
// does not depend on the size of a stack.
import { Component, type ComponentChildren, type VNode } from "preact";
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
  /** The element that holds a page's rows. */
  holder?: "tbody" | "div";
  rows(page: Reply<Op>): VNode[];
  /** Puts the pages so far in their place. */
  children(pages: ComponentChildren, first: Reply<Op>): ComponentChildren;
}

/** A list that the API pages. */
export function Paged<Op extends Operation>({
  operation,
  input,
  revision,
  holder: Holder = "tbody",
  rows,
  children,
}: PagedProps<Op>): VNode {
  const load = async (cursor?: string, signal?: AbortSignal): Promise<Page<Reply<Op>>> => {
    const reply = await client.call(operation, {
      ...input,
      query: { ...input.query, limit: PAGE, cursor } as never,
      signal,
    });
    return { reply, drawn: <Holder class="page">{rows(reply)}</Holder>, next: (reply as { next?: string }).next };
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
            [first, ...rest].map(({ drawn }, index) => <Once key={index}>{drawn}</Once>),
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
  drawn: VNode;
  next: string | undefined;
}

/** Draws its child again only when it is given another. */
export class Once extends Component<{ children: VNode }> {
  override shouldComponentUpdate({ children }: { children: VNode }): boolean {
    return children !== this.props.children;
  }

  render(): VNode {
    return this.props.children;
  }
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
    const observer = new IntersectionObserver((entries) => entries.at(-1)!.isIntersecting && button.current?.click());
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
    <table
      style={{
        "--columns": Object.values(columns)
          .map((share) => `minmax(0, ${share}fr)`)
          .join(" "),
        // In a narrow window, a table of many columns scrolls.
        "--least": Object.keys(columns).length > 3 ? "680px" : "0px",
      }}
    >
      <thead>
        <tr>
          {Object.keys(columns).map((title) => (
            <th key={title}>{title}</th>
          ))}
        </tr>
      </thead>
      {children}
    </table>
  );
}

/** A table of a list that is already loaded. */
export function TableOf<T>(props: { columns: TableProps["columns"]; items: T[]; children(item: T): VNode }): VNode {
  const [some, more] = useSome(props.items);
  return (
    <>
      <Table columns={props.columns}>
        <tbody>{some.map(props.children)}</tbody>
      </Table>
      {more}
    </>
  );
}
