import { append } from "../../model/groups.ts";
import type { PathPattern } from "../../model/path.ts";
import { Problem } from "../../model/problem.ts";
import type { RawResource } from "../../model/resource.ts";
import { type Recognised, Recogniser, typeScope } from "../../model/secrets/recognise.ts";
import type { Redactor } from "../../model/secrets/redactor.ts";
import { type Attributes, equal, mapMembers, type Value } from "../../model/value.ts";
import type { Core } from "../core.ts";
import type { Entry, Snapshot } from "../record/snapshot.ts";
import { describeFailure } from "../server-log.ts";
import type { ProviderSettings } from "./area.ts";
import { isInAnotherAccount } from "./aws-account.ts";
import { withoutTypes } from "./coerce.ts";
import { untilAborted } from "./deadline.ts";
import { type Host, hostOf, launcherFor, type ProviderSpec } from "./host.ts";
import { providerModulesIn } from "./module-providers.ts";
import { Pool } from "./pool.ts";
import { LOCAL_TYPES, NoAnswer, type Provider, ProviderError, type ResourceMode, schemaOf } from "./provider.ts";
import { InstanceReader } from "./read-instance.ts";
import { type Schema, sensitivePaths, sensitivePatterns, setPatterns } from "./schema.ts";
import { withoutValues } from "./scrub.ts";
import { type SpecFinder, specFinder } from "./specs.ts";

/** `stored` is upgraded to the provider's schema if it was read. A reason holds no attribute value. */
export type Reading = { stored: RawResource } & (
  | { status: "same" }
  | { status: "changed"; read: RawResource; sets: PathPattern[] }
  | { status: "gone" }
  | { status: "unchecked"; reason: string }
);

export interface StackRead {
  stack: string;
  snapshot: Snapshot;
  providers?: ProviderSettings | undefined;
  signal?: AbortSignal | undefined;
}

export interface StackReadings {
  /** One for each current managed resource. */
  readings: Reading[];
  /** The schemas' marks and the credentials that were read, for `reportSecrets`. */
  secrets: Recognised;
}

/** A provider, for as long as one stack has it from the pool. */
interface Lease {
  provider: Provider;
  key: string;
  settings: Attributes;
  isElsewhere(): Promise<boolean>;
}

/** They exist only in the state. */
const BUILT_IN = new Set(["terraform_data"]);
const MAX_STARTS = 3;

/** Asks the providers what each resource of a state is like now. It fails only if `signal` aborts. */
export async function readStack(core: Core, request: StackRead): Promise<StackReadings> {
  const { snapshot, signal } = request;
  const reader = new StackReader(core, request, await core.history.read(request.stack, (view) => view.redactor));
  const entries = [...snapshot.entries.values()].filter(({ name }) => name.deposed === undefined);
  const groups = new Map<string, Entry[]>();
  const moduleOf = providerModulesIn(snapshot);
  for (const entry of entries) append(groups, `${moduleOf(entry)} ${entry.name.provider}`, entry);

  const done = Promise.all(Array.from(groups.values(), (group) => reader.readGroup(group, moduleOf(group[0]!))));
  await (signal ? untilAborted(done, signal) : done);
  return {
    readings: entries.flatMap((entry) => reader.readings.get(entry) ?? []),
    secrets: reader.recogniser.result((text) => snapshot.identifiedBy(text)),
  };
}

function sharedBy(core: Core): { host: Host; pool: Pool; instances: InstanceReader } {
  const host = hostOf(core.config, core.folder, core.env);
  const pool = new Pool(host.limits.processes);
  core.onClose(() => pool.close());
  return { host, pool, instances: new InstanceReader() };
}

class StackReader {
  readonly readings = new Map<Entry, Reading>();
  readonly recogniser = new Recogniser();
  readonly #shared: ReturnType<typeof sharedBy>;
  readonly #findSpec: SpecFinder;

  constructor(
    core: Core,
    private readonly request: StackRead,
    private readonly redactor: Redactor,
  ) {
    this.#shared = core.use(sharedBy);
    this.#findSpec = specFinder(core, request.stack, request.providers ?? {});
  }

  /** Reads the resources of one provider configuration. */
  async readGroup(entries: Entry[], module: string | undefined): Promise<void> {
    const { snapshot } = this.request;
    const managed = entries.filter(({ name }) => name.mode === "managed");
    const queue = managed.filter(({ name }) => !BUILT_IN.has(name.type)).reverse();
    for (const entry of managed.filter(({ name }) => BUILT_IN.has(name.type)))
      this.readings.set(entry, { status: "same", stored: snapshot.resource(entry) });
    let spec: ProviderSpec | undefined;
    try {
      if (queue.length === 0) return;
      if (!snapshot.format.name.startsWith("terraform-"))
        throw new Problem("invalid", "only Terraform providers can be called directly; set drift.tool");
      spec = await this.#findSpec(entries[0]!.name.provider, module);
      const launcher = launcherFor(this.#shared.host, spec);
      for (let starts = 0; queue.length > 0; starts++) {
        if (starts === MAX_STARTS) throw new NoAnswer("the provider keeps exiting");
        await this.#shared.pool.use(launcher, async (started, retire) => {
          this.#noteMarks(started, entries);
          let asked: Promise<boolean> | undefined;
          const { settings } = spec!;
          const isElsewhere = (): Promise<boolean> =>
            (asked ??= isInAnotherAccount(
              started,
              settings,
              managed.flatMap(({ name }) => name.identifiers),
            ));
          await this.#drain({ provider: started, key: launcher.key, settings, isElsewhere }, queue);
          // Its credentials may have expired, and a new process would load new ones.
          if (managed.every((entry) => this.readings.get(entry)?.status === "unchecked")) retire();
        });
      }
    } catch (error) {
      const reason = this.#explain(error, spec?.settings ?? null);
      for (const entry of queue)
        this.readings.set(entry, { status: "unchecked", stored: snapshot.resource(entry), reason });
    }
  }

  /** Reads until the queue is empty or the provider has exited. */
  async #drain(lease: Lease, queue: Entry[]): Promise<void> {
    const { provider, settings } = lease;
    const { snapshot, signal } = this.request;
    const lanes = this.#shared.host.limits.parallelCalls;
    let silences = 0;
    const lane = async (): Promise<void> => {
      while (queue.length > 0 && provider.alive && silences < lanes && !signal?.aborted) {
        const entry = queue.pop()!;
        try {
          this.readings.set(entry, await this.#read(lease, entry));
          silences = 0;
        } catch (error) {
          if (error instanceof NoAnswer) silences++;
          const stored = snapshot.resource(entry);
          this.readings.set(entry, {
            status: "unchecked",
            stored,
            reason: this.#explain(error, [stored.attributes, settings]),
          });
        }
      }
    };
    await Promise.all(Array.from({ length: lanes }, lane));
    // Otherwise a cloud that cannot be reached would cost one deadline for each resource.
    if (queue.length > 0 && provider.alive) throw new NoAnswer("the provider's other reads got no answer");
  }

  async #read({ provider, key, isElsewhere }: Lease, entry: Entry): Promise<Reading> {
    const { snapshot } = this.request;
    const schema = schemaOf(provider.schemas, "managed", entry.name.type);
    const { stored: before, read: after } = await this.#shared.instances.read(provider, key, snapshot, entry);
    const written = snapshot.resource(entry);
    const stored = inModelShape(written, schema, before);
    // Not finding it on this machine proves nothing.
    if (!after && LOCAL_TYPES.has(written.type))
      throw new Problem("unavailable", "it is a local file, and is missing or differs on this machine");
    if (!after && (await isElsewhere()))
      throw new Problem("unavailable", "the provider's credentials are for another account");
    if (!after) return { status: "gone", stored };
    if (equal(before, after)) return { status: "same", stored };
    const read = inModelShape(written, schema, after);
    this.recogniser.resource({ ...read, sensitive: [] }, [...read.sensitive, ...this.redactor.marks(written)]);
    return { status: "changed", stored, read, sets: setPatterns(schema.type) };
  }

  #noteMarks({ schemas }: Provider, entries: Entry[]): void {
    const kinds = new Map(entries.map(({ name }) => [`${name.mode} ${name.type}`, name]));
    for (const { mode, type } of kinds.values()) {
      const schema = schemas.find(mode as ResourceMode, type);
      for (const pattern of schema ? sensitivePatterns(schema) : []) this.recogniser.mark(typeScope(type), pattern);
    }
  }

  #explain(error: unknown, values: Value): string {
    return error instanceof ProviderError
      ? withoutValues(this.redactor.text(error.message), values)
      : describeFailure(error);
  }
}

function inModelShape(written: RawResource, schema: Schema, values: Attributes): RawResource {
  const attributes = mapMembers(values, (value, name) =>
    schema.fields.get(name)?.type === "dynamic" ? withoutTypes("dynamic", value) : value,
  );
  return { ...written, attributes, sensitive: [...written.sensitive, ...sensitivePaths(schema, attributes)] };
}
