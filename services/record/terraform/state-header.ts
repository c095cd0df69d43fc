import { Problem } from "../../../model/problem.ts";
import { type Attributes, BigNumber, mapMembers, member } from "../../../model/value.ts";
import { objectField, textField } from "../fields.ts";
import type { Outputs, StateHeader } from "../state-format.ts";

export function readPosition(state: Attributes): Pick<StateHeader, "serial" | "lineage"> {
  const serial = state.serial instanceof BigNumber ? Number(state.serial.digits) : (state.serial ?? undefined);
  if (serial !== undefined && typeof serial !== "number") throw new Problem("invalid", 'its "serial" is not a number');
  return { serial, lineage: textField(state, "lineage") || undefined };
}

export function readOutputs(owner: Attributes): Outputs {
  const outputs = objectField(owner, "outputs") ?? {};
  const sensitive = Object.keys(outputs).filter((name) => member(outputs[name], "sensitive"));
  return {
    values: mapMembers(outputs, (output) => member(output, "value") ?? null),
    sensitive: sensitive.map((name) => [name]),
  };
}
