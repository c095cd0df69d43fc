// Runs in the sandbox: turns a compiled JSON Schema into a policy's check.
import { type Context, TOKEN_KIND } from "../policy.ts";

interface Fault {
  instancePath: string;
  schemaPath: string;
  keyword: string;
  message?: string;
  params: Record<string, unknown>;
}

/** What the compiled schema tells about each value that it constrains. `deep` is for comparing all of the value. */
interface Watcher {
  watch(value: unknown, pointer: string, deep: boolean): void;
}

type Validator = ((this: Watcher, data: unknown) => boolean) & { errors?: Fault[] | null };

const HIDDEN = Object.freeze({});
const CHOICE = /(?:^|\/)(?:anyOf|oneOf|not|if|then|else|contains|unevaluated\w+)(?:\/|$)/;

/** A fault counts only if no secret or unknown value can have caused it. */
export function checkSchema(validate: Validator, context: Context<unknown>): void {
  const touched: string[] = [];
  const watcher: Watcher = {
    watch(value, pointer, deep) {
      if (value === HIDDEN || (deep && holdsHidden(value))) touched.push(pointer);
    },
  };
  validate.call(watcher, viewOf(context.resource.attributes, context.maybe));

  const faults = validate.errors ?? [];
  const holdsTouched = ({ instancePath }: Fault): boolean =>
    touched.some((pointer) => isAtOrUnder(pointer, instancePath));
  const open = faults.filter((fault) => CHOICE.test(fault.keyword) && holdsTouched(fault));
  const isDoubtful = (fault: Fault): boolean =>
    touched.some((pointer) => isAtOrUnder(fault.instancePath, pointer)) ||
    // After a `$ref`, a fault's path no longer shows the choice that led to it.
    (open.some(({ instancePath }) => isAtOrUnder(fault.instancePath, instancePath)) && !isUnconditional(fault));
  const certain = faults.filter((fault) => fault.keyword !== "if" && !isDoubtful(fault) && !isOneBranch(fault, faults));
  for (const message of new Set(certain.map(describe))) context.fail(message);
  if (touched.length > 0) context.unknown(`${pathOf(touched[0]!) || "an attribute"} is secret, or not known yet`);
}

/** Reads a member only when the schema does, so that the check is not run again when another one changes. */
function viewOf(value: unknown, maybe: Context<unknown>["maybe"]): unknown {
  if (typeof value === "bigint") return Number(value);
  if (typeof value !== "object" || value === null) return value;
  if (Reflect.get(value, TOKEN_KIND)) return HIDDEN;
  const read = (name: string | symbol): unknown => {
    const found = maybe(() => [Reflect.get(value, name)]);
    return found ? viewOf(found[0], maybe) : HIDDEN;
  };
  if (Array.isArray(value)) return Array.from({ length: value.length }, (_, index) => read(String(index)));
  return new Proxy(
    {},
    {
      get: (_, name) => read(name),
      ownKeys: () => Object.keys(value),
      getOwnPropertyDescriptor: (_, name) =>
        Object.hasOwn(value, name) ? { enumerable: true, configurable: true, writable: true } : undefined,
    },
  );
}

function holdsHidden(value: unknown): boolean {
  return value === HIDDEN || (typeof value === "object" && value !== null && Object.values(value).some(holdsHidden));
}

function isAtOrUnder(pointer: string, outer: string): boolean {
  return pointer === outer || pointer.startsWith(`${outer}/`);
}

function isUnconditional({ schemaPath }: Fault): boolean {
  return /^#\/(?:properties|required|allOf|additionalProperties)/.test(schemaPath) && !CHOICE.test(schemaPath);
}

/** Why one alternative failed is no fault by itself. */
function isOneBranch({ schemaPath }: Fault, faults: Fault[]): boolean {
  return faults.some(
    (other) => /^(?:anyOf|oneOf|contains)$/.test(other.keyword) && schemaPath.startsWith(`${other.schemaPath}/`),
  );
}

function describe({ instancePath, message, params }: Fault): string {
  const detail = params.allowedValues ?? params.allowedValue ?? params.additionalProperty;
  return `${pathOf(instancePath) || "the resource"} ${message}${detail === undefined ? "" : `: ${JSON.stringify(detail)}`}`;
}

/** The model's own formatter cannot be loaded in the sandbox. */
function pathOf(pointer: string): string {
  return pointer
    .replace(/\/(\d+)(?=\/|$)/g, "[$1]")
    .replaceAll("/", ".")
    .slice(1)
    .replaceAll("~1", "/")
    .replaceAll("~0", "~");
}
