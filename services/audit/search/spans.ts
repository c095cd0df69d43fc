/** The positions from `start` up to but not including `end`, which is infinite while the span lasts. */
export type Span = [start: number, end: number];

/** The same positions, as sorted spans that do not touch. */
export function unite(spans: Span[]): Span[] {
  const united: Span[] = [];
  for (const [start, end] of spans.toSorted((a, b) => a[0] - b[0])) {
    const last = united.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else united.push([start, end]);
  }
  return united;
}

/** Both lists must be united. */
export function intersect(a: Span[], b: Span[]): Span[] {
  const common: Span[] = [];
  for (let [i, j] = [0, 0]; i < a.length && j < b.length; a[i]![1] < b[j]![1] ? i++ : j++) {
    const span: Span = [Math.max(a[i]![0], b[j]![0]), Math.min(a[i]![1], b[j]![1])];
    if (span[0] < span[1]) common.push(span);
  }
  return common;
}

/** Every position but these, which are sorted. */
export function allExcept(positions: number[]): Span[] {
  const starts = [1, ...positions.map((position) => position + 1)];
  return starts.map((start, at): Span => [start, positions[at] ?? Infinity]).filter(([start, end]) => start < end);
}
