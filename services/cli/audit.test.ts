import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, it, vi } from "vitest";
import { CLI, folderWith, onCleanUp, serve, statetape } from "../../test/harness.ts";
import { stateOf } from "../../test/states.ts";

const write = ({ url, token }, serial) =>
  fetch(`${url}/tf/s`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body: stateOf({ "x_a.a": { id: "a", serial }, "x_b.b[0]": { $instance: { dependencies: ["x_a.a"] } } }, { serial }),
  });

it("answers the same from a server as from its data folder", async () => {
  const server = await serve();
  for (const serial of [1, 2]) await write(server, serial);
  const both = async (...args) => {
    const [remote, local] = await Promise.all([
      statetape(args, { env: server.env }),
      statetape([...args, "--data", server.data]),
    ]);
    expect([remote.status, remote.stderr, remote.stdout]).toEqual([0, "", local.stdout]);
    return remote;
  };
  expect(
    (await both("find", "--type", "x_a", "--where", "serial=1", "--ever", "--json")).json().resources,
  ).toMatchObject([{ stack: "s", address: "x_a.a", from: 1, to: 1 }]);
  expect((await both("changes", "--action", "update")).stdout).toContain("serial  1 → 2");
  expect((await both("changes", "--action", "create", "--path", "serial")).stdout).toContain("serial  null → 1");
  expect((await both("deployments", "s", "--json")).json().deployments).toMatchObject([{ number: 1 }, { number: 2 }]);
  expect((await both("log", "s", "--type", "state", "--format", "csv")).stdout.trim().split("\r\n")).toHaveLength(3);
  expect((await both("graph", "s", "x_a.a", "--dependents")).stdout).toContain(
    "Dependents (blast radius): 1\n    x_b.b[0]",
  );
});

it("follows the feed across a restart of the server, until its token is revoked", async () => {
  const server = await serve();
  const reader = (
    await statetape(["token", "create", "reader", "--role", "reader", "--json"], { env: server.env })
  ).json();
  const feed = spawn(process.execPath, [CLI, "feed", "--json", "--type", "state"], {
    env: { ...server.env, STATETAPE_TOKEN: reader.token },
  });
  onCleanUp(() => feed.kill());
  let [output, notes] = ["", ""];
  feed.stdout.on("data", (text) => (output += text));
  feed.stderr.on("data", (text) => (notes += text));
  const closed = once(feed, "close");
  const waitFor = (check) => vi.waitFor(check, { timeout: 30_000, interval: 100 });
  const serials = () =>
    output
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line).data.serial);

  await waitFor(() => expect(notes).toContain("Waiting"));
  await write(server, 1);
  await waitFor(() => expect(serials()).toEqual([1]));
  await server.stop();
  await statetape(["--data", server.data, "import", "other", folderWith({ "a.tfstate": stateOf({}, { serial: 7 }) })]);
  await serve({ data: server.data, args: ["--port", new URL(server.url).port] });
  await waitFor(() => expect(serials()).toEqual([1, 7]));
  await statetape(["token", "revoke", "reader"], { env: server.env });
  expect((await closed)[0]).toBe(1);
  expect(notes).toContain("revoked");
});
