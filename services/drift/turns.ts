/** Lets a bounded number of tasks run at once, and only one for each key. Those that wait keep their order. */
export class Turns {
  readonly #running = new Set<string>();
  readonly #waiting: { key: string; start(): void }[] = [];

  constructor(private readonly limit: number) {}

  async take<T>(key: string, task: () => Promise<T>): Promise<T> {
    await new Promise<void>((start) => {
      this.#waiting.push({ key, start });
      this.#startNext();
    });
    try {
      return await task();
    } finally {
      this.#running.delete(key);
      this.#startNext();
    }
  }

  #startNext(): void {
    const index = this.#running.size < this.limit ? this.#waiting.findIndex(({ key }) => !this.#running.has(key)) : -1;
    if (index < 0) return;
    const [{ key, start }] = this.#waiting.splice(index, 1) as [{ key: string; start(): void }];
    this.#running.add(key);
    start();
  }
}
