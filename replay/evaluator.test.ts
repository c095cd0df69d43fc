// Incremental replay against a plain reference, which shares none of its code: each check, on whole resources, at
// each deployment.
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { pairChanges } from "../model/changes.ts";
import { trueChildren } from "../model/ownership/children.ts";
import { lookupIn } from "../model/ownership/lookup.ts";
import { historyOf, POLICIES, randomHistories } from "../test/random-history.ts";
import { testPolicy } from "./testing.ts";

const byAddress = (a, b) => (a.address < b.address ? -1 : 1);
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** What is known at each deployment, from folding over the states in the plainest way. */
function plainFrames(states) {
  let [last, graves] = [[], []];
  return states.map((state, index) => {
    const resources = structuredClone(state).sort(byAddress);
    const changes = pairChanges(last, resources);
    for (const resource of resources) {
      const change = changes.find(({ after }) => after === resource);
      const previous = change ? change.before : last.find(({ address }) => address === resource.address);
      const rewritten = !same(previous?.attributes, resource.attributes);
      const since = (name) =>
        previous && same(previous.attributes[name], resource.attributes[name]) ? previous.since[name] : index;
      const action = change?.action === "update" && !rewritten ? "none" : (change?.action ?? "none");
      Object.assign(resource, {
        previous,
        action,
        written: rewritten ? index : previous.written,
        since: { tags: since("tags") },
      });
    }
    const ended = changes.filter(({ before, after }) => before && !same(before.attributes, after?.attributes));
    graves = [...graves, ...ended.map(({ before }) => ({ ...before, ended: index }))];
    last = resources;
    return { resources, graves, removed: changes.flatMap(({ before, after }) => (after ? [] : before)) };
  });
}

function plainGraph(frames, index) {
  const { resources = [], graves = [] } = frames[index] ?? {};
  const here =
    (query) =>
    (resource, ...rest) =>
      !frames[index]?.resources.includes(resource)
        ? plainGraph(frames, index - 1)[query](resource, ...rest)
        : own[query](resource, ...rest);
  const own = {
    dependencies: (resource) =>
      resources.filter((other) => other !== resource && resource.dependencies.includes(other.address)),
    dependents: (resource) =>
      resources.filter((other) => other !== resource && other.dependencies.includes(resource.address)),
    children(parent, attribute) {
      const removed = lookupIn(graves.filter(({ ended }) => ended >= parent.written));
      return trueChildren(parent, attribute, lookupIn(resources), removed).map(({ item, ...rest }) => ({
        value: item,
        ...rest,
      }));
    },
  };
  return {
    all: (type) => resources.filter((resource) => resource.type === type),
    where: (type, path, value) => (value == null ? [] : [...lookupIn(resources)(type, path, value)]),
    ...Object.fromEntries(Object.keys(own).map((query) => [query, here(query)])),
    lastChanged: (resource, name) => timeOf(resource.since[name]),
    get previous() {
      return plainGraph(frames, index - 1);
    },
  };
}

const timeOf = (index) => Date.UTC(2026, 0, 1 + index);

function plainFailures(policy, frames, index) {
  const subjects = [
    ...frames[index].resources.map((resource) => ({ resource, previous: resource.previous, action: resource.action })),
    ...(policy.removed
      ? frames[index].removed.map((resource) => ({ resource, previous: resource, action: "delete" }))
      : []),
  ];
  return subjects.flatMap((subject) => {
    if (!policy.types.includes(subject.resource.type)) return [];
    const messages = new Set();
    policy.check({
      ...subject,
      time: timeOf(index),
      graph: plainGraph(frames, index),
      fail: (text) => messages.add(text),
    });
    return messages.size > 0 ? `${subject.resource.address}: ${[...messages].join("; ")}` : [];
  });
}

describe("incremental replay", () => {
  it.each(POLICIES.map((policy) => [policy.name, policy]))("equals a plain evaluation for %s", (_, policy) => {
    let failures = 0;
    const property = fc.property(randomHistories, (edits) => {
      const states = historyOf(edits);
      const frames = plainFrames(states);
      // The helper itself compares the messages of every deployment with those of a fresh evaluator.
      const { failing, findings } = testPolicy(policy, states);
      for (const index of states.keys()) {
        const expected = plainFailures(policy, frames, index).sort();
        expect(failing(index + 1)).toEqual(expected.map((line) => line.split(": ")[0]).sort());
        for (const { address, message, latest, from, to } of findings) {
          if (from === index + 1) expect(expected).toContain(`${address}: ${message}`);
          if (to === index + 1) expect(expected).toContain(`${address}: ${latest?.message ?? message}`);
        }
        failures += expected.length;
      }
    });
    fc.assert(property, { seed: 20260303, numRuns: 40 });
    expect(failures).toBeGreaterThan(10);
  });

  it("runs a check again only when what it read has changed", () => {
    const runs = [];
    const policy = {
      name: "counts",
      types: ["aws_instance"],
      check({ resource: { attributes }, graph }) {
        runs.push(`${attributes.id} ${graph.where("aws_subnet", "id", attributes.subnet_id).length}`);
      },
    };
    const instance = { id: "i", subnet_id: "s" };
    const deployments = [
      { "aws_instance.a": instance },
      { "aws_instance.a": { ...instance, tags: { a: 1 } }, "aws_subnet.other": { id: "t" } },
      { "aws_instance.a": instance, "aws_subnet.own": { id: "s" } },
      { "aws_instance.a": instance, "aws_subnet.own": { id: "s", tags: { a: 1 } } },
    ];
    testPolicy(policy, deployments);
    const afresh = deployments.length;
    expect(runs.slice(0, -afresh)).toEqual(["i 0", "i 1"]);
  });

  it("keeps a tombstone while it drops hundreds of older ones", () => {
    const route = (n) => ({
      id: `r${n}`,
      route_table_id: "t",
      destination_cidr_block: `10.0.${n}.0/24`,
      gateway_id: "g",
    });
    const routes = (from) =>
      Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`aws_route.r[${n}]`, route(from + n)]));
    const table = (n) => ({
      "aws_route_table.t": { id: "t", route: [{ cidr_block: `10.0.${n}.0/24`, gateway_id: "g" }] },
    });
    const policy = {
      name: "has-routes",
      types: ["aws_route_table"],
      check: ({ resource, graph, fail }) => graph.children(resource, "route").length > 0 && fail("has"),
    };
    const history = [{ ...table(0), ...routes(0) }, { ...table(0), ...routes(300) }, table(300)];
    expect(testPolicy(policy, history).findings).toMatchObject([{ from: 1, to: 2 }]);
  });
});
