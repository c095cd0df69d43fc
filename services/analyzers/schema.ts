// A JSON Schema is compiled on the caller's machine to an ordinary policy, so a server runs it only in the sandbox.
import { _, Ajv, type AnySchemaObject, type KeywordDefinition, Name } from "ajv";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import standalone from "ajv/dist/standalone/index.js";
import formats from "ajv-formats";
import * as z from "zod";
import { Problem } from "../../model/problem.ts";
import { isObject } from "../../model/value.ts";
import { type Bundle, bundleSource } from "../../replay/bundle.ts";
import { LEVELS, SEVERITIES } from "../../replay/policy.ts";
import { packagePath } from "../package-root.ts";
import { validate } from "../validate.ts";
import { parseYaml } from "../yaml.ts";
import type { SchemaSource } from "./sources.ts";

const WATCH = "x-statetape-watch";
const SCHEMA_MAPS = ["properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"];
const SCHEMAS = [
  "allOf",
  "anyOf",
  "oneOf",
  "not",
  "if",
  "then",
  "else",
  "items",
  "prefixItems",
  "additionalItems",
  "contains",
  "additionalProperties",
  "unevaluatedItems",
  "unevaluatedProperties",
];
const ANNOTATION = /^(?:title|description|default|examples|deprecated|readOnly|writeOnly|\$comment|x-.*)$/;

const header = z.looseObject({
  $schema: z.string().optional(),
  description: z.string().optional(),
  "x-types": z.array(z.string()).min(1).optional(),
  "x-severity": z.enum(SEVERITIES).optional(),
  "x-level": z.enum(LEVELS).optional(),
});

/** Comes first in each schema that constrains a value, to learn whether that value is hidden. */
const watchKeyword: KeywordDefinition = {
  keyword: WATCH,
  before: "$ref",
  code({ gen, data, schema, it }) {
    gen.code(
      _`${new Name("this")}.watch(${data}, ${new Name("instancePath")} + ${it.errorPath.emptyStr() ? "" : it.errorPath}, ${schema})`,
    );
  },
};

export async function schemaBundle(source: SchemaSource): Promise<Bundle> {
  const { file, files } = source;
  const schema = validate(header, await parseYaml(files[file]!, file), file);
  if ("terraform_version" in schema || "format_version" in schema) {
    throw new Problem("invalid", `${file} is a plan or a state, not a policy; \`check\` takes the plan first`);
  }
  const name = file.replace(/(?:\.schema)?\.\w+$/, "");
  const types = schema["x-types"] ?? /^[a-z\d]+_\w+(?=\.|$)/.exec(name)?.slice(0, 1);
  if (!types)
    throw new Problem("invalid", `${file} names no type: give it "x-types", or a name like aws_vpc.schema.json`);
  const policy = {
    name,
    types,
    description: schema.description,
    severity: schema["x-severity"],
    level: schema["x-level"],
  };
  const code = await compile(source, schema.$schema ?? "");
  return bundleSource(
    `import { policy } from "statetape/policy";
     import { checkSchema } from ${JSON.stringify(packagePath("replay/analyzers/schema-check.ts"))};
     const compiled = { exports: {} };
     (function (module) { ${code} })(compiled);
     export default policy({ ...${JSON.stringify(policy)}, check: (context) => checkSchema(compiled.exports, context) });`,
    file,
  );
}

async function compile({ file, files }: SchemaSource, draft: string): Promise<string> {
  const Dialect = /draft-0[67]/.test(draft) ? Ajv : /2019-09/.test(draft) ? Ajv2019 : Ajv2020;
  const ajv = new Dialect({
    allErrors: true,
    passContext: true,
    code: { source: true },
    strictTypes: false,
    strictTuples: false,
    allowMatchingProperties: true,
    keywords: [watchKeyword],
    async loadSchema(uri) {
      const name = decodeURIComponent(uri.split("/").at(-1)!);
      if (!Object.hasOwn(files, name))
        throw new Error(`a $ref can name only a file beside the schema, and ${uri} is none`);
      return load(name);
    },
  });
  formats.default(ajv);
  const load = async (name: string): Promise<AnySchemaObject> => {
    const { $schema: _draft, ...schema } = validate(header, await parseYaml(files[name]!, name), name);
    return watched(schema) as AnySchemaObject;
  };
  try {
    return standalone.default(ajv, await ajv.compileAsync(await load(file)));
  } catch (error) {
    throw error instanceof Problem ? error : new Problem("invalid", `${file}: ${(error as Error).message}`);
  }
}

/** Adds the watch keyword throughout. `type` moves behind it, since a wrong type can end a check before any keyword. */
function watched(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(watched);
  if (!isObject(schema)) return schema;
  const kept = Object.entries(schema).filter(([keyword]) => !keyword.startsWith("x-"));
  const { type, nullable, ...copy }: Record<string, unknown> = Object.fromEntries(kept);
  for (const keyword of SCHEMAS) if (keyword in copy) copy[keyword] = watched(copy[keyword]);
  for (const keyword of SCHEMA_MAPS) {
    const map = copy[keyword];
    if (isObject(map))
      copy[keyword] = Object.fromEntries(Object.entries(map).map(([name, inner]) => [name, watched(inner)]));
  }
  if (type !== undefined) copy.allOf = [...[copy.allOf ?? []].flat(), { type, nullable }];
  if (Object.keys(copy).every((keyword) => ANNOTATION.test(keyword))) return copy;
  return { ...copy, [WATCH]: ["const", "enum", "uniqueItems"].some((keyword) => keyword in copy) };
}
