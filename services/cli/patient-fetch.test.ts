import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { patientFetch } from "./patient-fetch.ts";

async function serverThat(answer) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

test("gives a refusal that comes before the body has been sent", async () => {
  const url = await serverThat((_, reply) => reply.writeHead(413).end("too large"));
  const response = await patientFetch(url, { method: "POST", headers: {}, body: Buffer.alloc(50e6) });
  expect([response.status, await response.text()]).toEqual([413, "too large"]);
});

test("an answer that is cut off fails, and one that is awaited can be given up", async () => {
  const url = await serverThat((request, reply) => request.url === "/cut" && reply.write("{", () => reply.destroy()));
  const cut = await patientFetch(`${url}/cut`, { method: "GET", headers: {} });
  await expect(cut.text()).rejects.toThrow("aborted");
  const silent = patientFetch(url, { method: "GET", headers: {}, signal: AbortSignal.timeout(50) });
  await expect(silent).rejects.toThrow("aborted");
});
