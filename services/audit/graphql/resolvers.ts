// Each object is a REST reply, with a function for each field that leads to another route.
import { parsePath, valueAt } from "../../../model/path.ts";
import type { Value } from "../../../model/value.ts";
import type { Client, Reply } from "../../api/client.ts";

export type Ask = Client["call"];

/** A field's arguments. The route validates them. */
type Args = Record<string, never>;
type Named = { stack: string; address: string; deposed?: string | undefined };

export function rootOf(ask: Ask): object {
  return {
    async stacks(query: Args) {
      const page = await ask("GET /stacks", { query });
      return { ...page, stacks: page.stacks.map((stack) => stackOf(ask, stack)) };
    },
    stack: async ({ name }: { name: string }) =>
      stackOf(ask, await ask("GET /stacks/{stack}", { params: { stack: name } })),
    async find(query: Args) {
      const page = await ask("GET /find", { query });
      const resources = page.resources.map((found) => ({
        ...found,
        resource: () => resourceNamed(ask, found, page.instant ?? query.at ?? String(found.to)),
      }));
      return { ...page, resources };
    },
    changes: (query: Args) => ask("GET /changes", { query }),
    deployments: (query: Args) => deploymentsOf(ask, query),
  };
}

function stackOf(ask: Ask, summary: Reply<"GET /stacks/{stack}">): object {
  const stack = summary.name;
  const params = { stack };
  return {
    ...summary,
    state: (query: Args) => stateOf(ask, stack, query),
    diff: (query: Args) => ask("GET /stacks/{stack}/diff", { params, query }),
    changes: (query: Args) => ask("GET /changes", { query: { ...query, stack: [stack] } }),
    async deployment({ number }: { number: number }) {
      const found = await ask("GET /stacks/{stack}/deployments/{deployment}", {
        params: { stack, deployment: `${number}` },
      });
      return deploymentOf(ask, { stack, ...found });
    },
    deployments: (query: Args) => deploymentsOf(ask, { ...query, stack: [stack] }),
    plans: (query: Args) => ask("GET /stacks/{stack}/events", { params, query: { ...query, type: "plan.recorded" } }),
    events: (query: Args) => ask("GET /stacks/{stack}/events", { params, query }),
    compliance: async () => (await ask("GET /compliance", { query: { stacks: [stack] } })).stacks[0],
    replay({ policies, since, until }: { policies: string[]; since?: string | null; until?: string | null }) {
      const scope = { stacks: [stack], since: since ?? undefined, until: until ?? undefined };
      return ask("POST /replays", { body: { ...scope, policies: policies.map((name) => ({ name })), record: false } });
    },
    drift: () => ask("GET /stacks/{stack}/drift", { params }),
    driftFindings: (query: Args) => ask("GET /stacks/{stack}/drift/findings", { params, query }),
  };
}

async function deploymentsOf(ask: Ask, query: { stack?: string[] }): Promise<object> {
  const page = await ask("GET /deployments", { query });
  return { ...page, deployments: page.deployments.map((deployment) => deploymentOf(ask, deployment)) };
}

function deploymentOf(ask: Ask, deployment: Reply<"GET /deployments">["deployments"][number]): object {
  const { stack, number, id } = deployment;
  const params = { stack };
  const events = (query: object): Promise<unknown> =>
    ask("GET /stacks/{stack}/events", { params, query: { ...query, deployment: id } });
  return {
    ...deployment,
    counts: deployment.changes,
    changes: (query: Args) =>
      ask("GET /stacks/{stack}/diff", { params, query: { ...query, from: number - 1, to: number } }),
    state: (query: Args) => stateOf(ask, stack, { ...query, at: String(number) }),
    plans: (query: Args) => events({ ...query, type: "plan.recorded" }),
    planned: (query: Args) => events({ ...query, type: "resource.diffed" }),
    events,
  };
}

async function stateOf(
  ask: Ask,
  stack: string,
  query: { at?: string | undefined; address?: string },
): Promise<{ resources: Named[] }> {
  const state = await ask("GET /stacks/{stack}/state", { params: { stack }, query });
  const at = state.at.instant ?? query.at;
  return {
    ...state,
    resources: state.resources.map((resource) =>
      resourceOf(ask, { stack, ...resource }, at, at && (state.at.instant ?? state.at.time)),
    ),
  };
}

async function resourceNamed(
  ask: Ask,
  { stack, address, deposed }: Named,
  at: string | undefined,
): Promise<Named | undefined> {
  const { resources } = await stateOf(ask, stack, { at, address });
  return resources.find((resource) => resource.address === address && resource.deposed === deposed);
}

/** `at` is the point in its own stack, and `instant` the same moment for any other. Both are missing for now. */
function resourceOf<R extends Named & { attributes: unknown }>(
  ask: Ask,
  resource: R,
  at: string | undefined,
  instant: string | undefined,
): R {
  const { stack, address } = resource;
  const params = { stack };
  const reach = (direction: "dependencies" | "dependents") => async (query: Args) => {
    const graph = await ask("GET /stacks/{stack}/graph", { params, query: { ...query, address, at, direction } });
    const nodes = graph.nodes.map((node) => ({
      ...node,
      resource: () => resourceNamed(ask, node, node.stack === stack ? at : instant),
    }));
    return { ...graph, nodes: nodes.filter(({ distance }) => distance > 0) };
  };
  return {
    ...resource,
    attribute: ({ path }: { path: string }) => valueAt(resource.attributes as Value, parsePath(path)),
    dependencies: reach("dependencies"),
    dependents: reach("dependents"),
    blame: async () => (await ask("GET /stacks/{stack}/blame", { params, query: { address, at } })).attributes,
    history: (query: Args) => ask("GET /stacks/{stack}/history", { params, query: { ...query, address } }),
  };
}
