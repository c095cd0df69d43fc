// Values as a policy sees them: frozen, with tokens for secrets, and with traps where a value is not known.
import { TOKEN_KIND } from "../policy.ts";
import { type Special, tokenKey, type Wire } from "../protocol.ts";

/** Thrown to end a check that cannot be decided. */
export const UNDECIDED = new Error("the check depends on a value that is secret or not yet known");

/** Why the running check cannot pass. It is `adrift` while it may be handling an `UNDECIDED` as an error of its own. */
export const doubt: { reason: string | undefined; adrift: boolean } = { reason: undefined, adrift: false };

export function undecided(reason: string): never {
  doubt.reason ??= reason;
  doubt.adrift = true;
  throw UNDECIDED;
}

/** The secrets that the running check has read, whether it has asked which values are secrets, and one's stand-in. */
export const secrets = {
  read: new Set<object>(),
  aware: false,
  token: undefined as object | undefined,
  standIn: undefined as unknown,
};

const tokens = new Map<string, WeakRef<object>>();

/** The key by which `where` looks for each token. */
export const tokenKeys = new WeakMap<object, string>();

/** One object for each secret or pending value, so that `===` compares them. It allows nothing else. */
function token(kind: "secret" | "pending", text: string): object {
  const key = tokenKey(kind, text);
  let found = tokens.get(key)?.deref();
  if (!found) {
    const reason = kind === "secret" ? "it uses the value of a secret" : `${text} is not known until the apply`;
    const trap = (): never => undecided(reason);
    const get = (_: object, name: string | symbol): string => {
      if (name !== TOKEN_KIND) trap();
      secrets.aware = true;
      return kind;
    };
    found = new Proxy({}, { get, has: trap, ownKeys: trap, getOwnPropertyDescriptor: trap, set: trap });
    tokens.set(key, new WeakRef(found));
    tokenKeys.set(found, key);
  }
  return found;
}

export function isSecretToken(value: unknown): boolean {
  return tokenKeys.get(value as object)?.startsWith(tokenKey("secret", "")) === true;
}

export function forgetTokens(): void {
  tokens.clear();
}

/** Sets `holder.value` to what a wire carries. */
export function revive(holder: { value: unknown }, wire: Wire): void {
  const value = wire[0];
  // An earlier value that was unknown has left a getter here.
  Object.defineProperty(holder, "value", { value, configurable: true });
  const specials = wire[1];
  const objects: object[] = [];
  if (typeof value === "object" && value !== null) visit(value, specials ? (object) => objects.push(object) : freeze);
  if (!specials) return;
  for (const special of specials) place(holder, special);
  objects.forEach(freeze);
}

const { freeze, values } = Object;

function visit(object: object, act: (object: object) => unknown): void {
  const members = Array.isArray(object) ? object : values(object);
  for (let i = members.length - 1; i >= 0; i--) {
    const member = members[i];
    if (typeof member === "object" && member !== null) visit(member, act);
  }
  act(object);
}

function secretGetter(secret: object): () => unknown {
  return () => {
    secrets.read.add(secret);
    return secrets.token === secret ? secrets.standIn : secret;
  };
}

function place(holder: object, [path, kind, text]: Special): void {
  const steps = ["value", ...path];
  const last = steps.pop()!;
  const parent = steps.reduce((object, step) => object[step as never], holder);
  if (kind === "unknown") Object.defineProperty(parent, last, { get: () => undecided(text) });
  else if (kind === "secret") Object.defineProperty(parent, last, { get: secretGetter(token(kind, text)) });
  else if (kind === "pending") Object.defineProperty(parent, last, { value: token(kind, text) });
  else Object.defineProperty(parent, last, { value: /^-?\d+$/.test(text) ? BigInt(text) : Number(text) });
}
