import { expect, it } from "vitest";
import { exampleFolder, openApp } from "../../test/harness.ts";
import { stateOf } from "../../test/states.ts";

const group = (tag, ...names) => ({
  "azurerm_network_security_group.g": {
    id: "/g",
    name: "g",
    resource_group_name: "rg",
    tags: { tag },
    security_rule: names.map((name) => ({ name })),
  },
});
const RULE = {
  "azurerm_network_security_rule.b": {
    id: "/g/b",
    name: "b",
    network_security_group_name: "g",
    resource_group_name: "rg",
  },
};

const replay = async ({ client }) =>
  (await client.call("POST /replays", { body: { policies: [{ name: "ownership/no-clobber" }] } })).findings;

it("blames only the update that dropped a child which another stack then held", async () => {
  let now = Date.UTC(2026, 0, 1);
  const app = await openApp({ clock: () => now });
  const steps = [
    ["network", group("made")],
    ["network", group("before the child")],
    ["shop", RULE],
    ["network", group("refreshed", "b")],
    ["network", group("clobbered")],
    ["shop", {}],
    ["network", group("after the child")],
  ];
  for (const [serial, [stack, resources]] of steps.entries()) {
    now += 3_600_000;
    await app.write(stack, stateOf(resources, { serial }));
  }
  expect(await replay(app)).toMatchObject([
    { stack: "network", from: 4, to: 4, message: expect.stringContaining("azurerm_network_security_rule.b (in shop)") },
  ]);
});

it("finds nothing more between two copies of one history", async () => {
  const app = await openApp();
  const folder = exampleFolder();
  for (const stack of ["a", "b"]) await app.import(stack, folder);
  expect((await replay(app)).map(({ stack, from }) => `${stack} ${from}`)).toEqual(["a 13", "b 13"]);
});
