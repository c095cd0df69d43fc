import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import * as z from "zod";
import { Problem } from "../model/problem.ts";
import { matchesStack } from "./access/stack-name.ts";
import type { Area } from "./area.ts";
import { validate } from "./validate.ts";
import { parseYaml } from "./yaml.ts";

type Settings<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;

export const limitSettings = {
  /** The largest state, plan or stream that is accepted. */
  maxFileMegabytes: z.number().positive().max(2000).default(500),
};

/** The configuration file, checked against every area's settings. */
export class Config {
  private constructor(
    private readonly values: Record<string, unknown> & { stacks: Record<string, object> },
    private readonly folder: string,
  ) {}

  static async load(file: string | undefined, areas: Area[]): Promise<Config> {
    const merged = (pick: (area: Area) => z.ZodRawShape | undefined): z.ZodRawShape =>
      Object.assign({}, ...areas.map(pick));
    const schema = z.strictObject({
      ...limitSettings,
      ...merged((area) => area.settings),
      stacks: orEmpty(z.record(z.string(), orEmpty(z.strictObject(merged((area) => area.stackSettings))))),
    });
    const document = file === undefined ? {} : ((await parseYaml(readText(file), file)) ?? {});
    return new Config(validate(schema, document, file ?? "the configuration"), resolve(file ? dirname(file) : "."));
  }

  /** The top-level settings. `shape` is an area's own, and gives them their type. */
  get<Shape extends z.ZodRawShape>(_shape: Shape): Settings<Shape> {
    return this.values as unknown as Settings<Shape>;
  }

  /** A stack's settings: for each key, the entry with its exact name, or else the first glob that has the key. */
  stack<Shape extends z.ZodRawShape>(name: string, _shape: Shape): Partial<Settings<Shape>> {
    const globs = Object.entries(this.values.stacks).filter(([glob]) => matchesStack(glob, name));
    const exact = globs.filter(([glob]) => glob === name);
    return Object.assign({}, ...[...globs.reverse(), ...exact].map(([, settings]) => settings));
  }

  /** Each name or glob under `stacks`, with its settings. */
  stacks<Shape extends z.ZodRawShape>(_shape: Shape): [string, Partial<Settings<Shape>>][] {
    return Object.entries(this.values.stacks);
  }

  /** Paths in the file are relative to its folder. */
  path(path: string): string {
    return resolve(this.folder, path);
  }
}

/** In YAML, a key whose lines are all commented out holds null. */
function orEmpty<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema>> {
  return z.preprocess((value) => value ?? {}, schema);
}

function readText(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    throw new Problem("invalid", `cannot read the configuration file: ${(error as Error).message}`);
  }
}
