/** Runs `work` for those who ask, one call at a time. All who ask during a call share the next one. */
export function batched<Item>(work: (items: Item[]) => Promise<void>): (item: Item) => Promise<void> {
  let running: Promise<unknown> = Promise.resolve();
  let next: { items: Item[]; done: Promise<void> } | undefined;
  return (item) => {
    if (!next) {
      const items: Item[] = [];
      const done = running.then(() => {
        next = undefined;
        return work(items);
      });
      next = { items, done };
      running = done.catch(() => {});
    }
    next.items.push(item);
    return next.done;
  };
}
