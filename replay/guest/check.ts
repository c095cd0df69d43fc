// Runs one check.
import type { Context, Policy, Resource } from "../policy.ts";
import { CURRENT, type Handle, type Outcome, PREVIOUS, REFRESHED, VIEWS } from "../protocol.ts";
import { type Cells, fetchCell, read } from "./cells.ts";
import { graph } from "./graph.ts";
import { LiveResource, resourceOf } from "./resources.ts";
import { doubt, secrets, UNDECIDED } from "./values.ts";
import { Watcher } from "./watcher.ts";

const MAX_MESSAGES = 50;
const MAX_MESSAGE_LENGTH = 20_000;
const COMPARES = "it compares a secret with a value that is not one";

/** A policy as it runs. `value` is its configuration. */
export interface Chosen {
  policy: Policy<unknown>;
  value: unknown;
  /** The same policy in the twin of its bundle. A unit test has no bundle, and gives the texts that it holds instead. */
  twin(watcher: Watcher): Policy<unknown> | string[];
}

const clock: Cells = new Map();
const watcher = new Watcher();
let subject: Handle;
let config: unknown;
let failure: Outcome | undefined;

function inView(view: number): LiveResource {
  return resourceOf(subject - (subject % VIEWS) + view);
}

function ifExists(resource: LiveResource): Resource | undefined {
  return LiveResource.ask(resource, "exists") ? resource : undefined;
}

const context: Context<unknown> = Object.freeze({
  get resource() {
    return resourceOf(subject);
  },
  get previous() {
    return ifExists(inView(PREVIOUS));
  },
  get refreshed() {
    return ifExists(inView(REFRESHED));
  },
  get action() {
    return LiveResource.ask<never>(inView(CURRENT), "action");
  },
  get time() {
    return read<number>(clock.get("") ?? fetchCell(clock, "", ["time"]));
  },
  get config() {
    return config;
  },
  graph,
  fail(message: string, chain: readonly (Resource | undefined)[] = []): void {
    if (doubt.adrift) return;
    const text = clip(message ?? "it fails the policy");
    const addresses = [chain].flat().flatMap((link) => (link ? resourceOf(LiveResource.handleOf(link)).address : []));
    failure ??= { verdict: "fail", messages: [], chain: [] };
    if (failure.messages.length < MAX_MESSAGES && !failure.messages.includes(text)) failure.messages.push(text);
    for (const address of addresses) if (!failure.chain.includes(address)) failure.chain.push(address);
  },
  unknown(reason: string): void {
    doubt.reason ??= clip(reason);
  },
  maybe<T>(work: () => T): T | undefined {
    const { adrift } = doubt;
    try {
      return work();
    } catch (error) {
      if (error !== UNDECIDED) throw error;
      doubt.adrift = adrift;
      return undefined;
    }
  },
});

/** Undefined if the check passes. */
export function runCheck(chosen: Chosen, handle: Handle): Outcome | undefined {
  subject = handle;
  config = chosen.value;
  const outcome = attempt(chosen.policy);
  if (secrets.read.size === 0 && !secrets.aware) return outcome;
  try {
    const isDecided = outcome === undefined || outcome.verdict === "fail";
    const misuse = isDecided && secrets.read.size > 0 && misuseOfSecrets(chosen, outcome);
    return misuse ? { verdict: "unknown", messages: [misuse], chain: [] } : outcome;
  } finally {
    Object.assign(secrets, { read: new Set(), aware: false, token: undefined });
  }
}

/**
 * `password === "changeme"` is false for a token whatever the password is. So each secret that was read is replaced in
 * turn by what it was compared with, to see whether the verdict would change.
 */
function misuseOfSecrets(chosen: Chosen, outcome: Outcome | undefined): string | undefined {
  const { read, aware } = secrets;
  const twin = chosen.twin(watcher);
  watcher.reset();
  if (!Array.isArray(twin)) attempt(twin);
  const changesVerdict = (standIn: unknown): boolean =>
    [...read].some((token) => {
      Object.assign(secrets, { token, standIn });
      return attempt(chosen.policy)?.verdict !== outcome?.verdict;
    });
  // A check that asks which values are secrets would see through a stand-in.
  if (aware) return watcher.compared.size > 0 ? COMPARES : undefined;
  if ((Array.isArray(twin) ? twin : [...watcher.compared]).some(changesVerdict)) return COMPARES;
  if (!watcher.askedKind || (outcome && !changesVerdict("text"))) return undefined;
  return "it asks for the type of a secret; test isSecret first";
}

function attempt(policy: Policy<unknown>): Outcome | undefined {
  failure = undefined;
  doubt.reason = undefined;
  doubt.adrift = false;
  try {
    const returned: unknown = policy.check(context);
    if (returned !== undefined) refuseReturned(policy, returned);
  } catch (error) {
    // With no memory left for an error, QuickJS throws null.
    if (error === null || (error instanceof Error && error.message === "out of memory")) throw error;
    if (!doubt.adrift) return errorOutcome(error);
  }
  if (failure || doubt.reason === undefined) return failure;
  return { verdict: "unknown", messages: [doubt.reason], chain: [] };
}

const cannotFail = new WeakMap<object, boolean>();

/** `bad && fail("…")` returns false too, so a verdict was meant only if the check did not take `fail` at all. */
function refuseReturned(policy: Policy<unknown>, returned: unknown): void {
  if (returned instanceof Promise) throw new TypeError("a check must not be async");
  if (typeof returned !== "boolean" && typeof returned !== "string") return;
  if (!cannotFail.has(policy))
    cannotFail.set(policy, /^[^(]*\(\s*\{(?!.*(?:fail|unknown|\.\.\.))/s.test(String(policy.check)));
  if (cannotFail.get(policy))
    throw new TypeError("what a check returns is ignored: call fail(message) from its context");
}

function errorOutcome(error: unknown): Outcome {
  const stack = error instanceof Error ? error.stack?.slice(0, 2000) : undefined;
  const message = error instanceof Error || typeof error === "string" ? clip(error) : "it threw what is not an error";
  const hint = /not extensible|is read-only|could not delete/.test(message)
    ? " (values are frozen: change a copy)"
    : "";
  return { verdict: "error", messages: [message + hint], chain: [], stack };
}

function clip(message: unknown): string {
  const text = String(message);
  return (text === "[object Object]" ? JSON.stringify(message) : text).slice(0, MAX_MESSAGE_LENGTH);
}
