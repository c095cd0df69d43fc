// What every transport of the log must do.
import { randomBytes } from "node:crypto";
import { describe, expect, test } from "vitest";
import { Draft } from "../services/log/draft.ts";
import { verify } from "../services/log/verify.ts";
import { dumpProjections } from "./harness.ts";
import { stateOf } from "./states.ts";

/** `openPair` gives two apps on one log. */
export function describeLogContract(name, openPair) {
  describe(`the ${name} log`, () => {
    const note = (draft, version) => draft.add({ type: "state.read", data: { version } });
    const eventsOf = async ({ core }, stream) => {
      await core.log.transport.catchUp(stream);
      return [...core.history.store.events(core.history.stack(stream))];
    };
    let pair;
    const open = async () => (pair ??= await openPair());

    test("an acknowledged commit is seen whole, and in order, from the other side", async () => {
      const [a, b] = await open();
      expect(await a.core.log.write("order", "kim", (draft) => [note(draft, 7), note(draft, 8)])).toEqual([1, 2]);
      expect(await eventsOf(b, "order")).toMatchObject([
        { version: 1, actor: "kim", data: { version: 7 } },
        { version: 2, actor: "kim", data: { version: 8 } },
      ]);
    });

    test("racing writers each decide on the true head, from a stream's first commit on", async () => {
      const sides = await open();
      await Promise.all(
        Array.from({ length: 30 }, (_, i) =>
          sides[i % 2].core.log.write("race", "kim", (draft) => note(draft, draft.stream.version)),
        ),
      );
      for (const side of sides)
        expect((await eventsOf(side, "race")).map(({ data }) => data.version)).toEqual([...Array(30).keys()]);
    });

    test("a commit counts once however often it is sent, and not at all on a stale parent", async () => {
      const [{ core }, b] = await open();
      await core.log.write("once", "kim", (draft) => note(draft, 1));
      const [first, rival] = [2, 3].map((version) => {
        const draft = new Draft(core.history.stack("once"), "kim", 0);
        note(draft, version);
        return draft.seal(core.history.store.masterKey);
      });
      expect(await core.log.transport.append(first)).toBe(true);
      await core.log.transport.append(first);
      expect(await b.core.log.transport.append(rival)).toBe(false);
      expect((await eventsOf(b, "once")).map(({ data }) => data.version)).toEqual([1, 2]);
    });

    test("a refusal rests on the true head, and a decision that throws appends nothing", async () => {
      const [a, b] = await open();
      for (let version = 1; version <= 5; version++) {
        await a.core.log.write("refusal", "kim", (draft) => note(draft, 0));
        const refuse = (draft) => {
          throw new Error(`saw ${note(draft, 0) - 1}`);
        };
        await expect(b.core.log.write("refusal", "kim", refuse)).rejects.toThrow(`saw ${version}`);
      }
    });

    test("states of any size come back byte for byte, at every version", async () => {
      const sides = await open();
      const bulk = Object.fromEntries(
        Array.from({ length: 60 }, (_, i) => [`a_b.x[${i}]`, { blob: randomBytes(30_000).toString("base64") }]),
      );
      const texts = Array.from({ length: 4 }, (_, serial) =>
        stateOf({ ...bulk, [`a_b.x[${serial}]`]: { serial } }, { serial }),
      );
      for (const [index, text] of texts.entries()) await sides[index % 2].write("bytes", text);
      for (const [index, text] of texts.entries()) {
        const response = await sides[(index + 1) % 2].client.raw("GET /stacks/{stack}/state/raw", {
          params: { stack: "bytes" },
          query: { at: index + 1 },
        });
        expect((await response.text()) === text).toBe(true);
      }
    });

    test("both sides verify, and agree on every head and projection", async () => {
      const sides = await open();
      const summaries = [];
      for (const { core } of sides) {
        await core.log.transport.catchUp();
        expect(await verify(core.history.store)).toMatchObject({ ok: true });
        const live = await dumpProjections(core);
        await core.history.rebuild();
        expect(await dumpProjections(core)).toEqual(live);
        summaries.push(core.history.store.heads().map(({ name, head }) => [name, head.toString("hex")]));
      }
      expect(summaries[0]).toEqual(summaries[1]);
    });
  });
}
