const VERSION = /^[vV]?(\d+(?:\.\d+)*)(?:-([\w.-]+))?(?:\+[\w.-]+)?$/;

/** Whether `compareVersions` accepts it: `1.10`, `v2.0.1`, `1.0.0-rc.1+build5`. */
export function isVersion(text: string | number): boolean {
  return VERSION.test(String(text).trim());
}

/**
 * -1, 0 or 1, as `a` is older than, the same as, or newer than `b`. The order is that of Semantic Versioning, for any
 * number of parts: 1.9 is before 1.10, 1.2 is 1.2.0, and 2.0-rc.1 is before 2.0.
 */
export function compareVersions(a: string | number, b: string | number): number {
  const x = parse(a);
  if (a === b) return 0;
  const y = parse(b);
  const byRelease = compareParts(x.release, y.release, "0");
  if (byRelease !== 0) return byRelease;
  if (x.preRelease && y.preRelease) return compareParts(x.preRelease, y.preRelease, "");
  return Number(!x.preRelease) - Number(!y.preRelease);
}

function parse(text: string | number): { release: string[]; preRelease: string[] | undefined } {
  const match = VERSION.exec(String(text).trim());
  if (!match) throw new RangeError(`${text} is not a version, such as 1.10.2`);
  return { release: match[1]!.split("."), preRelease: match[2]?.split(".") };
}

function compareParts(a: string[], b: string[], missing: string): number {
  for (let i = 0; i < Math.max(a.length, b.length); i++) {
    if (a[i] === b[i]) continue;
    const [x, y] = [a[i] ?? missing, b[i] ?? missing];
    const own = rank(x);
    const order = own - rank(y) || (own === 1 ? compare(BigInt(x), BigInt(y)) : compare(x, y));
    if (order !== 0) return Math.sign(order);
  }
  return 0;
}

/** Nothing comes before a number, and a number before a word. */
function rank(part: string): number {
  return part === "" ? 0 : /^\d+$/.test(part) ? 1 : 2;
}

function compare<T>(a: T, b: T): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
