// A custom provider for an in-house REST API: POST /records, and GET, PUT and DELETE /records/ID.
import { customProvider } from "statetape/engine";

interface Context {
  settings: { url: string; token: string };
  signal: AbortSignal;
}

async function call(
  { settings, signal }: Context,
  method: string,
  path: string,
  body?: object,
): Promise<{ id: string } | null> {
  const response = await fetch(`${settings.url}/${path}`, {
    method,
    signal,
    headers: { authorization: `Bearer ${settings.token}`, "content-type": "application/json" },
    body: body && JSON.stringify(body),
  });
  // Only "it is not there" may become null. Any other failure must throw, or it would read as a deletion.
  if (response.status === 404 && !body) return null;
  if (!response.ok) throw new Error(`${method} answered ${response.status}`);
  return response.status === 204 ? null : ((await response.json()) as { id: string });
}

const pathOf = (id: string): string => `records/${encodeURIComponent(id)}`;

export default customProvider({
  name: "dns",
  settings: {
    url: { type: "string", required: true },
    token: { type: "string", required: true, sensitive: true },
  },
  resources: {
    dns_record: {
      schema: {
        name: { type: "string", required: true, replaces: true, pattern: /^[a-z\d.-]+$/ },
        type: { type: "string", default: "A", replaces: true, oneOf: ["A", "AAAA", "CNAME", "TXT"] },
        values: { type: ["set", "string"], required: true, min: 1 },
        ttl: { type: "number", default: 300, min: 30, max: 86_400 },
      },
      read: ({ id }, context) => call(context, "GET", pathOf(id)),
      create: async (record, context) => (await call(context, "POST", "records", record))!,
      update: (record, context) => call(context, "PUT", pathOf(record.id), record),
      delete: ({ id }, context) => call(context, "DELETE", pathOf(id)),
    },
  },
});
