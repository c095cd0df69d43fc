// What a run writes before its first step: what the refresh found, renames, imports and changed options.
import { isWithin } from "../../model/path.ts";
import { keyOf } from "../../model/resource.ts";
import { equal } from "../../model/value.ts";
import type { Change, Preview } from "./change.ts";
import { hasDrifted } from "./plan-file.ts";
import { type Edit, nameOfObject, type StoredObject } from "./state-file.ts";
import { declaredObject, marksOf, withValues } from "./stored.ts";

export class Settlement {
  readonly #declared: Map<string, Change>;

  constructor(private readonly preview: Preview) {
    this.#declared = new Map(
      preview.changes.filter(({ declaration }) => declaration).map((change) => [change.name.address, change]),
    );
  }

  edits(): Edit[] {
    const removals = this.preview.dropped.map((object): Edit => ({ remove: keyOf(nameOfObject(object)) }));
    const puts: Edit[] = [];
    for (const change of this.preview.changes) {
      const { stored, name } = change;
      const put = change.prior && this.#settled(change);
      const key = stored && keyOf(nameOfObject(stored));
      if (key !== undefined && (!put || key !== keyOf(name))) removals.push({ remove: key });
      if (put && !(stored && equal(put.block, stored.block) && equal(put.instance, stored.instance)))
        puts.push({ put });
    }
    return [...removals, ...puts];
  }

  /** The addresses that no step touches, but that the state must record differently. */
  bookkeeping(): string[] {
    const isStale = (change: Change): boolean => {
      const { stored, prior, declaration, decision, action, importing } = change;
      if (action !== "no-op" || importing || this.preview.operation === "refresh") return false;
      if (!stored || !prior) return true;
      const [wanted, marks] = [this.declared(change), marksOf(stored)];
      const differs = (name: string): boolean => !equal(wanted.instance[name], stored.instance[name]);
      const hasNewSecret = decision!.marks.some((path) => !marks.some((mark) => isWithin(path, mark)));
      const hasNewAlias = declaration!.provider.split("#")[1] !== nameOfObject(stored).provider.split("#")[1];
      return hasNewSecret || hasNewAlias || ["dependencies", "create_before_destroy", "statetape"].some(differs);
    };
    const dataSources = this.preview.dropped.filter(({ block }) => block.mode === "data").map(nameOfObject);
    return [...this.preview.changes.filter(isStale).map(({ name }) => name), ...dataSources].map(keyOf);
  }

  /** A data source is never deleted, so what depends on one is also said to depend on what that one does. */
  declared({ declaration }: Change): StoredObject {
    const dependencies = new Set(declaration!.dependencies);
    for (const address of dependencies) {
      const other = this.#declared.get(address)!.declaration!;
      if (other.mode === "data") for (const further of other.dependencies) dependencies.add(further);
    }
    return declaredObject(declaration!, [...dependencies]);
  }

  #settled(change: Change): StoredObject {
    const { stored, schema, prior, decision, action, importing } = change;
    const isFinal = !stored || importing || (decision && action === "no-op");
    const marks = [...(isFinal ? [] : marksOf(stored)), ...(decision?.marks ?? [])];
    const object = withValues(isFinal ? this.declared(change) : this.#moved(change), schema, prior!, marks);
    // Another tool orders sets differently, and rewriting them would show in history as a change.
    const isAsWritten = change.upgraded && !hasDrifted(change) && stored!.instance.schema_version === schema.version;
    if (isAsWritten && stored!.instance.attributes) object.instance.attributes = stored!.instance.attributes;
    return object;
  }

  /** Until its step is taken, an object keeps its old dependencies: they say when it can be deleted. */
  #moved(change: Change): StoredObject {
    if (!change.declaration) return change.stored!;
    const { block, instance } = this.declared(change);
    const { index_key: _, provider: _provider, ...kept } = change.stored!.instance;
    return { block, instance: instance.index_key === undefined ? kept : { index_key: instance.index_key, ...kept } };
  }
}
