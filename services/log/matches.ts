// A document's reader finds whole resources that are unchanged. This finds what is unchanged inside the rest, where that
// is large: a long manifest with one new line, or many outputs with one new value.

/** A run of bytes that a document shares with its base. */
export interface Match {
  offset: number;
  baseOffset: number;
  length: number;
}

/** A smaller gap is left whole, since compressing it against its earlier version costs little. */
const LARGE_GAP = 8 * 1024;
const ANCHOR = 64;
const ANCHOR_PLACES = [0.5, 0.25, 0.75];
/** In lengths of the gap. Between reordered resources, what counts as a gap's earlier version can be most of the base. */
const ANCHOR_REACH = 8;

/** `matches` and the result are in the order of `bytes`. */
export function refineMatches(bytes: Buffer, base: Buffer, matches: Match[]): Match[] {
  const found: Match[] = [];
  const take = (gap: Buffer, earlier: Buffer, length: number): void => {
    if (length === 0) return;
    const [offset, baseOffset] = [gap.byteOffset - bytes.byteOffset, earlier.byteOffset - base.byteOffset];
    const last = found.at(-1);
    if (last && last.offset + last.length === offset && last.baseOffset + last.length === baseOffset)
      found[found.length - 1] = { ...last, length: last.length + length };
    else found.push({ offset, baseOffset, length });
  };

  const compare = (whole: Buffer, wholeEarlier: Buffer): void => {
    const prefix = commonLength(whole, wholeEarlier, (side, from, to) => side.subarray(from, to));
    take(whole, wholeEarlier, prefix);
    const [rest, restEarlier] = [whole.subarray(prefix), wholeEarlier.subarray(prefix)];
    const suffix = commonLength(rest, restEarlier, (side, from, to) =>
      side.subarray(side.length - to, side.length - from),
    );
    const [gap, earlier] = [
      rest.subarray(0, rest.length - suffix),
      restEarlier.subarray(0, restEarlier.length - suffix),
    ];
    const [at, earlierAt] = (gap.length >= LARGE_GAP && findAnchor(gap, earlier)) || [];
    if (at !== undefined) {
      compare(gap.subarray(0, at), earlier.subarray(0, earlierAt));
      compare(gap.subarray(at), earlier.subarray(earlierAt));
    }
    take(rest.subarray(gap.length), restEarlier.subarray(earlier.length), suffix);
  };

  let [at, baseAt] = [0, 0];
  for (const match of [...matches, { offset: bytes.length, baseOffset: base.length, length: 0 }]) {
    if (match.offset - at >= LARGE_GAP)
      compare(bytes.subarray(at, match.offset), base.subarray(baseAt, match.baseOffset));
    if (match.length > 0) found.push(match);
    [at, baseAt] = [match.offset + match.length, match.baseOffset + match.length];
  }
  return found;
}

/** How many bytes two sides have in common, from the end that `part` counts from. */
function commonLength(a: Buffer, b: Buffer, part: (side: Buffer, from: number, to: number) => Buffer): number {
  let [low, high] = [0, Math.min(a.length, b.length)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (part(a, low, middle).equals(part(b, low, middle))) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** A place on each side at which both go on alike. Text repeats itself, so the nearest such place is taken. */
function findAnchor(gap: Buffer, earlier: Buffer): [number, number] | undefined {
  for (const share of ANCHOR_PLACES) {
    const [at, expected] = [Math.floor(gap.length * share), Math.floor(earlier.length * share)];
    const anchor = gap.subarray(at, at + ANCHOR);
    const from = Math.max(0, expected - gap.length * ANCHOR_REACH);
    const near = earlier.subarray(from, expected + gap.length * ANCHOR_REACH);
    const [nearest] = [near.indexOf(anchor, expected - from), near.lastIndexOf(anchor, expected - from)]
      .flatMap((place) => (place < 0 ? [] : from + place))
      .sort((a, b) => Math.abs(a - expected) - Math.abs(b - expected));
    if (nearest !== undefined) return [at, nearest];
  }
  return undefined;
}
