import { type Action, cloudIdOf } from "../model/resource.ts";
import type { Tracker } from "./cells.ts";
import { Graveyard } from "./graveyard.ts";
import { Layer } from "./layer.ts";
import type { ChangeAction } from "./policy.ts";
import { CURRENT, PREVIOUS } from "./protocol.ts";
import type { Step, Version } from "./version.ts";

/** One deployment's changes. */
export interface Changes {
  steps: Step[];
  deployment: number;
  /** They were read from the cloud, where nothing lags, so they leave no tombstone. */
  observed?: boolean | undefined;
  /** The resource at an address, as the plan found it before updating it. */
  refreshed?: ((address: string) => Version | undefined) | undefined;
}

const [TIME, PLAN] = [{}, {}];

/** All that a check can see: a stack now, and one deployment earlier. */
export class World {
  readonly layers: [current: Layer, previous: Layer];
  readonly graveyards: Graveyard[];
  /** The resources that came, went or moved in either layer. Whoever follows the world empties it. */
  readonly renamed = new Set<number>();
  timeWasRead = false;
  readonly #actions = new Map<number, Action>();
  #uncommitted: Changes[] = [];
  #refreshed: Changes["refreshed"];
  #time = 0;

  constructor(readonly tracker: Tracker) {
    this.layers = [new Layer(CURRENT, tracker), new Layer(PREVIOUS, tracker)];
    this.graveyards = this.layers.map((layer) => new Graveyard(layer));
  }

  get current(): Layer {
    return this.layers[0];
  }

  get previous(): Layer {
    return this.layers[1];
  }

  /** Begins a deployment: what was current becomes previous. */
  begin(time: number): void {
    for (const changes of this.#uncommitted) {
      this.#apply(PREVIOUS, changes);
      for (const { version } of changes.steps) version?.release();
    }
    this.#uncommitted = [];
    this.#actions.clear();
    this.#setRefreshed(undefined);
    this.setTime(time);
  }

  apply(changes: Changes): void {
    this.#apply(CURRENT, changes);
    this.#uncommitted.push(changes);
    this.#setRefreshed(changes.refreshed);
    for (const { identity, action } of changes.steps) {
      if (action !== "update" && action !== "move") this.#actions.set(identity, action);
    }
  }

  /** Runs `work` with some resources replaced, and then puts them back. */
  suppose<T>(steps: Step[], work: () => T): T {
    const originals = steps.map(({ identity }) => this.current.versions.get(identity));
    const show = (identity: number, version: Version | undefined): void => {
      if (this.current.set(identity, version, undefined)) this.renamed.add(identity);
    };
    for (const { identity, version } of steps) show(identity, version);
    const result = work();
    for (const [index, { identity }] of steps.entries()) show(identity, originals[index]);
    return result;
  }

  setTime(time: number): void {
    this.#time = time;
    this.tracker.touch(TIME);
  }

  time(): number {
    this.timeWasRead = true;
    this.tracker.use(TIME, "");
    return this.#time;
  }

  refreshed(identity: number): Version | undefined {
    this.tracker.use(PLAN, "");
    const name = this.current.read(identity, "name")?.name;
    return name && name.deposed === undefined ? this.#refreshed?.(name.address) : undefined;
  }

  /** The net effect of the deployment's steps on a resource. */
  action(identity: number): ChangeAction {
    const [now, before] = this.layers.map((layer) => layer.read(identity, "anything"));
    const recorded = this.#actions.get(identity);
    if (now === before) return "none";
    if (!before) return "create";
    if (!now) return recorded === "forget" ? "forget" : "delete";
    if (recorded === "replace" || recorded === "create") return "replace";
    if (now.name.address !== before.name.address) {
      const [oldId, newId] = [cloudIdOf(before.raw), cloudIdOf(now.raw)];
      return oldId && newId && oldId !== newId ? "replace" : "move";
    }
    return now.written() <= before.moment.deployment && now.raw.tainted === before.raw.tainted ? "none" : "update";
  }

  #apply(view: number, { steps, deployment, observed }: Changes): void {
    const [layer, graveyard] = [this.layers[view]!, this.graveyards[view]!];
    for (const { identity, action, version } of steps) {
      const old = layer.versions.get(identity);
      if (old && action === "forget") {
        graveyard.exhume(identity, old);
        this.tracker.touch(graveyard);
      } else if (old && !observed && version?.changed?.length !== 0) graveyard.bury(identity, old, deployment);
      if (layer.set(identity, version, version?.changed)) this.renamed.add(identity);
    }
  }

  #setRefreshed(refreshed: Changes["refreshed"]): void {
    if (refreshed || this.#refreshed) this.tracker.touch(PLAN);
    this.#refreshed = refreshed;
  }
}
