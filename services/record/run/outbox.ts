import type { StepEvent } from "../../../model/transcript.ts";
import type { Client } from "../../api/client.ts";
import type { Entry } from "./entry.ts";
import { deliverEntry, encodeEntry, whyUnsent } from "./journal.ts";
import type { Spool } from "./spool.ts";

/** Steps that end together go in one commit. */
const GATHER_MS = 100;
const RETRY_MS = 2000;

/** Sends a started run's entries in order. Nothing here throws or makes the tool wait: what cannot be sent is spooled. */
export class Outbox {
  readonly #queue: Buffer[] = [];
  #steps: StepEvent[] = [];
  #sending: Promise<void> | undefined;
  #isSpooling = false;
  #gathering: NodeJS.Timeout | undefined;
  #retrying: NodeJS.Timeout | undefined;

  constructor(
    private readonly client: Client,
    private readonly spool: Spool,
    private readonly key: string,
    private readonly warn: (message: string) => void,
  ) {}

  addStep(step: StepEvent): void {
    this.#steps.push(step);
    this.#gathering ??= setTimeout(() => this.#addSteps(), GATHER_MS);
  }

  add(entry: Entry, file?: Uint8Array): void {
    this.#addSteps();
    this.#push(encodeEntry(entry, file));
  }

  /** Waits for the sending under way. Returns whether everything has arrived. */
  async sent(): Promise<boolean> {
    await this.#sending;
    return this.#queue.length === 0;
  }

  /** Makes a last try, if it is waiting to make one. */
  async close(): Promise<boolean> {
    this.#send();
    const isSent = await this.sent();
    clearTimeout(this.#retrying);
    return isSent;
  }

  #addSteps(): void {
    clearTimeout(this.#gathering);
    this.#gathering = undefined;
    if (this.#steps.length === 0) return;
    this.#push(encodeEntry({ kind: "steps", steps: this.#steps as never }));
    this.#steps = [];
  }

  #push(entry: Buffer): void {
    this.#queue.push(entry);
    if (this.#isSpooling) this.#keep(entry);
    if (!this.#retrying) this.#send();
  }

  #send(): void {
    clearTimeout(this.#retrying);
    this.#retrying = undefined;
    if (this.#queue.length > 0) this.#sending ??= this.#drain();
  }

  async #drain(): Promise<void> {
    try {
      for (; this.#queue.length > 0; this.#queue.shift()) {
        const refusal = await deliverEntry(this.client, this.spool.name, this.#queue[0]!);
        if (refusal) this.warn(`part of the run is not recorded: ${refusal}`);
      }
    } catch (error) {
      this.#retrying = setTimeout(() => this.#send(), RETRY_MS);
      if (this.#isSpooling) return;
      this.#isSpooling = true;
      this.warn(`${whyUnsent(error)}. The run goes on, and its record is spooled.`);
      for (const entry of this.#queue) this.#keep(entry);
    } finally {
      this.#sending = undefined;
    }
  }

  #keep(entry: Buffer): void {
    try {
      this.spool.add(this.key, entry);
    } catch (error) {
      this.warn(`cannot write to the spool: ${whyUnsent(error)}`);
    }
  }
}
