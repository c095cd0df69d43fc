// The shape of a policy, and of all that its check can see.

export const SEVERITIES = ["low", "medium", "high", "critical"] as const;
export type Severity = (typeof SEVERITIES)[number];

/** Only a mandatory policy blocks a plan. */
export const LEVELS = ["advisory", "mandatory"] as const;
export type Level = (typeof LEVELS)[number];

// biome-ignore lint/suspicious/noExplicitAny: each type of resource has its own attributes
export type Attributes = { readonly [name: string]: any };

export interface Resource {
  readonly address: string;
  /** Terraform's name for the type, even for a bridged Pulumi resource. */
  readonly type: string;
  readonly mode: "managed" | "data" | "component" | "provider";
  /** The provider's source and, after a `#`, its alias. */
  readonly provider: string;
  /** Set on an old object that awaits deletion. */
  readonly deposed: string | undefined;
  readonly tainted: boolean;
  /**
   * Frozen. Reading a value that a plan does not know yet ends the check as `unknown`. A secret is a token that can be
   * compared with `===` and given to `graph.where`; any other use of it ends the check as `unknown`.
   */
  readonly attributes: Attributes;
}

/** One entry of a parent's list, such as a route or a rule. */
export interface Child {
  /** In the shape of the parent's inline list, wherever it was declared. */
  // biome-ignore lint/suspicious/noExplicitAny: each list has its own shape
  readonly value: any;
  /** The standalone resource that declares it. Undefined if only the parent lists it. */
  readonly resource: Resource | undefined;
  /** Whether the parent's inline list has it. */
  readonly listed: boolean;
}

/** A stack's resources. Lists are in the order of addresses. The type of a data source reads `data.aws_ami`. */
export interface Graph {
  all(type: string): Resource[];
  /** Those whose value at `path` (`vpc_id`, `tags.Name`, `route[*].gateway_id`) is `value`, or a list that has it. */
  where(type: string, path: string, value: unknown): Resource[];
  dependencies(resource: Resource): Resource[];
  dependents(resource: Resource): Resource[];
  /** What an inline list really holds: inline and standalone entries, without those that the state only lags on. */
  children(resource: Resource, attribute: string): Child[];
  /** When a top-level attribute took its present value, in milliseconds, as far back as the history goes. */
  lastChanged(resource: Resource, attribute: string): number;
  /** The graph one deployment earlier. It is empty at the first, and has no `previous` of its own. */
  readonly previous: Omit<Graph, "previous">;
}

/** What the deployment did to a resource. `forget` leaves the state but stays in the cloud. */
export type ChangeAction = "create" | "update" | "replace" | "move" | "delete" | "forget" | "none";

export interface Context<Config> {
  readonly resource: Resource;
  /** The same resource one deployment earlier, through moves and replacements. */
  readonly previous: Resource | undefined;
  /** The resource as the deployment's plan found it in the cloud. Undefined unless there is a plan that updates it. */
  readonly refreshed: Resource | undefined;
  readonly action: ChangeAction;
  /** When the deployment ran, in milliseconds. A check that reads it runs again at every deployment. */
  readonly time: number;
  readonly graph: Graph;
  readonly config: Config;
  /** Reports a violation, and carries on. `chain` lists the other resources that cause it, nearest first. */
  fail(message: string, chain?: readonly (Resource | undefined)[]): void;
  /** Says that the check cannot tell, and carries on. Its verdict is `unknown`, unless it also fails. */
  unknown(reason: string): void;
  /** Gives undefined if `read` meets an unknown value or uses a secret. The check can then fail, but not pass. */
  maybe<T>(read: () => T): T | undefined;
}

export interface Policy<Config = Attributes> {
  name: string;
  description?: string;
  /** The default is `medium`. */
  severity?: Severity;
  /** The default is `mandatory`. */
  level?: Level;
  /** The types that it checks. `*` stands for any text, and matches only managed resources: `aws_*`. */
  types: readonly string[];
  /** Also checks a resource at the deployment that deletes or forgets it. `resource` is then its last version. */
  removed?: boolean;
  /** Defaults, each of which can be replaced when the policy is replayed or published. */
  config?: Config;
  /** A pure, synchronous function. */
  check(context: Context<Config>): void;
}

/**
 * Defines a policy. A file's default export is one policy, or an array of them.
 *
 *     export default policy({
 *       name: "eu-buckets-only",
 *       types: ["aws_s3_bucket"],
 *       check({ resource, fail }) {
 *         if (!resource.attributes.region.startsWith("eu-")) fail(`bucket is in ${resource.attributes.region}`);
 *       },
 *     });
 */
export function policy<Config = Attributes>(definition: Policy<Config>): Policy<Config> {
  return definition;
}

/** The one member of a token that can be read. It says which kind of token it is. */
export const TOKEN_KIND = Symbol.for("statetape.token");

/** Whether a value is a secret's token. Asking is no use of the secret. */
export function isSecret(value: unknown): boolean {
  return typeof value === "object" && (value as { [TOKEN_KIND]?: string } | null)?.[TOKEN_KIND] === "secret";
}
