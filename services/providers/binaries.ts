import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { Problem } from "../../model/problem.ts";

export interface Binary {
  path: string;
  /** In full: `registry.terraform.io/hashicorp/aws`. */
  source: string;
  name: string;
  version: string;
  /** Changes when the file does. Hashing its content would take longer than a whole check. */
  identity: string;
}

/** They serve the same providers, and a state names whichever its tool uses. */
const REGISTRIES = ["registry.terraform.io", "registry.opentofu.org"];
const PLATFORM = `${process.platform}_${process.arch === "x64" ? "amd64" : process.arch}`;
const SOURCE = /^(?:(?:([a-z\d][a-z\d.:-]*)\/)?([\w-]+)\/)?([\w-]+)$/;

/** `aws` and `hashicorp/aws` are short for `registry.terraform.io/hashicorp/aws`. */
export function fullSource(source: string): string {
  const [, host = REGISTRIES[0], namespace = "hashicorp", name] = SOURCE.exec(source.toLowerCase()) ?? [];
  if (!name) throw new Problem("invalid", `${source} is not a provider's source; write one like hashicorp/aws`);
  return `${host}/${namespace === "-" ? "hashicorp" : namespace}/${name}`;
}

/** Every full name under which the same provider can appear. */
export function spellingsOf(source: string): string[] {
  const [host, ...rest] = fullSource(source).split("/");
  const hosts = REGISTRIES.includes(host!) ? new Set([host, ...REGISTRIES]) : [host];
  return [...hosts].map((each) => [each, ...rest].join("/"));
}

export function nameOf(source: string): string {
  return source.slice(source.lastIndexOf("/") + 1);
}

/** The newest version in any of the folders, unless one is asked for. */
export function findBinary(folders: string[], source: string, wanted?: string): Binary {
  const spellings = spellingsOf(source);
  const name = nameOf(spellings[0]!);
  const homes = folders.flatMap((folder) => spellings.map((spelling) => join(folder, spelling)));
  const found = homes.flatMap((home) =>
    list(home).flatMap((version) => {
      const folder = join(home, version, PLATFORM);
      const file = list(folder).find((each) => each.startsWith(`terraform-provider-${name}`));
      return file === undefined ? [] : [{ version, path: join(folder, file) }];
    }),
  );
  const [chosen] = found.filter(({ version }) => version === (wanted ?? version)).sort(newestFirst);
  if (!chosen) {
    const isPacked = homes.some((home) => list(home).some((file) => file.endsWith(".zip")));
    const others = found.length > 0 ? `, only ${found.map(({ version }) => version).join(", ")}` : "";
    const hint = isPacked
      ? "; unpack its zip file, or use a plugin cache"
      : folders.length > 0
        ? ""
        : ", which is not set";
    const subject = [spellings[0], wanted ?? []].flat().join(" ");
    throw new Problem("not-found", `there is no provider ${subject} for ${PLATFORM} in pluginDirs${others}${hint}`);
  }
  const path = realpathSync(chosen.path);
  const { size, mtimeMs, ino } = statSync(path);
  return { path, source: spellings[0]!, name, version: chosen.version, identity: [path, size, mtimeMs, ino].join() };
}

function list(folder: string): string[] {
  return existsSync(`${folder}/`) ? readdirSync(folder).sort() : [];
}

/** A pre-release is only chosen when there is no release. */
function newestFirst(a: { version: string }, b: { version: string }): number {
  const parts = ({ version }: typeof a): number[] => [
    Number(!version.includes("-")),
    ...(version.match(/\d+/g) ?? []).map(Number),
  ];
  const [x, y] = [parts(a), parts(b)];
  return x.map((part, index) => (y[index] ?? 0) - part).find((difference) => difference !== 0) ?? 0;
}
