import { terraformType } from "../../../model/bridge/bridge.ts";
import type { Path } from "../../../model/path.ts";
import type { ResourceName } from "../../../model/resource.ts";

/** An ARN, an Azure or Google resource path, or a generated id such as `vpc-0a1b2c3d`, `Z0123456ABCDEF` or a UUID. */
const UNIQUE =
  /^(?:arn:|\/subscriptions\/|projects\/[^/]+\/|[a-z-]+-[\da-f]{8,}$|(?=.*\d)[A-Z][A-Z\d]{12,}$|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$)/;

/**
 * Whether an id that stands at `path` in a resource of one stack refers to its owner in another. An id that is only a
 * name, such as a bucket's, also turns up by chance: it counts in an attribute that is named for the owner's type, or
 * as the id of a data source of that type.
 */
export function isReference(id: string, holder: ResourceName, path: Path, owner: ResourceName): boolean {
  if (UNIQUE.test(id)) return true;
  const type = terraformType(owner.type);
  if (terraformType(holder.type) === type) return holder.mode === "data" && path[0] === "id";
  if (/^(?:tags|labels)/.test(String(path[0]))) return false;
  const attribute = path
    .findLast((step) => typeof step === "string")!
    .replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return (
    attribute
      .replace(/(?:_id|_name)?s?$/, "")
      .split("_")
      .at(-1) === type.split("_").at(-1)
  );
}
