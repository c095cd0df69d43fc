// Feature flags that live in flags.json, beside this file. Edit that by hand, and `drift check` sees it.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { customProvider, program } from "statetape/engine";

const FILE = join(import.meta.dirname, "flags.json");

const load = (): Record<string, object> => (existsSync(FILE) ? JSON.parse(readFileSync(FILE, "utf8")) : {});

function save(name: string, flag: object | undefined): { id: string } {
  writeFileSync(FILE, JSON.stringify({ ...load(), [name]: flag }, undefined, 2));
  return { id: name };
}

const flags = customProvider({
  name: "flags",
  resources: {
    flags_flag: {
      schema: {
        name: { type: "string", required: true, replaces: true },
        enabled: { type: "bool", default: true },
        percent: { type: "number", default: 100, min: 0, max: 100 },
      },
      read: ({ id }) => load()[id] ?? null,
      create: ({ name, enabled, percent }) => save(name, { enabled, percent }),
      update: ({ name, enabled, percent }) => save(name, { enabled, percent }),
      delete: ({ id }) => save(id, undefined),
    },
  },
});

export default program(({ provider }) => {
  const store = provider(flags);
  store.resource("flags_flag", "checkout", { name: "new-checkout", percent: 10 });
  store.resource("flags_flag", "search", { name: "fast-search" });
  store.resource("flags_flag", "maintenance", { name: "maintenance-page", enabled: false });
});
