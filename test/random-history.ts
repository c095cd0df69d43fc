// Small random histories, and policies that between them use all of the policy API.
import fc from "fast-check";

const TYPES = ["aws_instance", "aws_route_table", "aws_route"];
const small = fc.integer({ min: 0, max: 2 });

const edit = fc.record({
  what: fc.constantFrom("put", "put", "put", "tag", "link", "delete", "move", "replace", "depend", "refresh"),
  type: fc.constantFrom(...TYPES),
  name: small,
  a: small,
  b: small,
});

export const randomHistories = fc.array(fc.array(edit, { maxLength: 6, size: "max" }), { minLength: 6, maxLength: 12 });

/** The resources at each deployment. Tables have few ids, so that look-ups go from misses to hits and back. */
export function historyOf(deployments) {
  const live = new Map();
  let serial = 0;
  const tableId = (n) => `rtb-${n}`;
  const isFree = (id) => [...live.values()].every(({ attributes }) => attributes.id !== id);
  return deployments.map((edits) => {
    // As in a real run, tables are read before anything changes.
    const routes = structuredClone([...live.values()].filter(({ type }) => type === "aws_route"));
    for (const { what, type, name, a, b } of edits) {
      const address = `${type}.r${name}`;
      const resource = live.get(address);
      const attributes = resource?.attributes;
      const id = type === "aws_route_table" ? tableId(a) : `id-${serial++}`;
      if (!resource) {
        const own = {
          aws_instance: { table: tableId(a) },
          aws_route_table: { route: [] },
          aws_route: {
            route_table_id: tableId(a),
            destination_cidr_block: `10.${name}.0.0/16`,
            gateway_id: `igw-${b}`,
          },
        }[type];
        const names = { address, type, mode: "managed", provider: "aws", dependencies: [] };
        if (isFree(id)) live.set(address, { ...names, attributes: { id, tags: { v: b }, ...own } });
      } else if (what === "tag") attributes.tags = b === 0 ? null : { v: a };
      else if (what === "link") attributes[type === "aws_route" ? "route_table_id" : "table"] = tableId(a);
      else if (what === "delete") live.delete(address);
      else if (what === "replace" && isFree(id)) attributes.id = id;
      else if (what === "depend") resource.dependencies = [`${TYPES[a]}.r${b}`];
      else if (what === "move" && !live.has(`${type}.r${a}`)) {
        live.delete(address);
        live.set(`${type}.r${a}`, { ...resource, address: `${type}.r${a}` });
      } else if (type === "aws_route_table") {
        const own = routes.map((route) => route.attributes).filter((route) => route.route_table_id === attributes.id);
        attributes.route = own.map((route) => ({
          cidr_block: route.destination_cidr_block,
          gateway_id: route.gateway_id,
        }));
      }
    }
    return structuredClone([...live.values()]);
  });
}

const policy = (name, types, check, more = {}) => ({ name, types, check, ...more });

export const POLICIES = [
  policy("attribute", ["aws_instance", "aws_route"], ({ resource, fail }) => {
    if (resource.attributes.tags?.v > 0)
      fail(`v is ${resource.attributes.tags.v} of ${Object.keys(resource.attributes).length}`);
  }),
  policy("previous", ["aws_instance", "aws_route_table"], ({ resource, previous, fail }) => {
    if (previous && previous.attributes.tags?.v !== resource.attributes.tags?.v) fail(`it was ${previous.address}`);
  }),
  policy("miss", ["aws_instance"], ({ resource, graph, fail }) => {
    const [table] = graph.where("aws_route_table", "id", resource.attributes.table);
    if (!table || table.attributes.tags?.v === 1) fail(`its table is ${table?.address}`);
  }),
  policy("all", ["aws_route"], ({ resource, graph, fail }) => {
    const peers = graph.where("aws_instance", "tags.v", resource.attributes.tags?.v);
    const [now, before] = [graph.all("aws_instance"), graph.previous.all("aws_instance")];
    if (peers.length > 0 || now.length !== before.length)
      fail(`${peers.map((peer) => peer.address)} of ${now[0]?.address}`);
  }),
  policy("children", ["aws_route_table"], ({ resource, previous, graph, fail }) => {
    for (const { value, listed, resource: route } of graph.children(resource, "route")) {
      fail(`${value.cidr_block} to ${value.gateway_id} by ${route?.address}, ${listed}`);
    }
    if (previous && graph.children(previous, "route").length > 1) fail("it had several");
  }),
  policy("dependencies", ["aws_instance", "aws_route_table", "aws_route"], ({ resource, graph, fail }) => {
    for (const other of graph.dependencies(resource)) fail(`needs ${other.address} ${other.attributes.tags?.v}`);
    for (const other of graph.dependents(resource)) fail(`needed by ${other.address}`);
  }),
  policy(
    "action",
    ["aws_instance", "aws_route_table"],
    ({ resource, action, graph, fail }) => {
      if (action !== "none") fail(`${action} ${resource.attributes.id} ${graph.dependents(resource).length}`);
    },
    { removed: true },
  ),
  policy("time", ["aws_instance"], ({ resource, time, graph, fail }) => {
    const days = (time - graph.lastChanged(resource, "tags")) / 864e5;
    if (days > 1) fail(`${days} days old`);
  }),
];
