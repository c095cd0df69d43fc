// Nothing that was acknowledged is lost, whatever happens to the process or the disk.
import { spawn } from "node:child_process";
import { hash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { generateStates } from "../bench/history.ts";
import { writeSetting } from "../services/log/settings.ts";
import { CLI, dumpProjections, exampleFolder, folderWith, openApp, serve, statetape } from "./harness.ts";
import { stateOf } from "./states.ts";

const SEED = Number(process.env.STATETAPE_SEED ?? 20270102);
console.log(`Fault seed: ${SEED}`);
const fractions = (count) => fc.sample(fc.noBias(fc.nat(1000)), { seed: SEED, numRuns: count }).map((n) => n / 1000);
const states = (deployments) => [...generateStates({ resources: 60, deployments, churn: 0.1, seed: SEED % 1000 })];
const sender =
  ({ url }, token, stack) =>
  (method, body, query = "") =>
    fetch(`${url}/tf/${stack}${query}`, { method, body, headers: { authorization: `Bearer ${token}` } });
const LONG = { timeout: 600_000 };

/** The stack's states in order, once the log has verified and a rebuild has changed no row. */
async function survivors(data, stack) {
  const { core, client } = await openApp({ data });
  expect(await client.call("POST /verify")).toMatchObject({ ok: true });
  const live = await dumpProjections(core);
  await client.call("POST /rebuild");
  expect(await dumpProjections(core)).toEqual(live);
  const stream = core.history.stack(stack);
  const found = core.history
    .timeline(stream)
    .statesAfter(0)
    .map((state) => hash("sha256", core.history.documents.read(stream, state)));
  await core.close();
  return found;
}
const hashes = (texts) => texts.map((text) => hash("sha256", text));

/** Kills a command `kills` times, at points spread over the time that it works. `before` gives each round's folder. */
async function killDuring(args, kills, before) {
  const timed = async (command) => {
    const [data, start] = [await before(), performance.now()];
    await statetape([...command, "--data", data]);
    return performance.now() - start;
  };
  let [idle, busy] = [await timed(["--version"]), await timed(args)];
  let killed = 0;
  for (const fraction of fractions(kills * 20)) {
    const child = spawn(process.execPath, [CLI, ...args, "--data", await before()], { stdio: "ignore" });
    const [closed, start] = [once(child, "close"), performance.now()];
    await Promise.race([closed, setTimeout(idle + (busy - idle) * fraction)]);
    child.kill("SIGKILL");
    if ((await closed)[1] !== "SIGKILL") {
      // The machine was busier when the command was timed.
      busy = performance.now() - start;
      idle = Math.min(idle, busy / 2);
    } else if (++killed === kills) return;
  }
  throw new Error(`only ${killed} of ${kills} kills came in time`);
}

test("80 kills of a server during writes", LONG, async () => {
  const [data, texts] = [
    folderWith(),
    generateStates({ resources: 60, deployments: 1e6, churn: 0.1, seed: SEED % 1000 }),
  ];
  const acknowledged = [];
  let [token, pending] = [];
  for (const fraction of fractions(80)) {
    const server = await serve({ data });
    token ??= server.token;
    const send = sender(server, token, "s");
    const killed = setTimeout(20 + fraction * 150).then(() => server.stop("SIGKILL"));
    // As the tools do, a write that got no answer is sent again.
    for (let status = 200; status === 200; ) {
      pending ??= texts.next().value;
      status = (await send("POST", pending).catch(() => undefined))?.status;
      expect([200, undefined]).toContain(status);
      if (status === 200) acknowledged.push(...hashes([pending]));
      if (status === 200) pending = undefined;
    }
    await killed;
  }
  const found = await survivors(data, "s");
  expect(acknowledged.length).toBeGreaterThan(80);
  expect(found.slice(0, acknowledged.length)).toEqual(acknowledged);
  expect(found.slice(acknowledged.length)).toEqual(hashes([pending]).slice(0, found.length - acknowledged.length));
});

test("40 kills during imports that attach history to a live stack", LONG, async () => {
  const texts = states(260);
  const [files, live] = [folderWith({ ...texts.slice(0, -1) }), await openApp()];
  await live.write("s", texts.at(-1));
  await live.core.close();
  const copies = [];
  let round = 0;
  await killDuring(["import", "s", files], 40, () => {
    // Each copy is killed several times, so that an import also resumes after a kill.
    if (round++ < 2 || round % 4 === 3) {
      copies.push(folderWith());
      cpSync(live.data, copies.at(-1), { recursive: true });
    }
    return copies.at(-1);
  });
  for (const data of copies) {
    expect((await statetape(["import", "s", files, "--data", data])).status).toBe(0);
    expect(await survivors(data, "s")).toEqual(hashes(texts));
  }
});

test("30 kills during rebuilds, and 20 while projections are migrated", LONG, async () => {
  const [texts, app] = [states(200), await openApp()];
  await app.import("s", folderWith({ ...texts }));
  await killDuring(["rebuild"], 30, () => app.data);
  await killDuring(["blame", "s", "aws_vpc.vpc_0"], 20, () => {
    writeSetting(app.core.db, "projections", "older");
    return app.data;
  });
  expect(await survivors(app.data, "s")).toEqual(hashes(texts));
});

test("20 kills while a new folder is migrated and given its key", LONG, async () => {
  const folders = [];
  await killDuring(["token", "create", "first"], 20, () => folders[folders.push(join(folderWith(), "new")) - 1]);
  for (const data of folders) {
    const app = await openApp({ data });
    await app.write("s", stateOf({}));
    expect(await survivors(data, "s")).toEqual(hashes([stateOf({})]));
  }
});

test("20 kills during drift checks", LONG, async () => {
  const [example, app] = [exampleFolder(), await openApp()];
  await app.import("shop", example);
  const expected = await survivors(app.data, "shop");
  await killDuring(["drift", "record", "shop", join(example, "13/refresh-only-before.json")], 20, () => app.data);
  expect(await survivors(app.data, "shop")).toEqual(expected);
});

test("a full disk refuses the write, keeps what there is, and takes the write when there is room", async () => {
  const texts = [1, 2, 3].map((serial) =>
    stateOf({ "a_b.x": { blob: randomBytes(serial === 2 ? 3e6 : 10).toString("hex") } }, { serial }),
  );
  // The limit on a file's size makes the system call fail, as it does on a full disk.
  const server = await serve({ wrapper: ["sh", "-c", `trap '' XFSZ; ulimit -f 4000; exec "$@"`, "sh"] });
  const send = sender(server, server.token, "s");
  expect((await send("POST", texts[0])).status).toBe(200);
  const refusal = await send("POST", texts[1]);
  expect([refusal.status, (await refusal.json()).error.message]).toEqual([
    503,
    expect.stringContaining("disk is full"),
  ]);
  expect(await (await send("GET")).text()).toBe(texts[0]);
  await server.stop();
  const roomy = sender(await serve({ data: server.data }), server.token, "s");
  for (const text of texts.slice(1)) expect((await roomy("POST", text)).status).toBe(200);
  expect(await survivors(server.data, "s")).toEqual(hashes(texts));
});

test("a dropped reply records once, a dropped request not at all, and a shutdown lets a write finish", async () => {
  const [server, texts] = [await serve(), states(3)];
  const send = sender(server, server.token, "s");
  const begin = async (text, sent) => {
    const socket = connect(new URL(server.url).port, "127.0.0.1");
    socket.write(
      `POST /tf/s HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer ${server.token}\r\nexpect: 100-continue\r\ncontent-length: ${text.length}\r\n\r\n`,
    );
    await once(socket, "data");
    await new Promise((resolve) => socket.write(text.slice(0, sent), resolve));
    return socket;
  };
  (await begin(texts[0])).destroy();
  expect((await send("POST", texts[0])).status).toBe(200);
  (await begin(texts[1], 1000)).destroy();

  const slow = await begin(texts[2], 1000);
  const stopped = server.stop();
  await setTimeout(300);
  slow.write(texts[2].slice(1000));
  expect(String(await once(slow, "data"))).toContain("200 OK");
  expect(await stopped).toEqual([0, null]);
  expect(await survivors(server.data, "s")).toEqual(hashes([texts[0], texts[2]]));
});

test("of 50 clients that race for one lock through two processes, one gets it each time", async () => {
  const first = await serve();
  const sends = [first, await serve({ data: first.data })].map((server) => sender(server, first.token, "s"));
  for (let round = 0; round < 10; round++) {
    const replies = await Promise.all(
      Array.from({ length: 50 }, (_, i) => sends[i % 2]("LOCK", JSON.stringify({ ID: `${round}-${i}` }))),
    );
    const winners = [...replies.keys()].filter((i) => replies[i].status === 200);
    expect(winners).toHaveLength(1);
    for (const reply of replies)
      if (reply.status !== 200)
        expect([reply.status, (await reply.json()).ID]).toEqual([423, `${round}-${winners[0]}`]);
    expect((await sends[0]("UNLOCK", JSON.stringify({ ID: `${round}-${winners[0]}` }))).status).toBe(200);
  }
});
