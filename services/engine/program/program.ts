// What a program sees.
import type { CustomFields, CustomProvider, InputsOf, ValuesOf } from "../../providers/custom-definition.ts";
import type { Input, Inputs, Output, Untyped } from "./output.ts";

export interface ResourceOptions {
  /** Resources that must exist first, although no input comes from them. */
  dependsOn?: readonly unknown[];
  /** Refuses any run that would delete or replace it. It holds until a run without it has been applied. */
  protect?: boolean;
  /** Leaves it in the cloud when it leaves the stack. */
  retain?: boolean;
  /** Paths that keep their real values once it exists: `tags.Owner`, or `*` for all. */
  ignoreChanges?: readonly string[];
  createBeforeDestroy?: boolean;
  /** Its earlier name or address, or several. */
  renamedFrom?: string | readonly string[];
  /** The id of an object to take over, which must exist. */
  import?: Input<string> | null;
  /** Takes over an object if there is one, and otherwise creates it: an id, or arguments for its type's data source. */
  adopt?: Input<string> | Record<string, unknown> | null;
}

type TypeTable = Record<string, { inputs: Untyped; outputs: Untyped }>;

/** What `statetape types` generates for a provider. */
export interface ProviderTypes {
  settings: Untyped;
  resources: TypeTable;
  data: TypeTable;
}

type Arguments<T> = 0 extends 1 & T ? Record<string, unknown> : Inputs<T>;

export interface ProviderHandle<Types extends ProviderTypes = ProviderTypes> {
  /** `name` can end in a key, as in `private[0]` or `private["a"]`. */
  resource<Type extends keyof Types["resources"] & string>(
    type: Type,
    name: string,
    inputs: Arguments<Types["resources"][Type]["inputs"]>,
    options?: ResourceOptions,
  ): Output<Types["resources"][Type]["outputs"]>;

  data<Type extends keyof Types["data"] & string>(
    type: Type,
    name: string,
    inputs: Arguments<Types["data"][Type]["inputs"]>,
    options?: Pick<ResourceOptions, "dependsOn">,
  ): Output<Types["data"][Type]["outputs"]>;

  /** Reads a data source at once, for the program to loop or branch on. Sensitive attributes come as secret outputs. */
  lookup<Type extends keyof Types["data"] & string>(
    type: Type,
    inputs: Arguments<Types["data"][Type]["inputs"]>,
  ): Promise<Types["data"][Type]["outputs"]>;
}

export interface ProviderOptions {
  /** Tells apart several configurations of one provider. */
  alias?: string | undefined;
  /** An exact version. The default is the newest in `pluginDirs`. */
  version?: string | undefined;
}

type CustomTypes<Types extends Record<string, CustomFields>> = {
  settings: unknown;
  resources: {
    [Name in keyof Types]: { inputs: InputsOf<Types[Name]>; outputs: ValuesOf<Types[Name]> & { id: string } };
  };
  data: Record<never, never>;
};

export interface Stack {
  readonly name: string;
  provider<Types extends ProviderTypes = ProviderTypes>(
    source: string,
    settings?: Arguments<NoInfer<Types>["settings"]>,
    options?: ProviderOptions,
  ): ProviderHandle<Types>;
  provider<Settings extends CustomFields, Types extends Record<string, CustomFields>>(
    source: CustomProvider<Settings, Types>,
    settings?: Inputs<InputsOf<NoInfer<Settings>>>,
    options?: Pick<ProviderOptions, "alias">,
  ): ProviderHandle<CustomTypes<Types>>;
  output(name: string, value: unknown): void;
}

export type Program = (stack: Stack) => unknown;

/** Gives a program its types. A program's file exports it as its default. */
export function program(declare: Program): Program {
  return declare;
}
