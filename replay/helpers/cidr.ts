// Ranges as big integers. Every policy bundle holds this file, so it stays far smaller than an address library.

interface Range {
  /** 32 or 128. */
  bits: number;
  prefix: number;
  first: bigint;
}

/** Terraform's `cidrsubnet`: the `number`th range that is `newBits` longer than `prefix`. */
export function cidrSubnet(prefix: string, newBits: number, number: number | bigint): string {
  const range = parse(prefix);
  const length = range.prefix + newBits;
  if (!Number.isInteger(newBits) || newBits < 0 || length > range.bits) {
    throw new RangeError(`cannot extend a prefix of ${range.prefix} bits by ${newBits}`);
  }
  if (BigInt(number) < 0n || BigInt(number) >> BigInt(newBits) > 0n) {
    throw new RangeError(`${newBits} new bits have no room for a subnet numbered ${number}`);
  }
  const first = range.first + (BigInt(number) << BigInt(range.bits - length));
  return `${range.bits === 32 ? groupsOf(first, 4, 8).join(".") : formatIpv6(first)}/${length}`;
}

/** Whether all of `inner`, a range or an address, lies in `outer`. IPv4 and IPv6 never contain each other. */
export function cidrContains(outer: string, inner: string): boolean {
  return contains(parse(outer), parse(inner));
}

export function cidrOverlaps(a: string, b: string): boolean {
  return contains(parse(a), parse(b)) || contains(parse(b), parse(a));
}

/** Whether the other helpers accept it: an IPv4 or IPv6 address, with or without a prefix length. */
export function isCidr(text: string): boolean {
  return read(text) !== undefined;
}

function contains(outer: Range, inner: Range): boolean {
  const hostBits = BigInt(outer.bits - outer.prefix);
  return (
    outer.bits === inner.bits && outer.prefix <= inner.prefix && outer.first >> hostBits === inner.first >> hostBits
  );
}

function parse(text: string): Range {
  const range = read(text);
  if (!range) throw new RangeError(`${text} is not an IP address or a CIDR range`);
  return range;
}

function read(text: string): Range | undefined {
  const [, address = "", length] = /^([\da-f.:]+)(?:\/(\d{1,3}))?$/i.exec(text) ?? [];
  const bits = address.includes(":") ? 128 : 32;
  const value = bits === 32 ? readIpv4(address) : readIpv6(address);
  const prefix = Number(length ?? bits);
  if (value === undefined || prefix > bits) return undefined;
  const hostBits = BigInt(bits - prefix);
  return { bits, prefix, first: (value >> hostBits) << hostBits };
}

/** Leading zeros are decimal, as they are for Terraform. */
function readIpv4(address: string): bigint | undefined {
  const octets = address.split(".");
  const valid = octets.length === 4 && octets.every((octet) => /^\d+$/.test(octet) && Number(octet) < 256);
  return valid ? octets.reduce((sum, octet) => (sum << 8n) + BigInt(octet), 0n) : undefined;
}

function readIpv6(address: string): bigint | undefined {
  const hex = address.replace(/\d+\.[\d.]+$/, (tail) => {
    const value = readIpv4(tail);
    return value === undefined
      ? tail
      : groupsOf(value, 2, 16)
          .map((group) => group.toString(16))
          .join(":");
  });
  const [head = [], tail, ...extra] = hex.split("::").map((half) => (half === "" ? [] : half.split(":")));
  const missing = 8 - head.length - (tail?.length ?? 0);
  if (extra.length > 0 || (tail ? missing < 1 : missing !== 0)) return undefined;
  const groups = [...head, ...Array<string>(missing).fill("0"), ...(tail ?? [])];
  if (!groups.every((group) => /^[\da-f]{1,4}$/i.test(group))) return undefined;
  return groups.reduce((sum, group) => (sum << 16n) + BigInt(`0x${group}`), 0n);
}

/** The first longest run of two or more zero groups becomes `::`. */
function formatIpv6(value: bigint): string {
  const text = groupsOf(value, 8, 16)
    .map((group) => group.toString(16))
    .join(":");
  const longest = (text.match(/\b0(?::0)+\b/g) ?? []).reduce((a, b) => (b.length > a.length ? b : a), "");
  return longest ? text.replace(new RegExp(`(?:^|:)${longest}(?::|$)`), "::") : text;
}

function groupsOf(value: bigint, count: number, bits: number): number[] {
  return Array.from({ length: count }, (_, i) =>
    Number((value >> BigInt((count - 1 - i) * bits)) % (1n << BigInt(bits))),
  );
}
