import type { Attributes, Resource } from "../policy.ts";
import type { Handle, Query } from "../protocol.ts";
import { type Cells, fetchCell, read } from "./cells.ts";

type Name = Pick<Resource, "address" | "type" | "mode" | "provider" | "deposed">;

/** A resource that holds nothing itself: each read goes to a cell, and so is recorded. */
export class LiveResource implements Resource {
  declare readonly address: string;
  declare readonly type: string;
  declare readonly mode: Resource["mode"];
  declare readonly provider: string;
  declare readonly deposed: string | undefined;
  declare readonly tainted: boolean;
  declare readonly attributes: Attributes;
  readonly #handle: Handle;
  readonly #cells: Cells = new Map();

  constructor(handle: Handle) {
    this.#handle = handle;
    Object.defineProperties(this, FIELDS);
    this.attributes = new Proxy(new Behind(this, handle), ATTRIBUTES);
    Object.freeze(this);
  }

  static handleOf(resource: Resource): Handle {
    if (resource instanceof LiveResource) return resource.#handle;
    throw new TypeError("expected a resource of the check's context or its graph, and not a copy or an address");
  }

  static ask<T>(resource: LiveResource, kind: Query[0], attribute?: string): T {
    const cells = resource.#cells;
    const key = attribute === undefined ? kind : `${kind} ${attribute}`;
    return read(cells.get(key) ?? fetchCell(cells, key, [kind, resource.#handle, attribute] as Query));
  }

  toString(): string {
    return this.address;
  }
}

// Only a member that a resource lacks gets this far. `resource.cidr_block` would be undefined, and quietly pass.
const MISSING: ProxyHandler<object> = {
  get(target, name, resource) {
    if (name in target || !(resource instanceof LiveResource)) return Reflect.get(target, name, resource);
    if (typeof name !== "string" || !(name in resource.attributes)) return undefined;
    throw new TypeError(`a resource has no ${name}: write resource.attributes.${name}`);
  },
};
Object.setPrototypeOf(LiveResource.prototype, new Proxy({}, MISSING));

function field(get: (this: LiveResource) => unknown): PropertyDescriptor {
  return { get, enumerable: true };
}

function partOfName(part: keyof Name): PropertyDescriptor {
  return field(function () {
    return LiveResource.ask<Name>(this, "name")[part];
  });
}

/** Each resource has them as its own members, so that `{ ...resource }` and `Object.keys` find them. */
const FIELDS: PropertyDescriptorMap = {
  address: partOfName("address"),
  type: partOfName("type"),
  mode: partOfName("mode"),
  provider: partOfName("provider"),
  deposed: partOfName("deposed"),
  tainted: field(function () {
    return LiveResource.ask(this, "tainted");
  }),
};

/** What lies behind a resource's `attributes`. */
export class Behind {
  readonly cells: Cells = new Map();

  constructor(
    readonly resource: LiveResource,
    readonly handle: Handle,
  ) {}
}

function attribute({ handle, cells }: Behind, name: string | symbol): unknown {
  if (typeof name !== "string") return undefined;
  const cell = cells.get(name);
  if (cell) return read(cell);
  if (name === "hasOwnProperty") return Object.prototype.hasOwnProperty;
  return read(fetchCell(cells, name, ["attribute", handle, name]));
}

function names({ resource }: Behind): string[] {
  return LiveResource.ask(resource, "names");
}

function refuse(): never {
  throw new TypeError("attributes are read-only");
}

const ATTRIBUTES: ProxyHandler<Behind> = {
  get: attribute,
  has: (behind, name) => names(behind).includes(name as string),
  ownKeys: names,
  getOwnPropertyDescriptor: (behind, name) =>
    names(behind).includes(name as string)
      ? { get: () => attribute(behind, name), enumerable: true, configurable: true }
      : undefined,
  set: refuse,
  deleteProperty: refuse,
  defineProperty: refuse,
  preventExtensions: refuse,
};

const resources = new Map<Handle, LiveResource>();

/** Always the same object for a handle, so that policies can keep resources in sets. */
export function resourceOf(handle: Handle): LiveResource {
  return resources.get(handle) ?? resources.set(handle, new LiveResource(handle)).get(handle)!;
}

export function forgetResources(): void {
  resources.clear();
}
