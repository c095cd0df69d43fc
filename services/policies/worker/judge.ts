// Judges one state: a stack's latest, or one that is proposed. Neither replays the history before it.
import type { Intent } from "../../../model/changes.ts";
import type { RawResource, Resource } from "../../../model/resource.ts";
import { type Recognised, recognise } from "../../../model/secrets/recognise.ts";
import type { Redactor } from "../../../model/secrets/redactor.ts";
import { type Attributes, member } from "../../../model/value.ts";
import { type Deployed, deploy } from "../../../replay/deploy.ts";
import type { Evaluator } from "../../../replay/evaluator.ts";
import type { Wire } from "../../../replay/protocol.ts";
import { OPAQUE_MESSAGE, type Statement, statementOf } from "../../../replay/replayer.ts";
import { type Source, stepsTo } from "../../../replay/steps.ts";
import type { Origin, Version } from "../../../replay/version.ts";
import { fromWire } from "../../../replay/wire.ts";
import { redactorFor } from "../../history/secrets.ts";
import type { StackView } from "../../history/stack-view.ts";
import { ownRedactor } from "../own-redactor.ts";
import type { Chosen } from "../published.ts";
import { Session, type Workplace } from "./session.ts";
import { StackSource } from "./stack-source.ts";

export interface Proposal {
  /** The complete state that it starts from, as refreshed. The default is the stack's current state. */
  prior?: RawResource[] | undefined;
  /** The complete state that it leads to, in clear. The default is no change. */
  resources?: RawResource[] | undefined;
  intent?: Intent | undefined;
  /** The resources were just read from the cloud, so none of their inline lists lags. */
  refreshed?: boolean | undefined;
  /** Sensitive values outside any resource. */
  secrets?: Attributes | undefined;
}

export interface Judgement {
  statements: (Statement & { introduced: boolean })[];
  matched: number[];
  /** No check read the time. */
  timeless: boolean;
}

interface Judging {
  chosen: Chosen[];
  now: number;
}

export function judgeLatest({ chosen, now, stack }: Judging & { stack: string }, place: Workplace): Promise<Judgement> {
  return new Session(chosen, place).evaluate((evaluator) =>
    place.history.read(stack, (view) => {
      if (isOpaque(view)) return opaque(chosen);
      const [last, before] = view.timeline.deploymentsBefore(undefined, 2);
      const source = new StackSource(view);
      source.seek(evaluator.world, before?.position ?? 0);
      const changes = last ? source.changesOf(last, before?.position ?? 0) : { steps: [], deployment: 0 };
      const deployed = deploy(evaluator, now, () => changes);
      return judgement(evaluator, deployed, (text) => view.redactor.text(text));
    }),
  );
}

/** `foreign` holds messages from elsewhere, which come back scrubbed. */
export async function judgeProposal(
  input: Judging & { stack: string | undefined; proposal: Wire; foreign: string[] },
  place: Workplace,
): Promise<Judgement & { foreign: string[] }> {
  const { chosen, now, stack, foreign } = input;
  const { prior, resources, intent, refreshed, secrets } = fromWire(input.proposal) as Proposal;
  const recognised = recognise([...(prior ?? []), ...(resources ?? [])], secrets);

  const judge = (evaluator: Evaluator, view?: StackView): Judgement & { foreign: string[] } => {
    const redactor = redactorOf(recognised, view);
    const scrubbed = { foreign: foreign.map(redactor.text) };
    if (view && !prior && isOpaque(view)) return { ...opaque(chosen), ...scrubbed };
    const { world } = evaluator;
    const last = view?.timeline.lastDeployment();
    if (view) new StackSource(view, redactor).seek(world, last?.position ?? 0);
    const at = (later: number): Source => ({
      moment: { deployment: (last?.number ?? 0) + later, time: now },
      redactor,
    });
    if (prior) {
      world.begin(now);
      world.apply({
        steps: stepsTo(world, prior, at(0.5), { moves: intent?.moves }),
        ...at(0.5).moment,
        observed: true,
      });
    }
    const deployed = deploy(evaluator, now, () => {
      const steps = resources ? stepsTo(world, resources, at(1), intent) : [];
      const found = new Map<string, Version | undefined>();
      for (const { identity, action, version } of refreshed ? [] : steps) {
        const isUpdate = (action === "update" || action === "move") && version!.changed?.length !== 0;
        if (isUpdate) found.set(version!.name.address, world.current.versions.get(identity));
      }
      return { steps, ...at(1).moment, observed: refreshed, refreshed: (address) => found.get(address) };
    });
    return { ...judgement(evaluator, deployed, redactor.text), ...scrubbed };
  };
  return new Session(chosen, place).evaluate((evaluator) =>
    stack === undefined ? judge(evaluator) : place.history.read(stack, (view) => judge(evaluator, view)),
  );
}

function judgement(evaluator: Evaluator, { introduced }: Deployed, scrub: (text: string) => string): Judgement {
  evaluator.recount();
  const statements = evaluator.results().map((check) => {
    const said = statementOf(check.policy, check.result!);
    // A check without a subject stands for a policy that was stopped, and so has vouched for nothing.
    return { ...said, message: scrub(said.message), introduced: introduced.has(check) || !check.subject };
  });
  return { statements, matched: evaluator.matched.map(({ size }) => size), timeless: !evaluator.world.timeWasRead };
}

function isOpaque({ timeline }: StackView): boolean {
  return timeline.state()?.resources === null;
}

function opaque(chosen: Chosen[]): Judgement {
  const said = { address: "", verdict: "unknown", message: OPAQUE_MESSAGE, introduced: true } as const;
  const statements = chosen.map((_, policy) => ({ policy, chain: [], ...said }));
  return { statements, matched: chosen.map(() => 0), timeless: true };
}

/** Hides the stack's secrets, and then those that only the proposal shows. */
function redactorOf(recognised: Recognised, view?: StackView): Origin["redactor"] & Pick<Redactor, "text"> {
  const own = view ? redactorFor(view.stream, recognised) : ownRedactor(recognised);
  const done = new WeakMap<RawResource, Resource>();
  const resource = (raw: RawResource): Resource =>
    done.get(raw) ?? done.set(raw, own.resource({ ...raw, ...view?.redactor.resource(raw) })).get(raw)!;
  return {
    resource,
    attribute: (raw, name) => member(resource(raw).attributes, name),
    text: (text) => own.text(view?.redactor.text(text) ?? text),
  };
}
