// Names the stacks under a prefix. A name depends on its key alone, so that it stays the same as the bucket fills.
import { Problem } from "../../../model/problem.ts";
import { checkStackName } from "../../access/stack-name.ts";

/** `pattern` is a name, or a name with one `*` for the part that comes from the key. */
export function checkPattern(pattern: string): string {
  if (pattern.split("*").length > 2) throw new Problem("invalid", "a stack's name can have only one *");
  checkStackName(pattern.replace("*", "x"));
  return pattern;
}

/** `path` is the key without the prefix. `net/prod/terraform.tfstate` under `acme` is `acme-net-prod`. */
export function stackFor(pattern: string, path: string, workspace = ""): string {
  const stem = path.replace(/(?:(?:^|\/)(?:terraform|tofu))?\.tfstate$|\.json$/, "");
  const part = `${stem}/${workspace}`
    .normalize()
    .replace(/[^\p{L}\p{M}\p{N}._-]+/gu, "-")
    .replace(/^[.-]+|-+$/g, "");
  if (pattern.includes("*")) return pattern.replace("*", () => part || "default");
  return part ? `${pattern}-${part}` : pattern;
}
