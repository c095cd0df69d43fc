import type { Attributes, Resource } from "../policy.ts";
import type { Handle, Query } from "../protocol.ts";
import { type Cells, fetchCell, read } from "./cells.ts";

type Name = Pick<Resource, "address" | "type" | "mode" | "provider" | "deposed">;

/** A resource that holds nothing itself: each read goes to a cell, and so is recorded. */
export class LiveResource implements Resource {
  readonly attributes: Attributes;
  readonly #handle: Handle;
  readonly #cells: Cells = new Map();

  constructor(handle: Handle) {
    this.#handle = handle;
    this.attributes = liveAttributes(handle, () => LiveResource.ask(this, "names"));
    Object.freeze(this);
  }

  static handleOf(resource: Resource): Handle {
    if (resource instanceof LiveResource) return resource.#handle;
    throw new TypeError("expected a resource, from the check's context or its graph");
  }

  static ask<T>(resource: LiveResource, kind: Query[0], attribute?: string): T {
    const cells = resource.#cells;
    const key = attribute === undefined ? kind : `${kind} ${attribute}`;
    return read(cells.get(key) ?? fetchCell(cells, key, [kind, resource.#handle, attribute] as Query));
  }

  get address(): string {
    return LiveResource.ask<Name>(this, "name").address;
  }

  get type(): string {
    return LiveResource.ask<Name>(this, "name").type;
  }

  get mode(): Name["mode"] {
    return LiveResource.ask<Name>(this, "name").mode;
  }

  get provider(): string {
    return LiveResource.ask<Name>(this, "name").provider;
  }

  get deposed(): string | undefined {
    return LiveResource.ask<Name>(this, "name").deposed;
  }

  get tainted(): boolean {
    return LiveResource.ask(this, "tainted");
  }

  toJSON(): object {
    const { address, type, mode, provider, deposed, tainted, attributes } = this;
    return { address, type, mode, provider, deposed, tainted, attributes };
  }

  toString(): string {
    return this.address;
  }
}

function liveAttributes(handle: Handle, names: () => string[]): Attributes {
  const cells: Cells = new Map();
  const get = (_: object, name: string | symbol): unknown =>
    typeof name === "string" ? read(cells.get(name) ?? fetchCell(cells, name, ["attribute", handle, name])) : undefined;
  const has = (_: object, name: string | symbol): boolean => names().includes(name as string);
  const refuse = (): never => {
    throw new TypeError("attributes are read-only");
  };
  const describe = (target: object, name: string | symbol): PropertyDescriptor | undefined =>
    has(target, name) ? { get: () => get(target, name), enumerable: true, configurable: true } : undefined;
  const writes = { set: refuse, deleteProperty: refuse, defineProperty: refuse, preventExtensions: refuse };
  return new Proxy({}, { get, has, ownKeys: names, getOwnPropertyDescriptor: describe, ...writes });
}

const resources = new Map<Handle, LiveResource>();

/** Always the same object for a handle, so that policies can keep resources in sets. */
export function resourceOf(handle: Handle): LiveResource {
  return resources.get(handle) ?? resources.set(handle, new LiveResource(handle)).get(handle)!;
}

export function forgetResources(): void {
  resources.clear();
}
