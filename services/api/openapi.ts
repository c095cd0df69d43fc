import * as z from "zod";
import manifest from "../../package.json" with { type: "json" };
import type { Route } from "./route.ts";

const problem = z.object({ error: z.object({ kind: z.string(), message: z.string() }) });

export function describeApi(prefix: string, routes: readonly Route[]): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    const [method, path] = route.operation.split(" ") as [string, string];
    paths[prefix + path] = { ...paths[prefix + path], [method.toLowerCase()]: describeRoute(route, path) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "statetape", version: manifest.version, description: manifest.description },
    security: [{ token: [] }],
    components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
    paths,
  };
}

function describeRoute({ summary, role, query, body, upload, reply, produces = [] }: Route, path: string): object {
  const inPath = Array.from(path.matchAll(/\{(\w+)\}/g), ([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }));
  const inQuery = Object.entries(query?.shape ?? {}).map(([name, schema]) => {
    return { name, in: "query", required: !z.safeParse(schema, undefined).success, schema: jsonSchema(schema) };
  });
  const json = (schema: z.ZodType): object => ({ "application/json": { schema: jsonSchema(schema) } });
  const file = upload
    ? { description: upload, required: true, content: { "application/octet-stream": {} } }
    : undefined;
  return {
    summary,
    description: `Needs the ${role} role.`,
    "x-role": role,
    parameters: [...inPath, ...inQuery],
    requestBody: body ? { required: true, content: json(body) } : file,
    responses: {
      200: {
        description: summary,
        content: { ...Object.fromEntries(produces.map((type) => [type, {}])), ...(reply && json(reply)) },
      },
      default: { description: "A refusal, with its cause", content: json(problem) },
    },
  };
}

function jsonSchema(schema: z.ZodType): object {
  const { $schema: _, ...described } = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  return described;
}
