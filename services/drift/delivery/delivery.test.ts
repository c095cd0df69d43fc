import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { SMTPServer } from "smtp-server";
import { expect, test, vi } from "vitest";
import { onCleanUp, openApp } from "../../../test/harness.ts";
import { toolEnv } from "../../../test/lab.ts";
import { driftOf, refreshOf } from "../../../test/refresh.ts";

const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });
const stored = { "x_y.a": { id: "1", note: "a", password: "canary-Old-3f9a71c2e5" } };
const seeing = (changes) => refreshOf(stored, changes && { "x_y.a": changes });

async function receiver() {
  const state = { status: 200, requests: [] };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    state.requests.push({ headers: request.headers, body, json: JSON.parse(body), status: state.status });
    response.writeHead(state.status).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => server.close().closeAllConnections());
  return Object.assign(state, { url: `http://127.0.0.1:${server.address().port}/hook` });
}

test("a webhook hears of each change once, signed, and of nothing else", async () => {
  const hook = await receiver();
  const webhook = { url: hook.url, secret: { env: "HOOK_SECRET" } };
  const app = await openApp({
    config: { notifications: { ops: { stacks: ["prod-*"], webhook } } },
    env: { ...toolEnv, HOOK_SECRET: "key" },
  });
  await driftOf(app, "dev").record(seeing({ note: "b" }));
  const steps = [
    [undefined, 0],
    [{ note: "b" }, 1],
    [{ note: "b" }, 1],
    [{ note: "b", password: "canary-New-8b2d64f0a7" }, 2],
    [undefined, 3],
  ];
  for (const [changes, count] of steps) {
    await driftOf(app, "prod-1").record(seeing(changes));
    await eventually(() => expect(hook.requests).toHaveLength(count));
  }
  await driftOf(app, "prod-1").record({ ...seeing(), errored: true });
  await app.core.close();

  expect(
    hook.requests.map(({ json }) => [
      json.stack,
      json.status,
      json.opened.length,
      json.changed.length,
      json.closed.length,
    ]),
  ).toEqual([
    ["prod-1", "drifted", 1, 0, 0],
    ["prod-1", "drifted", 0, 1, 0],
    ["prod-1", "clean", 0, 0, 1],
    ["prod-1", "unknown", 0, 0, 0],
  ]);
  for (const { headers, body } of hook.requests) {
    const signature = createHmac("sha256", "key").update(`${headers["statetape-timestamp"]}.${body}`).digest("hex");
    expect(headers["statetape-signature"]).toBe(`sha256=${signature}`);
    expect(body).not.toContain("canary");
  }
});

test("messages outlive a failing receiver and a restart, and arrive in order under their first ids", async () => {
  const hook = await receiver();
  hook.status = 500;
  const config = { notifications: { ops: { webhook: { url: hook.url, secret: "key" } } } };
  const first = await openApp({ config });
  await driftOf(first, "app").record(seeing({ note: "b" }));
  await eventually(() => expect(hook.requests).toHaveLength(1));
  await driftOf(first, "app").record(seeing());
  await first.core.close();

  hook.status = 200;
  const second = await openApp({ config, data: first.data, clock: () => Date.now() + 60_000 });
  await second.core.history.rebuild();
  await second.core.startJobs();
  const taken = () => hook.requests.filter(({ status }) => status === 200).map(({ json }) => json);
  await eventually(() => expect(taken().map(({ status }) => status)).toEqual(["drifted", "clean"]));
  expect(taken()[0].id).toBe(hook.requests[0].json.id);
  await second.core.close();
  expect(taken()).toHaveLength(2);
});

test("in Slack a value can neither mention nor link", async () => {
  const hook = await receiver();
  const app = await openApp({ config: { notifications: { chat: { slack: { url: hook.url } } } } });
  await driftOf(app, "app").record(seeing({ note: "<!channel>" }));
  await app.core.close();
  const [{ json, body }] = hook.requests;
  expect(json.text).toBe("Drift in app: drifted (1 opened)");
  expect(body).toContain("x_y.a: changed");
  expect(body).not.toContain("<!channel>");
  expect(new Set(json.blocks.map((block) => block.text.type))).toEqual(new Set(["plain_text"]));
});

test("email carries changes and digests", async () => {
  const mails = [];
  const smtp = new SMTPServer({
    disabledCommands: ["STARTTLS"],
    allowInsecureAuth: true,
    disableReverseLookup: true,
    onAuth: ({ username, password }, _, done) => done(password === "p@ss" ? null : new Error("no"), { user: username }),
    async onData(stream, { envelope }, done) {
      mails.push({
        to: envelope.rcptTo.map(({ address }) => address).join(),
        body: (await text(stream)).replaceAll("=\r\n", ""),
      });
      done();
    },
  });
  await once(smtp.listen(0, "127.0.0.1"), "listening");
  onCleanUp(() => smtp.close());
  const email = (to) => ({
    smtp: `smtp://drift:p%40ss@127.0.0.1:${smtp.server.address().port}`,
    from: "drift@example.com",
    to: [to],
  });
  const notifications = {
    now: { email: email("now@example.com") },
    digest: { digest: "* * * * * *", email: email("digest@example.com") },
  };
  const app = await openApp({ config: { notifications } });
  await driftOf(app, "app").record(seeing({ note: "b" }));
  await app.core.startJobs();
  const mailsTo = (name) => mails.filter(({ to }) => to === `${name}@example.com`);
  await eventually(() => expect([mailsTo("now").length, mailsTo("digest").length > 1]).toEqual([1, true]));

  expect(mailsTo("now")[0].body).toContain("Subject: Drift in app: drifted (1 opened)");
  expect(mailsTo("digest")[0].body).toMatch(/x_y\.a: changed[\s\S]*text\/html[\s\S]*x_y\.a: changed/);
  const { store } = app.core.history;
  const periods = [...store.events(store.stream("$system"))].flatMap(({ data }) => data.digest ?? []);
  expect(periods[1].since).toBe(periods[0].until);
  await app.core.close();
});
