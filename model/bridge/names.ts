import tables from "./names.json" with { type: "json" };
import { type Names, snakeCase, typeName } from "./spelling.ts";

const PROVIDERS: Record<string, { prefix: string; names: Names }> = {
  aws: { prefix: "aws_", names: tables.aws },
  azure: { prefix: "azurerm_", names: tables.azure },
  gcp: { prefix: "google_", names: tables.gcp },
};

/** What Terraform has for one of Pulumi's properties. */
export interface Field {
  name: string;
  /** Terraform has a list of one block, which Pulumi flattens to an object. */
  single: boolean;
  /** Missing for a map, whose keys are the user's. */
  block: Block | undefined;
}

/** A resource type, or a block within one. Each remembers the properties that it has met. */
export class Block {
  readonly #fields = new Map<string, Field>();

  /** `path` is Terraform's type, and then the names of the blocks that lead here. */
  constructor(
    readonly path: string,
    private readonly names: Names,
  ) {}

  field(property: string): Field {
    const known = this.#fields.get(property);
    if (known) return known;
    const { fields } = this.names;
    const [given, form] = (own(fields, `${this.path}.${property}`) ?? own(fields, property) ?? "").split("=");
    const name = given || snakeCase(property);
    const field = {
      name,
      single: !form,
      block: form === "map" ? undefined : new Block(`${this.path}.${name}`, this.names),
    };
    if (this.#fields.size < MAX_REMEMBERED) this.#fields.set(property, field);
    return field;
  }
}

const MAX_REMEMBERED = 1000;
const roots = new Map<string, Block>();

/** The block of a bridged type, whose `path` is Terraform's name for it. Undefined for any other type. */
export function bridged(token: string): Block | undefined {
  const known = roots.get(token);
  if (known || !token.includes("/")) return known;
  const [, provider, module = "", name = ""] = /^(aws|azure|gcp):(\w+)\/\w+:(\w+)$/.exec(token) ?? [];
  if (!provider) return undefined;
  const { prefix, names } = PROVIDERS[provider]!;
  // Version 6 of the AWS provider had a `BucketV2`, and others like it, beside its own older `Bucket`.
  const current = provider === "aws" && module === "s3" ? name.replace(/V2$/, "") : name;
  const type =
    own(names.types, `${module.toLowerCase()}:${current}`) ??
    typeName(own(names.modules, module.toLowerCase()) ?? `${module}_`, current);
  const block = new Block(prefix + type, names);
  if (roots.size < MAX_REMEMBERED * 10) roots.set(token, block);
  return block;
}

function own(table: Record<string, string>, key: string): string | undefined {
  return Object.hasOwn(table, key) ? table[key] : undefined;
}
