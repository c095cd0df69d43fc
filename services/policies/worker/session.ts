import type { MessagePort } from "node:worker_threads";
import builtIn from "../../../replay/builtin/index.ts";
import type { Runnable } from "../../../replay/description.ts";
import { Evaluator, Halt, type Runner, WHOLE } from "../../../replay/evaluator.ts";
import { Sandbox } from "../../../replay/sandbox.ts";
import { trustedRunner } from "../../../replay/trusted-runner.ts";
import type { History } from "../../history/history.ts";
import type { Chosen } from "../published.ts";

const BEAT_MS = 200;

/** Tells the main thread that this one is alive, and how far it has come. */
export class Heartbeat {
  deployments = 0;
  #due = 0;

  constructor(private readonly port: MessagePort) {}

  beat(): void {
    if (performance.now() < this.#due) return;
    this.port.postMessage(this.deployments);
    [this.deployments, this.#due] = [0, performance.now() + BEAT_MS];
  }
}

export interface Workplace {
  history: History;
  runtime: string;
  heartbeat: Heartbeat;
  wary: boolean;
}

/** A built-in has read a secret. Only the sandbox can tell what it then did with it, so the work starts again there. */
class ReadSecret extends Error {}

/**
 * Some policies, and their sandbox unless all are trusted. It lasts for one task, so nothing that a policy keeps can
 * reach another request.
 */
export class Session {
  readonly #policies: Runnable[];
  readonly #bundles: Chosen["bundle"][];
  #isTrusted: boolean;
  #runner: Runner | undefined;
  #halts: Halt[] = [];

  constructor(
    chosen: Chosen[],
    private readonly place: Workplace,
    private readonly share = WHOLE,
  ) {
    const bundles = new Map(chosen.map(({ policy, bundle }) => [policy.hash, bundle]));
    this.#isTrusted = chosen.every(({ trusted }) => trusted);
    this.#bundles = [...bundles.values()];
    this.#policies = chosen.map(({ policy }) => ({ ...policy, bundle: [...bundles.keys()].indexOf(policy.hash) }));
  }

  /**
   * Gives `work` a new evaluator. A policy that passes a cap takes the sandbox with it, so `work` then starts again,
   * with an evaluator that knows where to leave that policy out.
   */
  async evaluate<T>(work: (evaluator: Evaluator) => T | Promise<T>): Promise<T> {
    for (;;) {
      this.#runner ??= await this.#open();
      try {
        const result = await work(new Evaluator(this.#policies, this.#runner, this.#halts, this.share));
        this.#halts = this.#halts.map(fromTheStart);
        return result;
      } catch (error) {
        if (error instanceof Halt) this.#halts.push(error);
        else if (error instanceof ReadSecret) this.#isTrusted = false;
        else throw error;
        this.#runner = undefined;
      }
    }
  }

  async #open(): Promise<Runner> {
    if (this.#isTrusted) {
      const runner = trustedRunner(builtIn, () => {
        throw new ReadSecret();
      });
      return {
        ...runner,
        run: (batch) => {
          this.place.heartbeat.beat();
          return runner.run(batch);
        },
      };
    }
    const sandbox = await Sandbox.open(this.place.runtime, () => this.place.heartbeat.beat(), this.place.wary);
    for (const bundle of this.#bundles) sandbox.load(bundle);
    return sandbox;
  }
}

/** Waiting for the same policy to be stopped in each of many stacks would take minutes. */
function fromTheStart({ policy, result }: Halt): Halt {
  const messages = ["it was not run, because it had to be stopped in another stack"];
  return new Halt(policy, 1, { verdict: result.verdict, address: "", chain: [], messages });
}
