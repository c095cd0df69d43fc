import * as z from "zod";
import { Problem } from "../../../model/problem.ts";
import { member, type Value } from "../../../model/value.ts";
import { validate } from "../../validate.ts";
import { type Config, ENFORCEMENT_LEVELS, fromStruct, type PolicyInfo, toStruct } from "./wire.ts";

const level = z.enum(ENFORCEMENT_LEVELS);
const settings = z.record(
  z.string(),
  z.union([
    level.transform((enforcementLevel) => ({ enforcementLevel })),
    z.looseObject({ enforcementLevel: level.optional() }),
  ]),
);

/** Each policy's level and properties: its schema's defaults, then the pack's own settings, then the user's. */
export function configurePolicies(
  pack: string,
  { policies, initialConfig }: { policies: PolicyInfo[]; initialConfig: Record<string, Config> },
  config: unknown,
): Record<string, Config> {
  const given = validate(settings, config, `the config of ${pack}`);
  const stranger = Object.keys(given).find((key) => key !== "all" && !policies.some(({ name }) => name === key));
  if (stranger) throw new Problem("invalid", `${pack} has no policy named ${stranger}`);
  const entries = policies.map(({ name, level: own, configSchema }): [string, Config] => {
    const { enforcementLevel = given.all?.enforcementLevel, ...overrides } = given[name] ?? {};
    const defaults = Object.entries(fromStruct(configSchema?.properties)).flatMap(
      ([key, schema]): [string, Value][] => {
        const value = member(schema, "default");
        return value === undefined ? [] : [[key, value]];
      },
    );
    const initial = initialConfig[name];
    const properties = { ...Object.fromEntries(defaults), ...fromStruct(initial?.properties), ...overrides };
    const number = enforcementLevel
      ? ENFORCEMENT_LEVELS.indexOf(enforcementLevel)
      : ((initial ?? initialConfig.all)?.level ?? own);
    const missing = configSchema?.required.find((key) => !Object.hasOwn(properties, key));
    if (missing && ENFORCEMENT_LEVELS[number] !== "disabled") {
      throw new Problem(
        "invalid",
        `the policy ${name} of ${pack} needs ${missing}; give it under config in a manifest`,
      );
    }
    return [name, { level: number, properties: toStruct(properties) }];
  });
  return Object.fromEntries(entries);
}
