import { describe, expect, it } from "vitest";
import { Pool } from "./pool.ts";
import { ProviderError } from "./provider.ts";
import { Throttle } from "./throttle.ts";

const tick = () => new Promise(setImmediate);

function launchers() {
  const seen = { started: [], running: 0, peak: 0 };
  const launcher = (key) => ({
    key,
    async start() {
      seen.started.push(key);
      seen.peak = Math.max(seen.peak, ++seen.running);
      const provider = {
        alive: true,
        async close() {
          await tick();
          if (provider.alive) seen.running--;
          provider.alive = false;
        },
      };
      return provider;
    },
  });
  return { seen, launcher };
}

describe("the pool", () => {
  it("shares a provider among its users, never passes its size, and closes nothing in use", async () => {
    const [pool, { seen, launcher }] = [new Pool(2), launchers()];
    const use = (key) =>
      pool.use(launcher(key), (provider) =>
        tick()
          .then(tick)
          .then(() => provider.alive),
      );
    expect(await Promise.all([..."aaabacdeab"].map(use))).toEqual(Array(10).fill(true));
    expect(seen.started).toEqual([..."abcde"]);
    expect(seen.peak).toBe(2);
    await pool.close();
    expect(seen.running).toBe(0);
  });

  it("starts again after an exit, a retirement or a failed start", async () => {
    const [pool, { seen, launcher }] = [new Pool(1), launchers()];
    await (await pool.use(launcher("a"), async (provider) => provider)).close();
    await pool.use(launcher("a"), async (_, retire) => retire());
    await expect(pool.use({ key: "a", start: () => Promise.reject(new Error("no")) }, tick)).rejects.toThrow("no");
    await pool.use(launcher("a"), tick);
    expect(seen).toMatchObject({ started: ["a", "a", "a"], peak: 1 });
    await pool.close();
  });
});

describe("the throttle", () => {
  it("bounds the calls under way", async () => {
    const throttle = new Throttle(3);
    let [running, peak] = [0, 0];
    const call = async () => {
      peak = Math.max(peak, ++running);
      await tick();
      running--;
    };
    await Promise.all(Array.from({ length: 20 }, () => throttle.once(call)));
    expect(peak).toBe(3);
  });

  it.each([
    ["ThrottlingException: Rate exceeded", 5],
    ["StatusCode: 429", 5],
    ["AccessDenied", 1],
  ])("tries a read that fails with %s %i times", async (message, attempts) => {
    let calls = 0;
    const call = async () => {
      calls++;
      throw new ProviderError(message);
    };
    await expect(new Throttle(1, 1).retrying(call)).rejects.toThrow(message);
    expect(calls).toBe(attempts);
  });
});
