// Every route in the OpenAPI document, with every kind of caller.
import { beforeAll, expect, test } from "vitest";
import { ROLES } from "../model/events.ts";
import { makeCertificate } from "./certificate.ts";
import { exampleFolder, folderWith, openApp, serve, statetape } from "./harness.ts";
import { stateOf } from "./states.ts";
import { describeWith } from "./tools.ts";

let [app, tokens, routes] = [];
beforeAll(async () => {
  app = await openApp();
  await app.import("private-stack", exampleFolder());
  await app.write("other", stateOf({ "a_b.x": { id: "1" } }));
  tokens = {
    revoked: await app.token("admin", undefined, "gone"),
    elsewhere: await app.token("deployer", ["other"], "elsewhere"),
  };
  for (const role of ROLES) tokens[role] = await app.token(role);
  await app.client.call("DELETE /tokens/{token}", { params: { token: "gone" } });
  const { paths } = await (await app.request("/api/v1/openapi.json", { token: tokens.reader })).json();
  routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { "x-role": role }]) => ({ path, role, method: method.toUpperCase() })),
  );
  for (const method of ["GET", "POST", "LOCK", "UNLOCK", "DELETE"])
    routes.push({ path: "/tf/{stack}", role: "deployer", method });
  routes.push({ path: "/api/v1/openapi.json", role: "reader", method: "GET" });
});

/** A feed never ends, so only its beginning is read. */
async function call({ method, path }, token, { query = "", body } = {}) {
  const url = path.replace("{stack}", "private-stack").replace(/\{\w+\}/g, "1") + query;
  const response = await app.request(url, { method, token, body: body && JSON.stringify(body) });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  const timer =
    response.headers.get("content-type").includes("event-stream") && setTimeout(() => reader.cancel(), 1000);
  let text = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) text += part.value;
  clearTimeout(timer);
  return { status: response.status, text };
}

test("no route answers without a token, or to a wrong or revoked one", async () => {
  expect(routes.length).toBeGreaterThan(60);
  for (const route of [...routes, { method: "GET", path: "/api/v1/nothing" }]) {
    for (const token of [undefined, "stp_wrong", tokens.revoked])
      expect((await call(route, token)).status, `${route.method} ${route.path}`).toBe(401);
  }
  expect((await app.request("/healthz")).status).toBe(200);
});

test("each route is open to its role and those above it, and to no other", async () => {
  for (const route of routes) {
    for (const role of ROLES) {
      const { status } = await call(route, tokens[role]);
      const isAllowed = ROLES.indexOf(role) >= ROLES.indexOf(route.role);
      expect(
        [status === 403, status === 401 || status >= 500],
        `${role}: ${route.method} ${route.path}: ${status}`,
      ).toEqual([!isAllowed, false]);
    }
  }
});

test("a reader can change nothing, and read no state in clear", () => {
  const changing = routes.filter(
    ({ role, method, path }) => role === "reader" && (method !== "GET" || /raw|\/tf\//.test(path)),
  );
  const asking = /\/(?:graphql|replays|replays\/\{id\}\/reproduction|session|policies\/bundle)$/;
  expect(changing.filter(({ path }) => !asking.test(path))).toEqual([]);
});

test("a token for another stack is refused this one, and learns nothing of it from any route", async () => {
  await app.client.call("POST /policies", { body: { policies: [{ name: "aws/no-open-ssh" }] } });
  const replay = { policies: [{ name: "aws/no-open-ssh" }] };
  await app.client.call("POST /replays", { body: replay });
  const attempts = [
    {},
    { query: "?stack=private-stack" },
    { query: "?stack=*" },
    { query: "?after=start" },
    { query: "?type=aws_instance&ever=true" },
  ];
  const bodies = [
    replay,
    { ...replay, stacks: ["private-stack"] },
    { ...replay, stacks: ["*"] },
    { query: '{ stack(name: "private-stack") { state { resources { address } } } }' },
    { query: "{ stacks { stacks { name } } }" },
  ];
  let answered = 0;
  for (const route of routes) {
    if (route.path.includes("{stack}")) {
      expect((await call(route, tokens.elsewhere)).status, route.path).toBe(403);
      continue;
    }
    for (const attempt of route.method === "GET" ? attempts : bodies.map((body) => ({ body }))) {
      const { status, text } = await call(route, tokens.elsewhere, attempt);
      const named = JSON.stringify(attempt).includes("private-stack");
      if (!route.path.endsWith("openapi.json"))
        expect(text, route.path).not.toMatch(
          named ? /aws_(?:instance|security_group)\./ : /private-stack|aws_(?:instance|security_group)\./,
        );
      answered += Number(status === 200);
    }
  }
  expect(answered).toBeGreaterThan(20);
});

test("tokens are listed without their text, and stored only as hashes", async () => {
  const listed = await app.client.call("GET /tokens");
  expect(listed.tokens.find(({ name }) => name === "gone").revoked).toBeDefined();
  const stored = JSON.stringify([
    listed,
    app.core.db.$client.prepare("select * from tokens").all(),
    [...app.core.history.store.events(app.core.history.store.stream("$system"))],
  ]);
  expect(stored).not.toContain("stp_");
});

describeWith(["openssl"], "TLS", () => {
  test("serves HTTPS on loopback, to a CLI that trusts the certificate", async () => {
    const { cert, key } = makeCertificate(folderWith());
    const { url, env } = await serve({ args: ["--tls-cert", cert, "--tls-key", key] });
    expect(url).toMatch(/^https:\/\/127\.0\.0\.1:/);
    expect((await statetape(["stacks"], { env: { ...env, NODE_EXTRA_CA_CERTS: cert } })).status).toBe(0);
    expect((await statetape(["stacks"], { env })).stderr).toContain("certificate");
  });
});
