// The engine in this process, on a cloud in memory.
import { runEngine } from "../services/engine/run.ts";
import { hostOf } from "../services/providers/host.ts";
import { openApp } from "./harness.ts";

/** Things have unique names, and one cannot be deleted while another has it as its parent. */
export function memoryCloud() {
  const cloud = { things: new Map(), calls: [], before: async (_call) => {}, made: 0 };
  const act = async (verb, { name }) => {
    cloud.calls.push(`${verb} ${name}`);
    await cloud.before(`${verb} ${name}`);
  };
  const named = (name) => [...cloud.things.values()].find((thing) => thing.name === name);
  const thing = {
    schema: {
      name: { type: "string", required: true, replaces: true },
      zone: { type: "string", replaces: true },
      parent: { type: "string" },
      size: { type: "number", default: 1, max: 100 },
      tags: { type: ["map", "string"] },
      key: { type: "string", computed: true, sensitive: true },
    },
    read: ({ id }) => cloud.things.get(id) ?? null,
    async create(wanted) {
      await act("create", wanted);
      if (named(wanted.name)) throw new Error("the name is taken");
      const made = { ...wanted, id: `id-${++cloud.made}`, key: `generated-key-${cloud.made}` };
      cloud.things.set(made.id, made);
      return made;
    },
    async update(wanted) {
      await act("update", wanted);
      cloud.things.set(wanted.id, wanted);
    },
    async delete(current) {
      await act("delete", current);
      if ([...cloud.things.values()].some(({ parent }) => parent === current.id)) throw new Error("it is in use");
      cloud.things.delete(current.id);
    },
  };
  return Object.assign(cloud, { named, provider: { name: "memory", resources: { thing } } });
}

/** Each operation takes a function that declares things: `(thing, stack) => thing("a", {size: 2}, options)`. */
export async function openEngine(options) {
  const app = await openApp(options);
  const cloud = memoryCloud();
  const run = (operation, program, more) =>
    runEngine({
      ...{ operation, stack: "s", program, automatic: true, signal: new AbortController().signal },
      host: hostOf(app.core.config, app.data, app.core.env),
      client: Promise.resolve(app.client),
      claims: Promise.resolve({ who: "tester" }),
      ...more,
    });
  const operate =
    (operation) =>
    (declare = () => {}, more = {}) => {
      cloud.calls.length = 0;
      const program = (stack) => {
        const memory = stack.provider(cloud.provider);
        return declare((name, inputs, given) => memory.resource("thing", name, { name, ...inputs }, given), stack);
      };
      return run(operation, program, more);
    };
  const params = { stack: "s" };
  return {
    ...app,
    ...Object.fromEntries(["preview", "up", "refresh", "destroy"].map((name) => [name, operate(name)])),
    cloud,
    run,
    state: () => app.client.call("GET /stacks/{stack}/state", { params }),
    rawState: async () => (await app.client.raw("GET /stacks/{stack}/state/raw", { params })).json(),
    events: async () => (await app.client.all("GET /stacks/{stack}/events", "events", { params })).events,
    deployments: async () => (await app.client.call("GET /stacks/{stack}/deployments", { params })).deployments,
  };
}
