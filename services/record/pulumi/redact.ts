import { ANY, type PathPattern } from "../../../model/path.ts";
import type { RawResource } from "../../../model/resource.ts";
import type { Redactor } from "../../../model/secrets/redactor.ts";
import type { Attributes } from "../../../model/value.ts";
import { disguise, under } from "../disguise.ts";
import { decode } from "./values.ts";

/** These would help to guess the stack's passphrase, or are settings that nothing marks. */
const OUTLINE_MARKS: PathPattern[] = [
  ["secrets_providers", "state"],
  ["config", ANY],
];

/** An unfinished operation repeats a resource, whose marks may not be known. */
const OPERATION_MARKS: PathPattern[] = ["inputs", "outputs"].map((name) => ["resource", name, ANY]);

export function redactPulumiItem(redactor: Redactor, item: Attributes, resources: RawResource[]): Attributes {
  const { value, sensitive } = decode(item);
  const own = resources.flatMap((raw) => redactor.marks(raw));
  const marks = [...under(["inputs"], own), ...under(["outputs"], own), ...own.filter(([name]) => name === "id")];
  return disguise(redactor, value as Attributes, [...sensitive, ...marks, ...OPERATION_MARKS]);
}

export function redactPulumiOutline(redactor: Redactor, outline: Attributes): Attributes {
  const { value, sensitive } = decode(outline);
  return disguise(redactor, value as Attributes, [...sensitive, ...OUTLINE_MARKS]);
}
