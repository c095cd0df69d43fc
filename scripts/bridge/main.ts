// Writes model/bridge/names.json. For each of aws, azure and gcp, FOLDER holds NAME/ (the unpacked npm package
// @pulumi/NAME) and NAME.json (`providers schema -json` for the Terraform provider that it wraps).
//
//   npx tsx scripts/bridge/main.ts FOLDER
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Names, snakeCase, typeName } from "../../model/bridge/spelling.ts";
import { pulumiShapes, type Shape, terraformShapes } from "./shapes.ts";

const MIN_SCORE = 1.3;

/** Pairs whose names are too unlike, or too like another's. */
const KNOWN: [token: string, type: string][] = [
  ["alb:LoadBalancer", "aws_alb"],
  ["directconnect:LinkAggregationGroup", "aws_dx_lag"],
  ["elb:LoadBalancer", "aws_elb"],
  ["lb:LoadBalancer", "aws_lb"],
  ["s3:BucketV2", "aws_s3_bucket"],
  ["appservice:SourceCodeToken", "azurerm_app_service_source_control_token"],
  ["appservice:SourceControlToken", "azurerm_source_control_token"],
  ["authorization:Assignment", "azurerm_role_assignment"],
  ["authorization:RoleDefinition", "azurerm_role_definition"],
  ["authorization:UserAssignedIdentity", "azurerm_user_assigned_identity"],
  ["compute:RestorePointCollection", "azurerm_virtual_machine_restore_point_collection"],
  ["eventhub:Namespace", "azurerm_servicebus_namespace"],
  ["lb:LoadBalancer", "azurerm_lb"],
];

/** Properties that were renamed outright. */
const RENAMED: Record<string, string> = {
  pulumiLabels: "terraform_labels",
  privateLinkAccessRules: "private_link_access",
};

/** The same for a name in either spelling, singular or plural. */
function stem(name: string): string {
  const letters = name.toLowerCase().replaceAll("_", "");
  return letters
    .replace(/(?<=ind|matr|vert)(?:ices|ex|ix)$/, "ex")
    .replace(/ves$/, "f")
    .replace(/(?:um|on|[aeisuy])+$/, "");
}

/** Gives each property the attribute of the same name, then of the same stem, then the only one with a word more. */
function pairProperties(pulumi: Shape, terraform: Shape): Map<string, string> {
  const [paired, free] = [new Map<string, string>(), new Set(terraform.keys())];
  const tests: ((property: string, name: string) => boolean)[] = [
    (property, name) =>
      name.replaceAll("_", "") === property.toLowerCase() &&
      (pulumi.get(property)!.form !== "list" || terraform.get(name)!.form === "list"),
    (property, name) => RENAMED[property] === name || `${name.replaceAll("_", "")}s` === property.toLowerCase(),
    (property, name) => name !== "id" && stem(name) === stem(property),
    (property, name) =>
      new RegExp(`^${snakeCase(property)}_(?:id|arn|name|label)$`).test(name) ||
      (property === "name" && name.endsWith("_name")),
  ];
  for (const test of tests) {
    for (const property of pulumi.keys()) {
      const [name, rival] = paired.has(property) ? [] : [...free].filter((each) => test(property, each));
      if (name === undefined || rival !== undefined) continue;
      paired.set(property, name);
      free.delete(name);
    }
  }
  return paired;
}

function overlap(a: Set<string>, b: Set<string>): number {
  let shared = 0;
  for (const item of a) if (b.has(item)) shared++;
  return (2 * shared) / (a.size + b.size);
}

/** Pairs each token with the type that is most like it in name and properties, best pairs first. */
function pairTypes(pulumi: Map<string, Shape>, terraform: Map<string, Shape>): Map<string, string> {
  const describe = ([name, shape]: [string, Shape]) => {
    const letters = name
      .replace(/^(?:aws|azurerm|google)_/, "")
      .toLowerCase()
      .replace(/[_:]/g, "");
    const properties = [...shape.keys()].filter((key) => !["id", "timeouts"].includes(key)).map(stem);
    return {
      name,
      letters,
      pairs: new Set(letters.match(/(?=(..))./g)?.map((_, i) => letters.slice(i, i + 2))),
      properties: new Set(properties),
    };
  };
  const types = [...terraform].map(describe);
  const candidates = [...pulumi].map(describe).flatMap((token) => {
    const ending = token.name.split(":")[1]!.toLowerCase();
    return types.flatMap((type) => {
      const alike = overlap(token.properties, type.properties);
      if (alike < 0.6) return [];
      const score = alike + overlap(token.pairs, type.pairs) + (type.letters.endsWith(ending) ? 0.3 : 0);
      return score < MIN_SCORE ? [] : [{ token: token.name, type: type.name, score }];
    });
  });
  const paired = new Map(KNOWN.filter(([, type]) => terraform.has(type)));
  const taken = new Set<string>();
  for (const { token, type } of candidates.sort((a, b) => b.score - a.score)) {
    if (paired.has(token) || taken.has(type)) continue;
    paired.set(token, type);
    taken.add(type);
  }
  return paired;
}

/** Each property's entry, by its name and then by the block that it is in. */
type Entries = Map<string, Map<string, string>>;

function collect(entries: Entries, path: string, pulumi: Shape, terraform: Shape): void {
  for (const [property, name] of pairProperties(pulumi, terraform)) {
    const { form, inner } = pulumi.get(property)!;
    const twin = terraform.get(name)!;
    const suffix = form === "map" ? "=map" : form === "object" && twin.form !== "list" ? "=object" : "";
    entries.set(
      property,
      (entries.get(property) ?? new Map()).set(path, (name === snakeCase(property) ? "" : name) + suffix),
    );
    if (inner && twin.inner) collect(entries, `${path}.${name}`, inner, twin.inner);
  }
}

function commonest(values: Iterable<string>): string {
  const counts = new Map<string, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || a[0].length - b[0].length)[0]![0];
}

function sorted(table: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(table).sort(([a], [b]) => (a < b ? -1 : 1)));
}

function namesOf(pulumi: Map<string, Shape>, terraform: Map<string, Shape>): Names {
  const { modules, types, fields }: Names = { modules: {}, types: {}, fields: {} };
  const entries: Entries = new Map();
  const byModule = new Map<string, [name: string, type: string][]>();
  for (const [token, type] of pairTypes(pulumi, terraform)) {
    const [module, name] = token.split(":") as [string, string];
    byModule.set(module, [...(byModule.get(module) ?? []), [name, type.replace(/^[a-z]+_/, "")]]);
    collect(entries, type, pulumi.get(token)!, terraform.get(type)!);
  }
  for (const [module, members] of byModule) {
    const prefixes = members.flatMap(([name, type]) =>
      type.endsWith(typeName("", name)) ? [type.slice(0, -typeName("", name).length)] : [],
    );
    const prefix = prefixes.length > 0 ? commonest(prefixes) : `${module}_`;
    if (prefix !== `${module}_`) modules[module] = prefix;
    for (const [name, type] of members) if (typeName(prefix, name) !== type) types[`${module}:${name}`] = type;
  }
  for (const [key, places] of entries) {
    const usual = commonest(places.values());
    if (usual !== "") fields[key] = usual;
    for (const [path, entry] of places) if (entry !== usual) fields[`${path}.${key}`] = entry;
  }
  return { modules: sorted(modules), types: sorted(types), fields: sorted(fields) };
}

const folder = process.argv[2]!;
const tables = ["aws", "azure", "gcp"].map((name) => [
  name,
  namesOf(pulumiShapes(join(folder, name)), terraformShapes(join(folder, `${name}.json`))),
]);
writeFileSync(
  new URL("../../model/bridge/names.json", import.meta.url),
  `${JSON.stringify(Object.fromEntries(tables), null, 2)}\n`,
);
