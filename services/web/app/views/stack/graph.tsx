import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { printable } from "../../../../cli/text.ts";
import { client } from "../../api.ts";
import { useCall, useLoad } from "../../load.ts";
import { href, hrefWith, navigate, stackHref } from "../../location.ts";
import { Field, Form } from "../../parts/forms.tsx";
import { Empty, NotSearched, Show } from "../../parts/states.tsx";
import { count, toneOf } from "../../parts/text.tsx";
import type { Drawing } from "./layout.ts";
import type { Moment } from "./moment.ts";

/** Past these, a drawing cannot be read, and laying it out would hold up the page. */
const MAX_NODES = 200;
const MAX_EDGES = 500;
const MAX_LABEL = 30;

export function Graph(moment: Moment): VNode {
  const { stack, at, deployment, revision, query } = moment;
  const { address, depth } = query;
  const question = { at, address, depth: address && depth };
  const loaded = useLoad([stack, question, revision], async (signal) => {
    if (!address && (deployment.resources ?? 0) > MAX_NODES) return { size: deployment.resources!, notSearched: [] };
    const [{ nodes, edges, notSearched }, { layOut }] = await Promise.all([
      client.call("GET /stacks/{stack}/graph", { params: { stack }, query: question as never, signal }),
      import("./layout.ts"),
    ]);
    const direct = edges.filter(({ implied }) => !implied);
    const fits = nodes.length > 0 && nodes.length <= MAX_NODES && direct.length <= MAX_EDGES;
    return { size: nodes.length, notSearched, drawing: fits ? layOut({ nodes, edges: direct }) : undefined };
  });
  const dot = href(`/api/v1${stackHref(stack, "graph")}`, { ...question, format: "dot" });
  return (
    <>
      <Form class="bar inline" onSubmit={(fields) => navigate(hrefWith(fields))}>
        <Field label="Around" name="address" value={address} type="search" placeholder="a resource or a module" />
        <Field label="Depth" name="depth" value={depth} placeholder="any" />
        <button type="submit">Draw</button>
        {address && <a href={hrefWith({ address: undefined, depth: undefined })}>Whole stack</a>}
        <a class="push" href={dot} download={`${stack}.dot`}>
          Download DOT
        </a>
      </Form>
      <Show loaded={loaded}>
        {({ size, drawing, notSearched }) => (
          <>
            <NotSearched stacks={notSearched} />
            {drawing ? (
              <Picture {...moment} drawing={drawing} />
            ) : size === 0 ? (
              <Empty title="The stack had no resources then" />
            ) : (
              <Empty title={`${count(size, "resource")} are too many to draw`}>
                Name a resource or a module to draw what is around it, and a depth to keep it close.
              </Empty>
            )}
          </>
        )}
      </Show>
    </>
  );
}

function Picture({ stack, at, instant, deployment, query, drawing }: Moment & { drawing: Drawing }): VNode {
  const [active, setActive] = useState<string>();
  const [fits, setFits] = useState(true);
  const from = String(deployment.number - 1);
  const diff = useCall("GET /stacks/{stack}/diff", { params: { stack }, query: { from, to: at } });
  const changes = diff.busy || diff.data?.next ? undefined : diff.data?.changes;
  const actions = new Map(changes?.map(({ address, action }) => [`${stack}/${address}`, action]));
  const { width, height, nodes, edges } = drawing;
  const hrefOf = ({ stack: home, address }: Drawing["nodes"][number]): string =>
    stackHref(home, "resource", { address, at: home === stack ? at : query.at && (instant ?? deployment.finished) });
  return (
    <>
      <div class="bar muted">
        A resource depends on those to its left. {changes && `Those that #${deployment.number} changed are coloured.`}
        <button type="button" class="push" onClick={() => setFits(!fits)}>
          {fits ? "Actual size" : "Fit to width"}
        </button>
      </div>
      <div class={fits ? "graph fits" : "graph"}>
        <svg viewBox={`0 0 ${width} ${height}`} width={width} aria-label="Dependency graph">
          <title>Dependency graph</title>
          {edges.map(({ from, to, line }) => (
            <path key={`${from} ${to}`} d={line} class={active === from || active === to ? "active" : undefined} />
          ))}
          {nodes.map((node) => (
            <a
              key={node.id}
              href={hrefOf(node)}
              class={`node ${actions.has(node.id) ? toneOf(actions.get(node.id)!) : ""}`}
              aria-current={query.address !== undefined && node.distance === 0}
              onPointerEnter={() => setActive(node.id)}
              onPointerLeave={() => setActive(undefined)}
              onFocus={() => setActive(node.id)}
            >
              <Box node={node} isForeign={node.stack !== stack} />
            </a>
          ))}
        </svg>
      </div>
    </>
  );
}

function Box({ node, isForeign }: { node: Drawing["nodes"][number]; isForeign: boolean }): VNode {
  const { x, y, width, height, type, address } = node;
  const clip = (text: string): string => (text.length > MAX_LABEL ? `…${text.slice(1 - MAX_LABEL)}` : text);
  return (
    <g transform={`translate(${x} ${y})`}>
      <title>{printable(isForeign ? node.id : address)}</title>
      <rect width={width} height={height} rx={6} />
      <text x={10} y={15} class="type">
        {clip(isForeign ? `${type} in ${node.stack}` : type)}
      </text>
      <text x={10} y={30}>
        {clip(printable(address.replace(`${type}.`, "")))}
      </text>
    </g>
  );
}
