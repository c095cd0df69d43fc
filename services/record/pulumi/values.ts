import { ENCRYPTED } from "../../../model/bridge/encrypted.ts";
import { parseJson } from "../../../model/json.ts";
import type { Path } from "../../../model/path.ts";
import { Problem } from "../../../model/problem.ts";
import { type Attributes, isObject, UNKNOWN, type Value } from "../../../model/value.ts";

/** An object with this member is a special value, and the member says which kind. */
export const SIGNATURE = "4dabf18193072939515e22adb298388d";
export const SECRET = "1b47061264138c4ac30d75fd1eb44270";
export const UNKNOWN_TEXT = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
const BLINDED = "[secret]";

/** Finds ciphertexts in the text of a state. Pulumi draws a new nonce for each of them, at each write. */
export const CIPHERTEXT = new RegExp(`\\{\\s*"${SIGNATURE}":\\s*"${SECRET}",\\s*"ciphertext":\\s*"([^"\\\\]*)"`, "g");

/**
 * Turns Pulumi's special values into the model's. A secret in clear is unwrapped, and its path is listed.
 * Assets, archives and references keep their members, without the signature.
 */
export function decode(root: Value): { value: Value; sensitive: Path[] } {
  const sensitive: Path[] = [];
  const path: (string | number)[] = [];

  const step = (value: Value, key: string | number): Value => {
    path.push(key);
    const decoded = walk(value);
    path.pop();
    return decoded;
  };

  const walk = (value: Value): Value => {
    if (typeof value === "string") return value === UNKNOWN_TEXT ? UNKNOWN : value === BLINDED ? ENCRYPTED : value;
    if (Array.isArray(value)) return value.map(step);
    if (!isObject(value)) return value;
    if (value[SIGNATURE] === SECRET) {
      sensitive.push([...path]);
      return "ciphertext" in value ? ENCRYPTED : walk(plaintextOf(value));
    }
    const copy = { ...value };
    if (SIGNATURE in copy) delete copy[SIGNATURE];
    if ("__defaults" in copy) delete copy.__defaults;
    for (const name in copy) copy[name] = step(copy[name]!, name);
    return copy;
  };

  return { value: walk(root), sensitive };
}

/** A time in seconds since the epoch, as milliseconds. Pulumi writes 0 for a time that it does not have. */
export function secondsField(object: Attributes, name: string): number | undefined {
  const seconds = object[name] ?? 0;
  if (typeof seconds !== "number" || seconds > 1e11)
    throw new Problem("invalid", `its "${name}" is not a time in seconds`);
  return seconds > 0 ? Math.floor(seconds * 1000) : undefined;
}

function plaintextOf({ plaintext, value = null }: Attributes): Value {
  if (typeof plaintext !== "string") return value;
  try {
    return parseJson(plaintext);
  } catch {
    // Someone edited the export and left out the inner quotes. It is a secret all the same.
    return plaintext;
  }
}
