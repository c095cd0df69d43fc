// The diff of one declaration against what exists.
import { formatPath, type Path, valueAt } from "../../model/path.ts";
import { Problem } from "../../model/problem.ts";
import { type Attributes, equal, isObject, member, UNKNOWN, type Value } from "../../model/value.ts";
import { coerceBlock, holdsUnknown, suggest } from "../providers/coerce.ts";
import { type Instance, ProviderError, schemaOf } from "../providers/provider.ts";
import { type Block, mapFields, mapNested } from "../providers/schema.ts";
import type { Change, Decision } from "./change.ts";
import { evaluate, type Scope } from "./program/evaluate.ts";
import type { Scrubber } from "./scrubber.ts";
import { exposed, locateSecrets } from "./stored.ts";

/** Providers report an absence as an error, and only its wording tells it from a failure to look. */
const NOT_FOUND = /no matching|no results|empty result|NotFound|not found|couldn't find|does not exist|NoSuch/i;
const COULD_NOT_LOOK =
  /StatusCode: (?:401|403|429|5\d\d)|credential|denied|unauthori[sz]ed|forbidden|dial tcp|timeout/i;

/** It sets `prior` and `importing` when it finds an object to take over. */
export async function decide(change: Change, scope: Scope, scrubber: Scrubber): Promise<Decision> {
  const { provider, schema, name } = change;
  const declaration = change.declaration!;
  const inputs = evaluate(declaration.inputs, scope);
  scrubber.note(inputs);
  const config = coerceBlock(schema, inputs.value);
  if (change.decision && equal(config, change.decision.config) && !awaitsSearch(change)) return change.decision;
  const marks = locateSecrets(schema, config, inputs);
  const base = { config, effective: config, marks };
  scrubber.note(exposed(schema, config, marks));
  await provider.validate(declaration.mode, name.type, config);
  if (declaration.mode === "data") {
    const attributes = mapFields(schema, ({ computed }, field) => config[field] ?? (computed ? UNKNOWN : null));
    return { ...base, action: "read", planned: { attributes } };
  }

  if (awaitsSearch(change)) {
    change.prior = await findExisting(change, scope);
    change.importing = change.prior !== undefined;
  }
  const prior = change.removed ? undefined : change.prior;
  const effective = ignoring(declaration.ignored, schema, config, prior);
  const create = (): Promise<Instance> => provider.plan(name.type, undefined, config);
  if (!prior) return { ...base, action: "create", planned: await create() };
  if (!change.importing && change.stored?.instance.status === "tainted")
    return { ...base, action: "replace", planned: await create(), reason: "it is tainted" };

  const planned = await provider.plan(name.type, prior, effective);
  if (equal(planned.attributes, prior.attributes)) return { ...base, action: "no-op", planned: prior };
  // The older SDK lists attributes that did not change.
  const forcing = planned.replaces.filter((path) => differsAt(path, prior.attributes, planned.attributes));
  if (forcing.length === 0) return { ...base, effective, action: "update", planned };
  const names = [...new Set(forcing.map((path) => formatPath(path.slice(0, 1))))];
  const reason = `${(names.length > 1 ? names.filter((each) => each !== "id") : names).join(", ")} cannot change in place`;
  if (change.importing)
    throw new Problem("conflict", `the existing object would have to be replaced, because ${reason}`);
  return { ...base, action: "replace", planned: await create(), reason };
}

function awaitsSearch({ declaration, prior, action }: Change): boolean {
  return declaration!.existing !== undefined && !prior && action !== "replace";
}

async function findExisting(
  { provider, name: { type }, declaration, stored }: Change,
  scope: Scope,
): Promise<Instance | undefined> {
  const { by, required } = declaration!.existing!;
  const { value } = evaluate(by, scope);
  // An import happens once: if the object is later deleted by hand, it is created again.
  if (required && stored) return undefined;
  if (required && typeof value !== "string")
    throw new Problem("invalid", "import needs an id that is known before anything is applied");
  if (value === null || holdsUnknown(value)) return undefined;
  if (!isObject(value) && typeof value !== "string")
    throw new Problem("invalid", "adopt takes an id, or arguments for a data source");
  let found: Instance | undefined;
  try {
    const id = isObject(value)
      ? (await provider.readData(type, coerceBlock(schemaOf(provider.schemas, "data", type), value, ["adopt"]))).id
      : value;
    if (typeof id !== "string") throw new Problem("invalid", `the data source ${type} gives no id to adopt`);
    found = await provider.import(type, id);
  } catch (error) {
    if (!(error instanceof ProviderError && NOT_FOUND.test(error.message)) || COULD_NOT_LOOK.test(error.message))
      throw error;
  }
  if (!found && required) throw new Problem("not-found", "there is no object with the id to import");
  return found;
}

/** A path can end in a set or an unknown value, and the longest part of it that can be followed then decides. */
function differsAt(path: Path, before: Attributes, after: Attributes): boolean {
  const [a, b] = [valueAt(before, path), valueAt(after, path)];
  return a === undefined && b === undefined
    ? differsAt(path.slice(0, -1), before, after)
    : !equal(a ?? null, b ?? null);
}

function ignoring(paths: Path[], schema: Block, config: Attributes, prior: Instance | undefined): Attributes {
  for (const [name] of paths) {
    if (name !== undefined && !schema.fields.has(String(name)))
      throw new Problem(
        "invalid",
        `ignoreChanges: there is no attribute ${name}${suggest(String(name), schema.fields.keys())}`,
      );
  }
  if (!prior || paths.length === 0) return config;
  const real = configurable(schema, prior.attributes);
  return paths.reduce<Value>((value, path) => overlay(value, real, path) ?? null, config) as Attributes;
}

/** What a configuration would have to say to give these values. */
function configurable(block: Block, attributes: Attributes): Attributes {
  return mapFields(block, ({ computed, optional, nested }, name) => {
    const value = (computed && !optional) || (name === "id" && computed) ? null : (attributes[name] ?? null);
    return nested ? mapNested(nested, value, (inner) => configurable(nested.block, inner)) : value;
  });
}

/** `wanted`, with what `real` has at `path`. Undefined stands for a member that is not there. */
function overlay(wanted: Value | undefined, real: Value | undefined, [step, ...rest]: Path): Value | undefined {
  if (step === undefined) return real;
  if (typeof step === "number") {
    const isInBoth = Array.isArray(wanted) && Array.isArray(real) && step < Math.min(wanted.length, real.length);
    return isInBoth ? wanted.with(step, overlay(wanted[step], real[step], rest) ?? null) : wanted;
  }
  const inner = overlay(member(wanted, step), member(real, step), rest);
  if (!isObject(wanted))
    return wanted === null && rest.length === 0 && inner !== undefined ? { [step]: inner } : wanted;
  const others = Object.entries(wanted).filter(([name]) => name !== step);
  return Object.fromEntries(inner === undefined ? others : [...others, [step, inner]]);
}
