// The `configuration` of a plan. It has each expression's references, but not its operators, and no locals at all.
import { dependencyName, KEY } from "../../../model/dependencies.ts";
import { type Attributes, isObject, member, type Value } from "../../../model/value.ts";

const NAME = String.raw`[^.[\]"]+`;
const MODULE_STEP = new RegExp(String.raw`^module\.(${NAME})${KEY}?(?:\.|$)`);
const RESOURCE = new RegExp(String.raw`^((?:data\.)?${NAME}\.${NAME}${KEY}?)(?:\.(.+))?`);
const ALWAYS_KNOWN = /^(?:each\.key|count\.index|terraform\.workspace|path\.\w+)$/;
const MAX_STEPS = 20;

/** With a computed key, as in `aws_subnet.this[each.key].id`, a plan shows neither the key nor the attribute. */
export interface Source {
  address: string;
  attribute: string | undefined;
}

/** One instance of a module. */
class Scope {
  readonly #children = new Map<string, Scope>();
  readonly #blocks = new Map<Value | undefined, Value>();

  constructor(
    /** What comes before the addresses of its resources: `module.net["a"].` */
    readonly prefix: string,
    readonly module: Value | undefined,
    readonly call?: Value | undefined,
    readonly parent?: Scope,
  ) {
    const blocks = member(module, "resources");
    for (const block of Array.isArray(blocks) ? blocks : []) this.#blocks.set(member(block, "address"), block);
  }

  /** Steps into the module that a text starts with, if it does, and gives the rest of the text. */
  enter(text: string): [Scope, string] | undefined {
    const [step, name] = MODULE_STEP.exec(text) ?? [];
    if (step === undefined) return undefined;
    if (!this.#children.has(step)) {
      const call = member(member(this.module, "module_calls"), name!);
      this.#children.set(step, new Scope(this.prefix + step.replace(/\.?$/, "."), member(call, "module"), call, this));
    }
    return [this.#children.get(step)!, text.slice(step.length)];
  }

  block(localAddress: string): Value | undefined {
    return this.#blocks.get(dependencyName(localAddress));
  }

  /** Its resources' addresses, and those of the modules that it calls. */
  resources(): string[] {
    const calls = Object.keys(objectOf(member(this.module, "module_calls")));
    const nested = calls.flatMap((name) => this.enter(`module.${name}`)?.[0].resources() ?? []);
    return [...Array.from(this.#blocks.keys(), (address) => this.prefix + address), ...nested];
  }

  /** The expression that the module's caller gives for `var.NAME`. */
  argument(name: string): Value | undefined {
    return member(member(this.call, "expressions"), name);
  }

  output(name: string): Value | undefined {
    return member(member(member(this.module, "outputs"), name), "expression");
  }
}

export class Configuration {
  readonly #root: Scope;
  readonly #direct = new Map<string, string[]>();

  constructor(plan: Attributes) {
    this.#root = new Scope("", member(plan.configuration, "root_module"));
  }

  /** The top-level arguments and blocks of a resource. Dynamic blocks are missing. */
  declared(address: string): string[] | undefined {
    const [scope, local] = this.#locate(address);
    const block = scope.block(local);
    const expressions = Object.entries(objectOf(member(block, "expressions")));
    return block
      ? expressions.flatMap(([name, expression]) => (member(expression, "constant_value") === null ? [] : name))
      : undefined;
  }

  /** The one resource that an unknown argument can come from, through variables and outputs, if there is only one. */
  source(address: string, argument: string): Source | undefined {
    const [scope, local] = this.#locate(address);
    const [first, ...others] = sourcesOf(scope, member(member(scope.block(local), "expressions"), argument), []);
    return others.every((other) => other?.address === first?.address && other?.attribute === first?.attribute)
      ? first
      : undefined;
  }

  /** All that a resource depends on, directly or not, as a state would list it. What passes through a local is lost. */
  dependencies(address: string): string[] {
    const found = new Set(this.#directDependencies(dependencyName(address)));
    for (const name of found) for (const next of this.#directDependencies(name)) found.add(next);
    return [...found].sort();
  }

  #directDependencies(name: string): string[] {
    if (!this.#direct.has(name)) {
      const [scope, local] = this.#locate(name);
      const found = new Set<string>();
      const seen = new Set<Value | undefined>();
      collect(scope, scope.block(local), found, seen);
      for (let inner = scope; inner.parent; inner = inner.parent) {
        const { depends_on = null, count_expression = null, for_each_expression = null } = objectOf(inner.call);
        collect(inner.parent, { depends_on, count_expression, for_each_expression }, found, seen);
      }
      found.delete(name);
      this.#direct.set(name, [...found]);
    }
    return this.#direct.get(name)!;
  }

  #locate(address: string): [Scope, string] {
    let place: [Scope, string] = [this.#root, address];
    for (let next = this.#root.enter(address); next; next = next[0].enter(next[1])) place = next;
    return place;
  }
}

/** What can make an expression unknown. An undefined entry is something that the plan does not show. */
function sourcesOf(scope: Scope, expression: Value | undefined, path: (Value | undefined)[]): (Source | undefined)[] {
  if (path.includes(expression) || path.length > MAX_STEPS) return [undefined];
  const next = (other: Scope, found: Value | undefined): (Source | undefined)[] =>
    sourcesOf(other, found, [...path, expression]);
  return wholeReferences(expression).flatMap((reference) => {
    if (ALWAYS_KNOWN.test(reference)) return [];
    if (reference.startsWith("var.")) {
      const [, name, ...inside] = reference.split(/[.[]/);
      const sources = scope.parent ? next(scope.parent, scope.argument(name!)) : [];
      return inside.length > 0 && sources.length > 0 ? [undefined] : sources;
    }
    const [inner, name] = scope.enter(reference) ?? [];
    if (inner) return inner.output(name!) ? next(inner, inner.output(name!)) : [undefined];
    const [, local, attribute] = RESOURCE.exec(reference) ?? [];
    return [local && scope.block(local) ? { address: scope.prefix + local, attribute } : undefined];
  });
}

/** A plan lists each reference, and then each of its shorter prefixes. */
function wholeReferences(expression: Value | undefined): string[] {
  return textsOf(member(expression, "references")).filter((text, i, all) => i === 0 || !isPrefix(text, all[i - 1]!));
}

/** Adds the resources that any part of a block or an expression refers to. */
function collect(scope: Scope, node: Value | undefined, found: Set<string>, seen: Set<Value | undefined>): void {
  if (typeof node !== "object" || node === null || seen.has(node)) return;
  seen.add(node);
  for (const reference of [...wholeReferences(node), ...textsOf(member(node, "depends_on"))]) {
    const [inner, output] = scope.enter(reference) ?? [];
    const [, local] = RESOURCE.exec(reference) ?? [];
    if (inner && output) collect(inner, inner.output(output.split(/[.[]/)[0]!), found, seen);
    else if (inner) for (const address of inner.resources()) found.add(dependencyName(address));
    else if (reference.startsWith("var.") && scope.parent)
      collect(scope.parent, scope.argument(reference.split(/[.[]/)[1]!), found, seen);
    else if (local && scope.block(local)) found.add(dependencyName(scope.prefix + local));
  }
  for (const [name, part] of Object.entries(node)) if (name !== "constant_value") collect(scope, part, found, seen);
}

function isPrefix(short: string, long: string): boolean {
  return long.startsWith(`${short}.`) || long.startsWith(`${short}[`);
}

function objectOf(value: Value | undefined): Attributes {
  return isObject(value) ? value : {};
}

function textsOf(value: Value | undefined): string[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === "string") : [];
}
