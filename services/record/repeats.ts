import { keyOf, type ResourceName } from "../../model/resource.ts";

/** Tells apart the resources that share a name, as Pulumi's do when several old copies await deletion. */
export class Repeats {
  readonly #counts = new Map<string, number>();

  /** The name of the second, third, … resource to be called `name`. */
  next<Name extends ResourceName>(name: Name): Name {
    const count = (this.#counts.get(keyOf(name)) ?? 1) + 1;
    this.#counts.set(keyOf(name), count);
    return { ...name, deposed: `${name.deposed ?? "duplicate"}-${count}` };
  }
}
