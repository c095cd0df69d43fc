import { asTerraform, terraformType } from "../model/bridge/bridge.ts";
import type { Action, RawResource, Resource, ResourceName } from "../model/resource.ts";
import type { Redactor } from "../model/secrets/redactor.ts";
import { type Attributes, equal, member, type Value } from "../model/value.ts";

/** When something happened. `deployment` is a number in the timeline, or a fraction for what lies between two. */
export interface Moment {
  deployment: number;
  time: number;
}

/** Where a version's content comes from. Nothing is called until a policy needs it. */
export interface Origin {
  redactor: Pick<Redactor, "attribute" | "resource">;
  read(): RawResource;
  /** The version that it replaced. */
  earlier(): Version | undefined;
}

/** One resource's change. `version` is missing if it is gone. */
export interface Step {
  identity: number;
  action: Action;
  version?: Version | undefined;
}

/** One version of a resource, as policies see it: redacted, and under Terraform's names. */
export class Version {
  readonly type: string;
  /** The type as policies name it. */
  readonly kind: string;
  /** The top-level attributes that differ from the earlier version's. Undefined if any may. */
  readonly changed: readonly string[] | undefined;
  #raw: RawResource | undefined;
  #bridged: Attributes | undefined;
  #values: Map<string, Value | undefined> | undefined;

  constructor(
    readonly name: ResourceName,
    readonly moment: Moment,
    changed: readonly string[] | undefined,
    private readonly origin: Origin,
  ) {
    this.type = terraformType(name.type);
    this.kind = name.mode === "data" ? `data.${this.type}` : this.type;
    this.changed = this.type === name.type || changed?.length === 0 ? changed : undefined;
  }

  get raw(): RawResource {
    this.#raw ??= this.origin.read();
    return this.#raw;
  }

  attribute(name: string): Value | undefined {
    if (this.type !== this.name.type) return member(this.#bridgedAttributes(), name);
    this.#values ??= new Map();
    if (!this.#values.has(name)) this.#values.set(name, this.origin.redactor.attribute(this.raw, name));
    return this.#values.get(name);
  }

  /** Takes over what is known of the earlier version's unchanged attributes, so that most versions are never read. */
  inherit(earlier: Version): void {
    if (this.#values || !earlier.#values || !this.changed) return;
    this.#values = new Map();
    for (const [name, value] of earlier.#values) if (!this.changed.includes(name)) this.#values.set(name, value);
  }

  /** Keeps only the attributes that were asked for. The rest then die young, which spares the garbage collector. */
  release(): void {
    this.#raw = undefined;
  }

  attributeNames(): string[] {
    return Object.keys(this.type === this.name.type ? this.raw.attributes : this.#bridgedAttributes()).sort();
  }

  /** The deployment that last wrote its attributes, and so last read its inline lists from the cloud. */
  written(): number {
    return this.#firstSince(({ changed }) => changed?.length !== 0).deployment;
  }

  /** When an attribute took the value that it has here. */
  lastChanged(name: string): number {
    const differs = (version: Version): boolean =>
      version.changed?.includes(name) !== false &&
      !equal(version.attribute(name), version.origin.earlier()?.attribute(name));
    return this.#firstSince(differs).time;
  }

  #firstSince(isChange: (version: Version) => boolean): Moment {
    for (let version: Version = this; ; ) {
      const earlier: Version | undefined = isChange(version) ? undefined : version.origin.earlier();
      if (!earlier) return version.moment;
      version = earlier;
    }
  }

  #bridgedAttributes(): Attributes {
    this.#bridged ??= asTerraform<Resource>(this.origin.redactor.resource(this.raw)).attributes;
    return this.#bridged;
  }
}

/** The top-level attributes whose redacted values may differ, given those whose raw values do. */
export function affectedAttributes(names: string[]): string[] {
  // Whether a `value` is hidden depends on the `name` or `key` beside it.
  return names.includes("name") || names.includes("key") ? [...names, "value"] : names;
}
