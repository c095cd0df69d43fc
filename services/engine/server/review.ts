import type { Plan, PlannedChange } from "../../../model/plan.ts";
import { about } from "../../../model/problem.ts";
import type { RawResource } from "../../../model/resource.ts";
import { recognisePlan } from "../../../model/secrets/recognise.ts";
import type { Redactor } from "../../../model/secrets/redactor.ts";
import type { Caller } from "../../access/caller.ts";
import type { Core } from "../../core.ts";
import type { GateRequest } from "../../gate/gate.ts";
import { isParty } from "../../gate/parties.ts";
import { recordCheck } from "../../gate/record.ts";
import type { GateResult } from "../../gate/schemas.ts";
import { viewChange } from "../../history/queries/diff.ts";
import { redactorFor } from "../../history/secrets.ts";
import { objectsField } from "../../record/fields.ts";
import { parseDocument } from "../../record/json-text.ts";
import type { RunName } from "../../record/run/record.ts";
import { readTerraformPlan } from "../../record/terraform/plan.ts";
import { validate } from "../../validate.ts";
import { checkHolder } from "./journal.ts";
import { extras, type LogVerdict, type Review } from "./schemas.ts";

const NO_CLOBBER = "ownership/no-clobber";
const MILDEST_FIRST: GateResult["status"][] = ["passed", "unknown", "blocked"];

export async function reviewPlan(
  core: Core,
  caller: Caller,
  { stack, run, log, bytes, signal }: RunName & { log: LogVerdict; bytes: Buffer; signal: AbortSignal },
): Promise<Review> {
  const plan = about("the preview", () => readPreview(bytes));
  const steps = plan.changes.filter(({ action, importing }) => action !== "no-op" || importing);
  if (steps.length + plan.drift.length === 0) return { steps: [], drift: [] };
  const redactors = await redactorsFor(core, stack, plan);
  const gate = steps.length > 0 ? await judge(core, caller, { stack, plan, signal }) : undefined;
  if (gate && (log === "always" || (log === "settled" && gate.status !== "unknown"))) {
    checkHolder(core.history.timeline(core.history.stack(stack)), caller, run);
    await recordCheck(core, caller, stack, run, gate);
  }
  return {
    steps: steps.map((change) => show(change, redactors)),
    drift: plan.drift.map((change) => show(change, redactors)),
    gate,
  };
}

function readPreview(bytes: Buffer): Plan {
  const document = parseDocument(bytes);
  const plan = readTerraformPlan(document);
  for (const [index, { statetape }] of objectsField(document, "resource_changes").entries()) {
    const change = plan.changes[index]!;
    if (statetape === undefined || !change.after) continue;
    const { dependencies, ...known } = validate(extras, statetape, change.address);
    Object.assign(change, known, { after: { ...change.after, dependencies } });
  }
  return plan;
}

/** The published policies, and the clobber policy whether or not it is published. */
async function judge(core: Core, caller: Caller, request: GateRequest): Promise<GateResult> {
  const { gatePlan } = await import("../../gate/gate.ts");
  const published = await gatePlan(core, caller, request);
  const couldClobber = request.plan.changes.some(
    (change) => isParty(change) && change.after && change.action !== "no-op",
  );
  if (!couldClobber || published.policies.some(({ name }) => name === NO_CLOBBER)) return published;
  const clobbers = await gatePlan(core, caller, { ...request, policies: [{ name: NO_CLOBBER }] });
  return {
    ...published,
    status: MILDEST_FIRST.findLast((status) => status === published.status || status === clobbers.status)!,
    policies: [...published.policies, ...clobbers.policies],
    findings: [...published.findings, ...clobbers.findings],
  };
}

/** One for the preview's own secrets, and one for those that the stack knows. */
async function redactorsFor(core: Core, stack: string, plan: Plan): Promise<[Redactor, Redactor]> {
  const recognised = recognisePlan(plan);
  // Only a draft has a key for a stack that does not exist yet. Nothing is added to it.
  const stream = await core.log.write(stack, "", (draft) => draft.stream);
  const own = redactorFor(stream, recognised);
  return [own, stream.version === 0 ? own : await core.history.read(stack, (view) => view.redactor)];
}

function show(change: PlannedChange, [own, known]: [Redactor, Redactor]): Review["steps"][number] {
  const { address, deposed, type, mode, action, movedFrom, importing, reason } = change;
  const [before, after] = [change.before, change.after].map(
    (side): RawResource | undefined => side && { ...own.resource(side), sensitive: [] },
  );
  const { attributes } = viewChange({ action: "update", before, after }, known);
  return { address, deposed, type, mode, action, movedFrom, importing, reason, attributes };
}
