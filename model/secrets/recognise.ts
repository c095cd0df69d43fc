import { append } from "../groups.ts";
import { eachLeaf, formatPath, type PathPattern } from "../path.ts";
import type { Plan } from "../plan.ts";
import type { RawResource } from "../resource.ts";
import { equal, type Value } from "../value.ts";
import { marksOf, replaceHidden, secretsWithin } from "./hidden.ts";
import { couldBeCredential } from "./rules.ts";

/** What a stack has learnt about its secrets. It applies to all of the stack's history, before and after. */
export interface Recognised {
  /** Credentials, which are hidden wherever they appear. */
  values: string[];
  /** Pairs of a resource's address, or `type:` and a type, and the pattern of a path that is hidden in it. */
  marks: [string, string][];
}

/** Stands in for an address in the marks of a stack's outputs. */
export const OUTPUTS_SCOPE = "outputs";

export function typeScope(type: string): string {
  return `type:${type}`;
}

/** Collects secrets from resources and loose values. */
export class Recogniser {
  readonly #values = new Set<string>();
  readonly #marks = new Map<string, [string, string]>();

  /** `marks` are known from elsewhere: a provider's schema, or another version of the resource. */
  resource(resource: RawResource, marks: readonly PathPattern[] = []): void {
    for (const path of resource.sensitive) this.mark(resource.address, path);
    this.value(resource.attributes, [...marksOf(resource), ...marks]);
    // A generated password can look like a word or a number.
    const { result } = resource.attributes;
    if (resource.type === "random_password" && typeof result === "string") this.#add(result, "password");
  }

  mark(scope: string, pattern: PathPattern): void {
    const mark: [string, string] = [scope, formatPath(pattern)];
    this.#marks.set(mark.join("\n"), mark);
  }

  /** Learns what is hidden within a value: outputs, say, or a provider's settings. */
  value(root: Value, marks: readonly PathPattern[] = []): void {
    replaceHidden(root, marks, {
      hidden: (value, cause, path, name) => {
        if (cause === "form") this.#addParts(value as string);
        else {
          const add = (leaf: Value, at: PathPattern): void => {
            if (typeof leaf === "string") this.#add(leaf, at.length === path.length ? name : String(at.at(-1)));
          };
          eachLeaf(value, add, path);
        }
        return value;
      },
    });
  }

  /**
   * `identifiedBy` gives the resources that have a text as their id or ARN. Such a text is public, unless that
   * resource hides it too: then the id was made from a secret.
   */
  result(identifiedBy: (text: string) => RawResource[] = () => []): Recognised {
    const isPublic = (text: string): boolean => identifiedBy(text).some((owner) => !hides(owner, text));
    return { values: [...this.#values].filter((text) => !isPublic(text)), marks: [...this.#marks.values()] };
  }

  #add(text: string, name: string): void {
    if (couldBeCredential(text.trim(), name)) this.#values.add(text.trim());
    this.#addParts(text);
    const decoded = /^[\w+/]+={0,2}$/.test(text) ? Buffer.from(text, "base64").toString("latin1").trim() : "";
    if (/^[ -~\s]+$/.test(decoded) && couldBeCredential(decoded, name)) this.#values.add(decoded);
  }

  #addParts(text: string): void {
    for (const part of secretsWithin(text)) if (couldBeCredential(part, "")) this.#values.add(part);
  }
}

function hides(owner: RawResource, text: string): boolean {
  // A generated string is its own id.
  if (/^random_(?!pet)/.test(owner.type)) return true;
  const own = new Recogniser();
  own.resource(owner);
  return own.result().values.some((secret) => text.includes(secret));
}

/** The secrets in a complete set of resources, such as a plan's or an observation's, and in loose marked values. */
export function recognise(resources: RawResource[], marked: Value = null): Recognised {
  const recogniser = new Recogniser();
  const owners = new Map<Value | undefined, RawResource[]>();
  const last = new Map<string, RawResource>();
  for (const resource of resources) {
    // A plan has most resources three times over.
    if (isRepeat(last.get(resource.address), resource)) continue;
    last.set(resource.address, resource);
    recogniser.resource(resource);
    for (const id of [resource.attributes.id, resource.attributes.arn]) {
      if (typeof id === "string") append(owners, id, resource);
    }
  }
  recogniser.value(marked, [[]]);
  return recogniser.result((text) => owners.get(text) ?? []);
}

export function recognisePlan({ prior, changes, drift, secrets }: Plan): Recognised {
  const sides = [...changes, ...drift].flatMap(({ before, after }) =>
    [before, after].filter((side) => side !== undefined),
  );
  return recognise([...prior, ...sides], secrets);
}

function isRepeat(a: RawResource | undefined, b: RawResource): boolean {
  return a?.type === b.type && equal(a.attributes, b.attributes) && equal(a.sensitive as Value, b.sensitive as Value);
}
