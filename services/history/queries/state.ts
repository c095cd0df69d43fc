import type { Resource } from "../../../model/resource.ts";
import { OUTPUTS_SCOPE } from "../../../model/secrets/recognise.ts";
import type { Attributes } from "../../../model/value.ts";
import { mapInSlices, type Sliced } from "../../pacer.ts";
import type { StackView } from "../stack-view.ts";
import { matchesAddress, matchesText } from "./names.ts";
import { type Page, type PageRequest, pageOfSorted } from "./page.ts";
import type { Point } from "./point.ts";

export interface StateRequest extends PageRequest {
  type?: string | undefined;
  address?: string | undefined;
}

/** The resources at a point, by address. `address` also matches the instances and modules under it. */
export function* stateAt(
  view: StackView,
  { state }: Point,
  request: StateRequest,
): Sliced<Page<Resource> & { outputs: Attributes }> {
  if (!state) return { items: [], outputs: {} };
  const { redactor } = view;
  const snapshot = view.snapshot(state);
  const { type, address } = request;
  const wanted = (key: string): boolean => {
    const { name } = snapshot.entries.get(key)!;
    return matchesText(name.type, type) && matchesAddress(name.address, address);
  };
  const keys = (type ?? address) ? snapshot.sortedKeys.filter(wanted) : snapshot.sortedKeys;
  const { items, next } = pageOfSorted(keys, request, (key) => key);
  const { values, sensitive } = snapshot.header.outputs;
  return {
    items: yield* mapInSlices(items, (key) => redactor.resource(snapshot.resource(snapshot.entries.get(key)!))),
    next,
    outputs: redactor.value(values, redactor.marks({ address: OUTPUTS_SCOPE, type: "", sensitive })) as Attributes,
  };
}
