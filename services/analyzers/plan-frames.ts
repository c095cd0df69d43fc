import { createHmac, randomBytes } from "node:crypto";
import { parseJson, stringifyJson } from "../../model/json.ts";
import type { Plan } from "../../model/plan.ts";
import { Problem } from "../../model/problem.ts";
import { keyOf, type RawResource } from "../../model/resource.ts";
import { recognise } from "../../model/secrets/recognise.ts";
import { Redactor } from "../../model/secrets/redactor.ts";
import { type Attributes, isObject, mapMembers, member, type Value } from "../../model/value.ts";
import type { Entry, Excerpt, Frame, PlanPart } from "../../replay/analyzers/analyzer.ts";
import { hasStandIn } from "../record/disguise.ts";
import { objectsField } from "../record/fields.ts";
import { parseDocument, readPlan } from "../record/files.ts";
import { isPlan } from "../record/terraform/formats.ts";
import {
  eachPlanEntry,
  mapPlanEntries,
  planOfNoChange,
  plansOfOne,
  withUnknownsNamed,
} from "../record/terraform/plan-entries.ts";
import { redactPlan } from "../record/terraform/redact-plan.ts";

/** A plan that is one JSON document, as Terraform's is. Pulumi's is a stream of events. */
export function ownPlanOf(bytes: Uint8Array): Attributes | undefined {
  try {
    const document = parseDocument(bytes);
    return isPlan(document) ? document : undefined;
  } catch (error) {
    if (error instanceof Problem) return undefined;
    throw error;
  }
}

export function planPart(redactor: Redactor, plan: Attributes, members: string[] | undefined): PlanPart {
  const { document, secretive } = redactPlan(redactor, plan, members);
  const excerpts = Array.from(
    plansOfOne(document, secretive.keys()),
    ([address, alone]): Excerpt => ({ address, type: secretive.get(address)!, document: alone }),
  );
  const outside = Object.entries(mapPlanEntries(document, () => undefined))
    .filter(([, value]) => holdsSecret(value))
    .map(([name, value]): Excerpt => ({ address: "", type: "", document: { [name]: trimLists(value) } }));
  const addresses = new Set<string>();
  eachPlanEntry(document, ({ address }) => addresses.add(String(address)));
  const unknown = objectsField(plan, "resource_changes").flatMap(({ type, change }) => {
    const mask = member(change, "after_unknown");
    return Object.keys(isObject(mask) ? mask : {}).flatMap((name) =>
      member(mask, name) === true ? `${type} ${name}` : [],
    );
  });
  return {
    document,
    addresses: [...addresses],
    excerpts: [...excerpts, ...outside],
    unknown: Array.from(new Set(unknown), (text) => redactor.text(text).split(" ") as [string, string]),
  };
}

/** A recorded plan gets conftest's verdicts. One at the gate must not be decided by a value that it does not know. */
function proposedPart(redactor: Redactor, plan: Attributes, members: string[] | undefined): PlanPart {
  const part = planPart(redactor, plan, members);
  const changes = objectsField(plan, "resource_changes").filter(({ deposed }) => !deposed);
  const plans = plansOfOne(
    part.document,
    changes.map(({ address }) => String(address)),
  );
  const excerpts = changes.flatMap(({ address, type, change }): Excerpt[] => {
    const mask = redactor.value(member(change, "after_unknown") ?? false);
    if (!stringifyJson(mask).includes("true")) return [];
    const document = plans.get(String(address))!;
    return [{ address: String(address), type: String(type), document, filled: withUnknownsNamed(document, mask) }];
  });
  return { ...part, excerpts: [...part.excerpts, ...excerpts], unknown: [] };
}

function holdsSecret(value: Value): boolean {
  return hasStandIn(stringifyJson(value));
}

function trimLists(value: Value): Value {
  if (Array.isArray(value)) return value.filter(holdsSecret).map(trimLists);
  return isObject(value) ? mapMembers(value, trimLists) : value;
}

/**
 * A plan as a history of two deployments: one that changes nothing, and then itself. Its secrets get digests of their
 * own, so that a made-up plan cannot test guesses against a stack's.
 */
export function planFrames(bytes: Uint8Array, members: string[] | undefined): Frame[] {
  const plan = readPlan(bytes);
  const sides = [...plan.changes, ...plan.drift].flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
  const key = randomBytes(32);
  const redactor = new Redactor(recognise([...plan.prior, ...sides], plan.secrets), (text) =>
    createHmac("sha256", key).update(text).digest("hex").slice(0, 16),
  );
  const entryOf = (raw: RawResource): Entry => ({ key: keyOf(raw), resource: redactor.resource(raw) });
  const own = ownPlanOf(bytes);
  const { before, after, gone } = sidesOf(plan);
  const frames: Frame[] = [
    {
      deployment: 1,
      put: before.map(entryOf),
      drop: [],
      plan: own && planPart(redactor, planOfNoChange(own), members),
    },
    { deployment: 2, put: after.map(entryOf), drop: gone, plan: own && proposedPart(redactor, own, members) },
  ];
  return parseJson(stringifyJson(frames), Number.POSITIVE_INFINITY) as unknown as Frame[];
}

function sidesOf({ prior, changes }: Plan): { before: RawResource[]; after: RawResource[]; gone: string[] } {
  const before = [...prior, ...changes.flatMap((change) => change.before ?? [])];
  return {
    before: [...new Map(before.map((raw) => [keyOf(raw), raw])).values()],
    after: changes.flatMap((change) => change.after ?? []),
    gone: changes.flatMap((change) => (change.before ? keyOf(change.before) : [])),
  };
}
