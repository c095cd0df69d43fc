import { type DocumentNode, GraphQLError, Kind, type SelectionSetNode } from "graphql";

export const MAX_TOKENS = 5000;
export const MAX_COST = 100_000;
/** A field costs 1 each time that it is answered. One that asks a query of its own costs this. */
export const QUERY_COST = 200;
export const REPLAY_COST = 20_000;
const MAX_DEPTH = 8;
/** Enough for the query with which tools read the schema. */
const MAX_INTROSPECTION_DEPTH = 16;
const MAX_SELECTIONS = 1000;

/** Refuses a query that is too deep or too wide once its fragments are written out. */
export function checkShape({ definitions }: DocumentNode): void {
  const fragments = new Map(
    definitions.flatMap((node) => (node.kind === Kind.FRAGMENT_DEFINITION ? [[node.name.value, node]] : [])),
  );
  let selections = 0;
  const walk = (set: SelectionSetNode | undefined, levelsLeft: number): void => {
    for (const selection of set?.selections ?? []) {
      if (++selections > MAX_SELECTIONS) throw new GraphQLError(`the query selects more than ${MAX_SELECTIONS} fields`);
      if (selection.kind === Kind.FRAGMENT_SPREAD) walk(fragments.get(selection.name.value)?.selectionSet, levelsLeft);
      else if (selection.kind === Kind.INLINE_FRAGMENT) walk(selection.selectionSet, levelsLeft);
      else if (levelsLeft === 0) throw new GraphQLError(`the query is nested more than ${MAX_DEPTH} levels deep`);
      else
        walk(
          selection.selectionSet,
          /^__(?:schema|type)$/.test(selection.name.value) ? MAX_INTROSPECTION_DEPTH : levelsLeft - 1,
        );
    }
  };
  for (const node of definitions) if (node.kind === Kind.OPERATION_DEFINITION) walk(node.selectionSet, MAX_DEPTH);
}

/** What one request may spend. */
export class Budget {
  #spent = 0;

  get isExceeded(): boolean {
    return this.#spent > MAX_COST;
  }

  spend(cost: number): boolean {
    this.#spent += cost;
    return !this.isExceeded;
  }
}
