import type { Child, Graph, Resource } from "../policy.ts";
import { CURRENT, type Handle, PREVIOUS, type Query, scalarKey, VIEWS } from "../protocol.ts";
import { type Cells, fetchCell, read } from "./cells.ts";
import { LiveResource, resourceOf } from "./resources.ts";
import { secrets, tokenKeys } from "./values.ts";

function graphOf(view: number): Omit<Graph, "previous"> {
  const cells: Cells = new Map();
  // By type and then by path, since joining them into one key for each call would cost more than the rest of it.
  const indexes = new Map<string, Map<string, Cells>>();
  // A resource from an earlier view stays in it, whichever graph is asked.
  const about = <T>(resource: Resource, kind: Query[0], attribute?: string): T => {
    const handle = LiveResource.handleOf(resource);
    return LiveResource.ask(resourceOf(handle % VIEWS === CURRENT ? handle + view : handle), kind, attribute);
  };
  return {
    all: (type) => resourcesOf(read(cells.get(type) ?? fetchCell(cells, type, ["all", view, type]))),
    where(type, path, given) {
      const value = secrets.token && given === secrets.standIn ? secrets.token : given;
      if (value === undefined || value === null) {
        if (typeof path === "string") return [];
        throw new TypeError("graph.where takes a type, a path and a value; to use a function, filter graph.all");
      }
      const wanted = typeof value === "object" ? tokenKeys.get(value) : scalarKey(value);
      if (wanted === undefined) throw new TypeError("graph.where looks for text, a number, a boolean or a secret");
      const index = indexes.get(type)?.get(path) ?? within(within(indexes, type), path);
      const cell = index.get(wanted) ?? fetchCell(index, wanted, ["where", view, type, path, wanted]);
      return resourcesOf(read(cell));
    },
    dependencies: (resource) => resourcesOf(about(resource, "dependencies")),
    dependents: (resource) => resourcesOf(about(resource, "dependents")),
    children: (resource, attribute) => about<Entry[]>(resource, "children", String(attribute)).map(childOf),
    lastChanged: (resource, attribute) => about(resource, "lastChanged", String(attribute)),
  };
}

function within<V>(maps: Map<string, Map<string, V>>, key: string): Map<string, V> {
  return maps.get(key) ?? maps.set(key, new Map()).get(key)!;
}

/** QuickJS's own `map` takes twice as long. */
function resourcesOf(handles: Handle[]): Resource[] {
  const resources: Resource[] = [];
  for (let i = 0; i < handles.length; i++) resources[i] = resourceOf(handles[i]!);
  return resources;
}

type Entry = [item: unknown, listed: boolean, declaredBy?: Handle];

function childOf(entry: Entry): Child {
  const handle = entry[2];
  return {
    // An unknown item must not hide the others.
    get value() {
      return entry[0];
    },
    listed: entry[1],
    resource: handle === undefined ? undefined : resourceOf(handle),
  };
}

export const graph: Graph = Object.freeze({ ...graphOf(CURRENT), previous: Object.freeze(graphOf(PREVIOUS)) });
