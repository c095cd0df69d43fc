// Values as plain JSON, for the sandbox and for other threads.
import { ENCRYPTED } from "../model/bridge/encrypted.ts";
import { formatPath, type Path, valueAt } from "../model/path.ts";
import {
  type Attributes,
  BigNumber,
  isObject,
  mapMembers,
  Secret,
  SecretFlag,
  UNKNOWN,
  type Value,
} from "../model/value.ts";
import { Pending } from "./pending.ts";
import type { Special, Wire } from "./protocol.ts";

type SpecialValue = Exclude<Value, null | boolean | number | string>;

export function toWire(root: Value | undefined): Wire {
  return encode(root, describe);
}

/** As `toWire`, but a secret that nobody can read is as good as unknown. `at` is where `root` lies, for messages. */
export function toGuest(root: Value | undefined, at: (path: Path) => string = formatPath): Wire {
  return encode(root, (value, path) => {
    if (isEncrypted(value)) return [path, "unknown", `${at(path)} is encrypted`];
    if (value instanceof SecretFlag) return [path, "unknown", `${at(path)} is a secret`];
    const special = describe(value, path);
    return special[1] === "unknown" ? [path, "unknown", `${at(path)} is not known until the apply`] : special;
  });
}

export function fromWire([plain, specials = []]: Wire): Value {
  const holder = [plain as Value];
  for (const [path, kind, text] of specials) {
    const steps = [0, ...path];
    (valueAt(holder, steps.slice(0, -1)) as Attributes)[steps.at(-1)!] = REVIVE[kind](text);
  }
  return holder[0]!;
}

export function isEncrypted(value: Value | undefined): boolean {
  return value instanceof Secret && value.digest === ENCRYPTED.digest;
}

const REVIVE: Record<Special[1], (text: string) => Value> = {
  secret: (digest) => (digest === ENCRYPTED.digest ? ENCRYPTED : new Secret(digest)),
  pending: (name) => new Pending(name),
  number: (digits) => new BigNumber(digits),
  unknown: () => UNKNOWN,
};

function describe(value: SpecialValue, path: Path): Special {
  if (value instanceof Secret) return [path, "secret", value.digest];
  if (value instanceof BigNumber) return [path, "number", value.digits];
  return value instanceof Pending ? [path, "pending", value.name] : [path, "unknown", ""];
}

function encode(root: Value | undefined, special: (value: SpecialValue, path: Path) => Special): Wire {
  if (root === undefined) return [];
  if (isPlain(root)) return [root];
  const specials: Special[] = [];
  const walk = (value: Value, path: Path): Value => {
    if (isPlain(value)) return value;
    if (Array.isArray(value)) return value.map((item, index) => walk(item, [...path, index]));
    if (isObject(value)) return mapMembers(value, (item, name) => walk(item, [...path, name]));
    specials.push(special(value as SpecialValue, path));
    return null;
  };
  return [walk(root, []), specials];
}

function isPlain(value: Value): boolean {
  if (typeof value !== "object" || value === null) return true;
  if (Array.isArray(value)) return value.every(isPlain);
  if (!isObject(value)) return false;
  for (const name in value) if (!isPlain(value[name]!)) return false;
  return true;
}
