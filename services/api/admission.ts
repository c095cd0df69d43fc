import { Problem } from "../../model/problem.ts";
import type { Caller } from "../access/caller.ts";

const MAX_UNDER_WAY = 200;

/** Bounds the requests that one caller has under way. The state backend is exempt: a refused write is a lost record. */
export class Admission {
  readonly #underWay = new Map<string, number>();

  async admit<T>({ name }: Caller, serve: () => Promise<T>): Promise<T> {
    const count = this.#underWay.get(name) ?? 0;
    if (count >= MAX_UNDER_WAY) {
      throw new Problem("too-many", `"${name}" already has ${MAX_UNDER_WAY} requests under way; try again`);
    }
    this.#underWay.set(name, count + 1);
    try {
      return await serve();
    } finally {
      this.#underWay.set(name, this.#underWay.get(name)! - 1);
    }
  }
}
