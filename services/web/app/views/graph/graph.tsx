import type { VNode } from "preact";
import { client } from "../../api.ts";
import { useLoad } from "../../load.ts";
import { href, hrefWith, stackHref } from "../../location.ts";
import { Field, QueryForm } from "../../parts/forms.tsx";
import { Empty, NotSearched, Show } from "../../parts/states.tsx";
import type { Moment } from "../stack/moment.ts";
import { fold, MAX_BOXES } from "./fold.ts";
import { Picture } from "./picture.tsx";

export function Graph(moment: Moment): VNode {
  const { stack, at, deployment, revision, query } = moment;
  const { address, depth } = query;
  const group = (deployment.resources ?? 0) > MAX_BOXES ? "true" : undefined;
  const question = { at, address, depth: address && depth, group };
  const loaded = useLoad([stack, question, revision], async (signal) => {
    const [graph, { layOut }] = await Promise.all([
      client.call("GET /stacks/{stack}/graph", { params: { stack }, query: question as never, signal }),
      import("./layout.ts"),
    ]);
    const folded = fold(graph, address);
    return { notSearched: graph.notSearched, drawing: folded && layOut(folded) };
  });
  const dot = href(`/api/v1${stackHref(stack, "graph")}`, { ...question, format: "dot" });
  return (
    <>
      <QueryForm class="bar inline">
        <Field label="Around" name="address" value={address} type="search" placeholder="a resource or a module" />
        <Field label="Depth" name="depth" value={depth} placeholder="any" />
        <button type="submit">Draw</button>
        {address && <a href={hrefWith({ address: undefined, depth: undefined })}>Whole stack</a>}
        <a class="push" href={dot} download={`${stack}.dot`}>
          Download DOT
        </a>
      </QueryForm>
      <Show loaded={loaded}>
        {({ drawing, notSearched }) => (
          <>
            <NotSearched stacks={notSearched} />
            {!drawing ? (
              <Empty title="This is too much to draw, even by type">
                Name a resource or a module to draw what is around it, and a depth to keep it close.
              </Empty>
            ) : drawing.boxes.length === 0 ? (
              <Empty title="The stack had no resources then" />
            ) : (
              <Picture {...moment} drawing={drawing} />
            )}
          </>
        )}
      </Show>
    </>
  );
}
