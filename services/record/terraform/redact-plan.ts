// The output of `show -json PLANFILE`, with its secrets hidden and all else as it was.
import type { Path, PathPattern } from "../../../model/path.ts";
import type { Redactor } from "../../../model/secrets/redactor.ts";
import { type Attributes, isObject, mapMembers, member, type Value } from "../../../model/value.ts";
import { disguise, hiddenPaths, under } from "../disguise.ts";
import { objectsField } from "../fields.ts";
import { markedPaths } from "./plan.ts";
import { eachPlanEntry, mapPlanEntries } from "./plan-entries.ts";
import { outputMarks } from "./redact-state.ts";

const VALUE_PLACES: Path[] = [
  ["values"],
  ["identity"],
  ...["before", "after", "before_identity", "after_identity", "importing"].map((side) => ["change", side]),
];

/** `members` limits it to some of the plan's top-level members. `secretive` are the resources that had a secret. */
export function redactPlan(
  redactor: Redactor,
  plan: Attributes,
  members?: string[],
): { document: Attributes; secretive: Map<string, string> } {
  const marks = new PlanMarks(redactor, plan);
  const wanted = Object.fromEntries(Object.entries(plan).filter(([name]) => members?.includes(name) ?? true));
  const secretive = new Map<string, string>();
  const entries: Attributes[] = [];
  // Entries are hidden one by one, and leave a number in their place while the rest is.
  const rest = mapPlanEntries(wanted, (entry) => {
    const own = marks.of(entry);
    // Generated configuration repeats the values as one text.
    const generated = own.length > 0 ? [["change", "generated_config"]] : [];
    const shown = disguise(redactor, entry, [...VALUE_PLACES.flatMap((place) => under(place, own)), ...generated]);
    if (shown !== entry) secretive.set(String(shown.address), String(shown.type));
    return { entry: entries.push(shown) - 1 };
  });
  const document = mapPlanEntries(disguise(redactor, rest, marks.outside()), ({ entry }) => entries[entry as number]);
  return { document, secretive };
}

/** A plan repeats each value in several places, and marks it in only some. */
class PlanMarks {
  readonly #byAddress = new Map<Value | undefined, Path[]>();
  readonly #byBlock = new Map<string, Map<string, PathPattern>>();

  constructor(
    private readonly redactor: Redactor,
    private readonly plan: Attributes,
  ) {
    eachPlanEntry(plan, (entry) => {
      const { address, previous_address: previous, sensitive_values: own, change } = entry;
      const paths = [own, member(change, "before_sensitive"), member(change, "after_sensitive")].flatMap(markedPaths);
      for (const name of paths.length > 0 ? [address, previous ?? address] : []) {
        this.#byAddress.set(name, [...(this.#byAddress.get(name) ?? []), ...paths]);
      }
      const block = this.#byBlock.get(blockOf(entry)) ?? new Map();
      for (const mark of this.of(entry)) this.#byBlock.set(blockOf(entry), block.set(mark.map(String).join(), mark));
    });
  }

  of({ address, previous_address: previous, type }: Attributes): PathPattern[] {
    return [address, ...(previous ? [previous] : [])].flatMap((name) =>
      this.redactor.marks({ address: String(name), type: String(type), sensitive: this.#byAddress.get(name) ?? [] }),
    );
  }

  /** The marks of variables, outputs and the configuration. */
  outside(): PathPattern[] {
    const { redactor, plan } = this;
    const root = member(plan.configuration, "root_module");
    const changes = plan.output_changes;
    const isSensitiveOutput = (name: string): boolean =>
      isSensitiveIn(member(root, "outputs"), name) ||
      isSensitiveIn(member(plan.planned_values, "outputs"), name) ||
      isSensitiveIn(member(member(plan.prior_state, "values"), "outputs"), name) ||
      ["before", "after"].some((side) => markedPaths(member(member(changes, name), `${side}_sensitive`)).length > 0);
    const outputs = (at: Path, map: Value | undefined, field: string): PathPattern[] =>
      under(at, outputMarks(redactor, map, field, isSensitiveOutput));
    const isSensitiveVariable = (name: string): boolean => isSensitiveIn(member(root, "variables"), name);
    const providers = membersOf(member(plan.configuration, "provider_config"));
    return [
      ...under(["variables"], outputMarks(redactor, plan.variables, "value", isSensitiveVariable)),
      ...outputs(["planned_values", "outputs"], member(plan.planned_values, "outputs"), "value"),
      ...outputs(["prior_state", "values", "outputs"], member(member(plan.prior_state, "values"), "outputs"), "value"),
      ...["before", "after"].flatMap((side) => outputs(["output_changes"], changes, side)),
      ...providers.flatMap(([name, provider]) => this.#constants(["configuration", "provider_config", name], provider)),
      ...this.#module(["configuration", "root_module"], root),
    ];
  }

  #module(at: Path, module: Value | undefined): PathPattern[] {
    if (!isObject(module)) return [];
    const { redactor } = this;
    const expressions = Object.fromEntries(
      membersOf(module.outputs).map(([name, output]) => [name, member(output, "expression") ?? null]),
    );
    const constants = outputMarks(redactor, expressions, "constant_value", (name) =>
      isSensitiveIn(module.outputs, name),
    );
    return [
      ...under([...at, "variables"], outputMarks(redactor, module.variables, "default")),
      ...constants.map(([name, ...rest]) => [...at, "outputs", name!, "expression", ...rest]),
      ...objectsField(module, "resources").flatMap((block, index) => [
        ...this.#constants([...at, "resources", index], block, [
          ...(this.#byBlock.get(blockOf(block))?.values() ?? []),
        ]),
        ...objectsField(block, "provisioners").flatMap((provisioner, nth) =>
          this.#constants([...at, "resources", index, "provisioners", nth], provisioner),
        ),
      ]),
      ...membersOf(module.module_calls).flatMap(([name, call]) => {
        const variables = member(member(call, "module"), "variables");
        const sensitive = membersOf(variables).flatMap(([input]) => (isSensitiveIn(variables, input) ? [[input]] : []));
        return [
          ...this.#constants([...at, "module_calls", name], call, sensitive),
          ...this.#module([...at, "module_calls", name, "module"], member(call, "module")),
        ];
      }),
    ];
  }

  /** Judges the constants among a block's expressions as if they were its attributes. */
  #constants(at: Path, block: Value, marks: PathPattern[] = []): PathPattern[] {
    const expressions = member(block, "expressions") ?? {};
    const values = constantsOf(expressions);
    const hidden = hiddenPaths(values, this.redactor.value(values, marks));
    return hidden.flatMap((path) => under([...at, "expressions"], constantPaths(expressions, path)));
  }
}

function constantsOf(node: Value): Value {
  if (Array.isArray(node)) return node.map(constantsOf);
  if (!isObject(node) || Array.isArray(node.references)) return member(node, "constant_value") ?? null;
  return "constant_value" in node ? node.constant_value! : mapMembers(node, constantsOf);
}

/** Where the constants at or under an attribute's path lie among expressions. */
function constantPaths(node: Value | undefined, path: Path): Path[] {
  if (member(node, "constant_value") !== undefined) return [["constant_value", ...path]];
  const inner = Array.isArray(node) ? [...node.entries()] : membersOf(node);
  return inner
    .filter(([step]) => path.length === 0 || step === path[0])
    .flatMap(([step, child]) => constantPaths(child, path.slice(1)).map((rest) => [step, ...rest]));
}

function blockOf({ mode, type, name }: Attributes): string {
  return `${mode}.${type}.${name}`;
}

function isSensitiveIn(declarations: Value | undefined, name: string): boolean {
  return member(member(declarations, name), "sensitive") === true;
}

function membersOf(value: Value | undefined): [string, Value][] {
  return isObject(value) ? Object.entries(value) : [];
}
