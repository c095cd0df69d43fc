// The server's side of the feed: a stack's history, redacted, as what each deployment changed.
import { keyOf } from "../../model/resource.ts";
import type { Redactor } from "../../model/secrets/redactor.ts";
import type { Attributes } from "../../model/value.ts";
import type { Entry, Frame, Needs, PlanPart, StatePart } from "../../replay/analyzers/analyzer.ts";
import { patchBetween } from "../../replay/analyzers/patch.ts";
import type { History } from "../history/history.ts";
import { checkUnmoved } from "../history/queries/slices.ts";
import type { Revisions } from "../history/revisions.ts";
import type { DeploymentRow, StateRow } from "../history/timeline.ts";
import type { Stream } from "../log/store.ts";
import { Pacer } from "../pacer.ts";
import { type RedactedItem, type RedactedState, RedactedStates } from "../record/redacted-states.ts";
import { withShownValues } from "../record/terraform/shown-state.ts";
import { ownPlanOf, planPart } from "./plan-part.ts";

export interface FeedRequest extends Needs {
  from?: number | undefined;
  to?: number | undefined;
}

const NO_STATE: RedactedState = { document: {}, items: [] };

export class HistoryFrames {
  #states: RedactedStates | undefined;
  #state: { digest: string | undefined; redacted: RedactedState } | undefined;

  private constructor(
    private readonly history: History,
    private readonly stream: Stream,
    private readonly redactor: Redactor,
    private readonly request: FeedRequest,
    private readonly deployments: [DeploymentRow, StateRow | undefined][],
  ) {}

  static open(history: History, stack: string, request: FeedRequest): Promise<HistoryFrames> {
    const { from = 1, to = Number.POSITIVE_INFINITY } = request;
    return history.read(stack, ({ stream, redactor, timeline }) => {
      const states = new Map(timeline.statesAfter(0).map((state) => [state.position, state]));
      const rows = timeline.deployments(from).filter(({ number }) => number <= to);
      return new HistoryFrames(
        history,
        stream,
        redactor,
        request,
        rows.map((row) => [row, states.get(row.position)]),
      );
    });
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Frame> {
    const pacer = new Pacer();
    let position: number | undefined;
    for (const [row, state] of this.deployments) {
      await pacer.pause();
      const since = position ?? row.position;
      const moves = await this.history.read(this.stream.name, (view) => {
        checkUnmoved(view, state);
        return movesBetween(view.revisions, since, row.position);
      });
      position = row.position;
      const before = this.#state?.redacted;
      const isSame = before && this.#state!.digest === state?.digest;
      const after = isSame ? before : await this.#read(state);
      this.#state = { digest: state?.digest, redacted: after };
      const { parts } = this.request;
      yield {
        deployment: row.number,
        opaque: state?.resources === null || undefined,
        ...this.#entries(before?.items ?? [], after.items),
        moves,
        state: parts.includes("state") ? statePart(before?.document, after) : undefined,
        plan: parts.includes("plan") ? this.#plan(row) : undefined,
      };
    }
  }

  async #read(state: StateRow | undefined): Promise<RedactedState> {
    if (!state || state.resources === null) return NO_STATE;
    const { snapshots } = this.history;
    if (this.#states?.format.name !== state.format) {
      this.#states = new RedactedStates(this.redactor, snapshots.get(this.stream, state).format);
    }
    const redacted = await this.#states.read(snapshots.bytes(this.stream, state));
    const { document, outline } = redacted;
    const outputs = outline && this.#shaped({ version: 4, resources: [], outputs: outline.outputs ?? {} });
    return { ...redacted, document: this.#shaped(document), outline: outputs };
  }

  #shaped(state: Attributes): Attributes {
    return this.request.parts.includes("values") ? withShownValues(state) : state;
  }

  #entries(before: RedactedItem[], after: RedactedItem[]): Pick<Frame, "put" | "drop"> {
    const { parts } = this.request;
    const [had, has] = [new Set(before), new Set(after)];
    const entriesOf = ({ resources, item, alone }: RedactedItem): Entry[] =>
      resources.map((resource) => ({
        key: keyOf(resource),
        resource,
        item: parts.includes("items") ? item : undefined,
        excerpt:
          alone && parts.includes("state")
            ? { address: resource.address, type: resource.type, document: this.#shaped(alone) }
            : undefined,
      }));
    const put = after.filter((item) => !had.has(item)).flatMap(entriesOf);
    const kept = new Set(put.map(({ key }) => key));
    const gone = before.filter((item) => !has.has(item)).flatMap(({ resources }) => resources.map(keyOf));
    return { put, drop: gone.filter((key) => !kept.has(key)) };
  }

  #plan({ id, lastVersion }: DeploymentRow): PlanPart | undefined {
    // A plan that came after the redactor was made may have secrets that it does not know.
    const attachments = this.history.timeline(this.stream).attachments(id);
    const ref = attachments.findLast(({ kind, version }) => kind === "plan" && version <= lastVersion);
    const plan = ref && ownPlanOf(this.history.documents.read(this.stream, ref));
    return plan && planPart(this.redactor, plan, this.request.planMembers);
  }
}

function movesBetween(revisions: Revisions, after: number, upTo: number): [string, string][] {
  return revisions.unusualBetween(after, upTo).flatMap((row): [string, string][] => {
    const old = row.action === "move" ? revisions.before(row.identity, row.position, 1)[0] : undefined;
    return old ? [[revisions.name(old).address, revisions.name(row).address]] : [];
  });
}

function statePart(before: Attributes | undefined, { document, outline }: RedactedState): StatePart {
  return {
    patch: patchBetween(before, document),
    members: Object.keys(document),
    excerpts: outline ? [{ address: "", type: "", document: outline }] : [],
  };
}
