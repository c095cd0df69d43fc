import { cpSync } from "node:fs";
import { expect, test } from "vitest";
import { folderWith, openApp } from "../../test/harness.ts";
import { stateOf } from "../../test/states.ts";
import { CSRF_HEADER } from "./csrf.ts";

async function signIn(app, token, headers) {
  const response = await app.request("/api/v1/session", { method: "POST", token, headers });
  const header = response.headers.get("set-cookie");
  return { header, cookie: header.split(";")[0] };
}

const statusOf = async (app, path, headers, method) => (await app.request(path, { headers, method })).status;

test("the cookie has the token's rights, hides the token, and ends with it", async () => {
  const app = await openApp();
  const token = await app.token("reader", ["a"], "ada");
  const { header, cookie } = await signIn(app, token);
  expect(header).toMatch(/; HttpOnly; SameSite=Strict$/);
  expect(Buffer.from(cookie.split("=")[1], "base64url").toString() + cookie).not.toContain(token);
  const me = await app.request("/api/v1/me", { headers: { cookie } });
  expect(await me.json()).toEqual({ name: "ada", role: "reader", stacks: ["a"] });
  expect(await statusOf(app, "/api/v1/stacks/b", { cookie })).toBe(403);
  expect(await statusOf(app, "/api/v1/me", { authorization: `Bearer ${cookie.split("=")[1]}` })).toBe(401);

  await app.client.call("DELETE /tokens/{token}", { params: { token: "ada" } });
  expect(await statusOf(app, "/api/v1/me", { cookie })).toBe(401);
});

test("signing out ends every copy of that cookie, also after a restart, and no other session", async () => {
  const app = await openApp();
  const token = await app.token("reader");
  const [{ cookie }, other] = [await signIn(app, token), await signIn(app, token)];
  expect(await statusOf(app, "/api/v1/session", { cookie, [CSRF_HEADER]: "1" }, "DELETE")).toBe(200);
  await app.token("admin");
  for (const node of [app, app, await openApp({ data: app.data })]) {
    expect(await statusOf(node, "/api/v1/me", { cookie })).toBe(401);
    expect(await statusOf(node, "/api/v1/me", { cookie: other.cookie })).toBe(200);
  }
});

test("the cookie is Secure behind a proxy that ends TLS", async () => {
  const app = await openApp();
  const { header } = await signIn(app, await app.token("reader"), { origin: "https://statetape.example" });
  expect(header).toContain("; Secure");
});

test("a session lasts 12 hours, and cannot renew itself", async () => {
  let now = Date.now();
  const app = await openApp({ clock: () => now });
  const { cookie } = await signIn(app, await app.token("admin"));
  now += 12 * 3600_000 - 1;
  expect(await statusOf(app, "/api/v1/me", { cookie })).toBe(200);
  expect(await statusOf(app, "/api/v1/session", { cookie, [CSRF_HEADER]: "1" }, "POST")).toBe(401);
  now += 1;
  expect(await statusOf(app, "/api/v1/me", { cookie })).toBe(401);
});

test("another node with the same log takes the cookie, and a stranger or a damaged cookie does not", async () => {
  const first = await openApp();
  const token = await first.token("reader");
  const data = folderWith();
  cpSync(first.data, data, { recursive: true });
  const { cookie } = await signIn(first, token);
  expect(await statusOf(await openApp({ data }), "/api/v1/me", { cookie })).toBe(200);
  expect(await statusOf(await openApp(), "/api/v1/me", { cookie })).toBe(401);
  for (const damaged of [
    cookie.slice(0, -4),
    "statetape-session=x",
    "statetape-session=%",
    `statetape-session=${token}`,
  ])
    expect(await statusOf(first, "/api/v1/me", { cookie: damaged })).toBe(401);
});

test("the cookie never opens the state backend", async () => {
  const app = await openApp();
  await app.write("a", stateOf({}));
  const { cookie } = await signIn(app, await app.token("admin"));
  for (const method of ["GET", "POST", "LOCK", "DELETE"])
    for (const path of ["/tf/a", "/tf/a/b"])
      expect(await statusOf(app, path, { cookie, [CSRF_HEADER]: "1" }, method)).toBe(401);
});

test("a change needs the UI's header, and no request may come from another origin", async () => {
  const app = await openApp();
  const { cookie } = await signIn(app, await app.token("admin"));
  const headers = { cookie, [CSRF_HEADER]: "1" };
  expect(await statusOf(app, "/api/v1/session", { cookie }, "DELETE")).toBe(403);
  for (const site of ["same-site", "cross-site"])
    expect(await statusOf(app, "/api/v1/me", { ...headers, "sec-fetch-site": site })).toBe(403);
  expect(await statusOf(app, "/api/v1/session", headers, "DELETE")).toBe(200);
});

test("only the static files need no token", async () => {
  const app = await openApp();
  for (const path of ["/", "/stacks/a/drift", "/replay", "/search", "/assets/main.js"]) {
    const { status, headers } = await app.request(path);
    expect([status, headers.get("content-security-policy")]).toEqual([
      200,
      expect.stringMatching(/^default-src 'none'/),
    ]);
  }
  const tag = (await app.request("/assets/main.js")).headers.get("etag");
  expect(await statusOf(app, "/assets/main.js", { "if-none-match": tag })).toBe(304);
  expect(await statusOf(app, "/assets/..%2Fstatetape.js")).toBe(404);
  expect(await statusOf(app, "/", {}, "POST")).toBe(401);
  expect(await statusOf(app, "/api/v1/nothing")).toBe(401);
  const { cookie } = await signIn(app, await app.token("reader"));
  expect(await statusOf(app, "/api/v1/nothing", { cookie })).toBe(404);
});
