import { cidrContains, isCidr } from "../helpers/cidr.ts";

export const SSH = 22;
export const RDP = 3389;
/** SQL Server, Oracle, MySQL, PostgreSQL, Redshift, Redis, Cassandra, Elasticsearch, Memcached and MongoDB. */
export const DATABASE_PORTS = [1433, 1521, 3306, 5432, 5439, 6379, 9042, 9200, 11211, 27017];

/** Whether a range is the whole internet, or one of the two halves that are written to get around a rule like this. */
export function isInternet(range: string): boolean {
  // The usual spellings need no parsing, which is slow in the sandbox.
  if (range === "0.0.0.0/0" || range === "::/0") return true;
  return (
    /\/[01]$/.test(range) &&
    isCidr(range) &&
    ["0.0.0.0/1", "128.0.0.0/1", "2000::/3"].some((half) => cidrContains(range, half))
  );
}

/** Whether `*`, `22` or `20-30` includes a port. */
export function includesPort(range: string, port: number): boolean {
  const [from, to = from] = String(range).split("-").map(Number);
  return range === "*" || (from! <= port && port <= to!);
}

/** A list, from one value, a list of them, or nothing. */
export function listOf<T = string>(value: T | readonly T[] | null | undefined): readonly T[] {
  return Array.isArray(value) ? value : value === null || value === undefined || value === "" ? [] : [value as T];
}
