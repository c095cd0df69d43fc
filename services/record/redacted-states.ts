import { parseJson, stringifyJson } from "../../model/json.ts";
import type { RawResource, Resource } from "../../model/resource.ts";
import type { Redactor } from "../../model/secrets/redactor.ts";
import { type Attributes, isObject, type Value } from "../../model/value.ts";
import { Pacer } from "../pacer.ts";
import { cut } from "./cut.ts";
import { hasStandIn } from "./disguise.ts";
import type { Child, Cut, Piece } from "./piece.ts";
import { redactPulumiItem, redactPulumiOutline } from "./pulumi/redact.ts";
import type { StateFormat } from "./state-format.ts";
import { TERRAFORM_FORMATS } from "./terraform/formats.ts";
import { redactStateItem, redactStateOutline, withoutPrivateData } from "./terraform/redact-state.ts";

/** One item of a state. Two states share this object if the item is the same in both. */
export interface RedactedItem {
  resources: Resource[];
  item: Attributes;
  /** If it has a secret: a state that has only this item. */
  alone?: Attributes | undefined;
}

export interface RedactedState {
  /** Shares what did not change with the state before. */
  document: Attributes;
  items: RedactedItem[];
  /** If there is a secret outside the items: the state without them. */
  outline?: Attributes | undefined;
}

interface Place {
  child: Child;
  container: Attributes;
}

/** Reads a stack's states, one after another, in the tool's own shape and with their secrets hidden. */
export class RedactedStates {
  readonly #pacer = new Pacer();
  /** An instance's bytes do not name it, so it is the same only in a container with the same `name`. */
  readonly #built = new WeakMap<Piece, RedactedState & { name: string }>();
  #cut: Cut | undefined;

  constructor(
    private readonly redactor: Redactor,
    readonly format: StateFormat,
  ) {}

  read(bytes: Buffer): Promise<RedactedState> {
    this.#cut = cut(bytes, this.format.shape, this.#cut);
    return this.#container(this.#cut.root, this.#cut.rootOffset, []);
  }

  get #isTerraform(): boolean {
    return TERRAFORM_FORMATS.includes(this.format);
  }

  async #container({ outline, children }: Piece, at: number, above: Place[]): Promise<RedactedState> {
    const shown = (this.#isTerraform ? redactStateOutline : redactPulumiOutline)(this.redactor, outline);
    const document = { ...shown };
    for (const member of new Set(children.map((child) => child.member))) {
      document[member] = Array.isArray(outline[member]) ? [] : {};
    }
    const items: RedactedItem[] = [];
    const owner = JSON.stringify([
      outline.module,
      outline.path,
      outline.mode,
      outline.type,
      outline.name,
      outline.provider,
    ]);
    for (const child of children) {
      const name = child.key === undefined ? owner : owner + child.key;
      let built = this.#built.get(child.piece);
      if (built?.name !== name) {
        await this.#pacer.pause();
        const [offset, places] = [at + child.offset, [...above, { child, container: outline }]];
        const state = child.piece.isItem
          ? this.#item(offset, places)
          : await this.#container(child.piece, offset, places);
        built = { ...state, name };
        this.#built.set(child.piece, built);
      }
      insert(document, child, built.document);
      for (const item of built.items) items.push(item);
    }
    return { document, items, outline: shown === outline ? undefined : shown };
  }

  #item(offset: number, places: Place[]): RedactedState {
    const { child, container } = places.at(-1)!;
    const text = this.#cut!.bytes.toString("utf8", offset, offset + child.piece.length);
    // Reading a resource changes the object that it is read from.
    const parse = (): Attributes => parseJson(text) as Attributes;
    const raws = this.format.list(child, container).map((name): RawResource => this.format.read(parse(), name));
    const item = this.#isTerraform ? withoutPrivateData(parse()) : parse();
    const shown = (this.#isTerraform ? redactStateItem : redactPulumiItem)(this.redactor, item, raws);
    const resources = raws.map((raw) => this.redactor.resource(raw));
    const alone = hasStandIn(stringifyJson(shown))
      ? places.reduceRight((inner, place) => this.#wrap(inner, place), shown)
      : undefined;
    return { document: shown, items: [{ resources, item: shown, alone }] };
  }

  #wrap(inner: Attributes, { child, container }: Place): Attributes {
    const names = Object.entries(container).filter(([name, value]) => typeof value !== "object" && name !== "serial");
    const wrapper = this.redactor.value(Object.fromEntries(names)) as Attributes;
    wrapper[child.member] = Array.isArray(container[child.member]) ? [] : {};
    insert(wrapper, child, inner);
    return wrapper;
  }
}

function insert(container: Attributes, { member, key }: Child, value: Value): void {
  const holder = container[member];
  if (Array.isArray(holder)) holder.push(value);
  else if (key !== undefined && isObject(holder)) holder[key] = value;
  else container[member] = value;
}
