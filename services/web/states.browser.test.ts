import { expect, test } from "vitest";
import { eventually, openSite, textOf } from "../../test/browser.ts";
import { stateOf } from "../../test/states.ts";
import { describeWith } from "../../test/tools.ts";
import { STALE_HEADER } from "../api/client.ts";

describeWith(["chromium"], "empty, failing and large fleets", () => {
  test("a new server says how to start, and a wrong URL what is wrong", async () => {
    const site = await openSite();
    const page = await site.signIn("/");
    await textOf(page.locator("main")).toContain(`${site.url}/tf/my-stack`);
    await page.goto("/stacks/nothing");
    await textOf(page.getByRole("alert")).toContain("no stack named nothing");
    await site.write("a", stateOf({}));
    await page.goto("/stacks/a/drift");
    await textOf(page.locator("main")).toContain("This stack has never been checked");
    await page.getByRole("button", { name: "Check now" }).click();
    await textOf(page.getByRole("region", { name: "Status" })).toMatch(/0 resources checked\s+just now/);
    await page.goto("/stacks/a?at=7");
    await textOf(page.getByRole("alert")).toContain("no deployment 7");
    await textOf(page.locator("h2")).toBe("Choose a deployment");
    const limited = await site.signIn("/", { token: await site.token("reader", ["b-*"]) });
    await textOf(limited.locator(".empty")).toContain("limited to b-*");
  });

  test("a policy document or a script shows the lines that changed, and a change of spacing still shows", async () => {
    const site = await openSite();
    for (const [serial, verb] of ["Get", "Put"].entries()) {
      const policy = JSON.stringify({ Effect: "Allow", Action: verb });
      const attributes = { id: "a", policy, script: `set -e\n${verb}`, spaced: `{${" ".repeat(serial)}}` };
      await site.write("a", stateOf({ "x_a.a": attributes }, { serial }));
    }
    const page = await site.signIn("/stacks/a/changes");
    await textOf(page.locator(".after mark")).toBe('  "Action": "Put"\nPut');
    await textOf(page.locator(".after").last()).toBe('"{ }"');
  });

  test("an encrypted state is never shown as an empty one", async () => {
    const site = await openSite();
    await site.write("vault", '{"serial":1,"lineage":"a","meta":{},"encrypted_data":"AAAA","encryption_version":"v0"}');
    const page = await site.signIn("/");
    await textOf(page.locator("main")).toContain("encrypted state");
    for (const view of ["", "/graph", "/changes"]) {
      await page.goto(`/stacks/vault${view}`);
      await textOf(page.locator(".empty h3")).toBe("This state is encrypted");
    }
    await page.goto("/search?type=aws_vpc");
    await textOf(page.locator("main")).toContain("Not searched: vault");
    await page.goto("/replay?policy=aws/no-open-ssh");
    await textOf(page.locator("main")).toMatch(/encrypted/);
    expect(await page.getByText("Nothing would have failed").count()).toBe(0);
  });

  test("a page follows the fleet, and says when the server is away or behind", async () => {
    const site = await openSite();
    const page = await site.signIn("/");
    const comeBack = () => page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
    await page.locator(".empty").waitFor();
    await site.write("a", stateOf({}));
    await comeBack();
    await textOf(page.locator(".name")).toBe("a");

    await page.route("**/api/v1/stacks?*", (route) => route.abort());
    await comeBack();
    await textOf(page.getByRole("alert")).toContain("Cannot reach the server");
    await page.unrouteAll();
    await page.route("**/api/**", async (route) => {
      const response = await site.client.send(route.request().url().slice(site.url.length), { method: "GET" });
      await route.fulfill({ body: await response.text(), headers: { [STALE_HEADER]: "true" } });
    });
    await page.getByRole("button", { name: "Try again" }).click();
    await textOf(page.locator(".notice")).toMatch(/^This node cannot reach the cluster's log/);
  });

  test("at 15,000 resources a view loads and draws only what is in sight", async () => {
    const site = await openSite();
    for (const serial of [1, 2, 3]) {
      const resources = Array.from({ length: 15_000 }, (_, n) => [
        `aws_instance.n${String(n).padStart(5, "0")}`,
        { id: `i-${n}`, tags: { Version: serial }, $instance: { dependencies: n > 0 ? ["aws_instance.n00000"] : [] } },
      ]);
      await site.write("big", stateOf(Object.fromEntries(resources), { serial }));
    }
    const page = await site.signIn("/stacks/big");
    const rows = page.locator("tbody tr");
    await eventually(() => rows.count()).toBe(100);
    const scrollToEnd = () => page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    await eventually(() => scrollToEnd().then(() => rows.count())).toBeGreaterThan(500);
    expect(await rows.nth(500).textContent()).toContain("aws_instance.n00500");
    await page.getByRole("searchbox").fill("n14999");
    await textOf(rows).toMatch(/^aws_instance\.n14999\s+i-14999\s*$/);

    const source = `export default { name: "all", types: ["*"], check: ({ fail }) => fail("no") }`;
    const views = {
      "/stacks/big/changes?at=2": ".change",
      "/stacks/big/steps?at=2": "tbody tr",
      "/stacks/big/graph": ".node",
      "/stacks/big/graph?address=aws_instance.n00000": ".node",
      "/stacks/big/graph?address=aws_instance.n00007": ".node",
      "/search?type=aws_instance": "tbody tr",
      [`/replay#${new URLSearchParams({ source })}`]: ".track",
    };
    for (const [path, selector] of Object.entries(views)) {
      await page.goto(path);
      await page.locator(selector).first().waitFor({ timeout: 90_000 });
      expect(await page.locator("*").count(), path).toBeLessThan(5000);
    }
    await page.goto("/stacks/big/graph?address=aws_instance.n00000");
    await page.locator(".node", { hasText: "14,999 resources" }).click();
    await page.waitForURL("**/stacks/big?filter=aws_instance&at=3");
  });

  test("a long history shares the timeline's columns, and each deployment can still be reached", async () => {
    const site = await openSite();
    for (let serial = 1; serial <= 320; serial++)
      await site.write("long", stateOf({ "aws_vpc.main": { id: "vpc", serial } }, { serial }));
    const page = await site.signIn("/stacks/long/changes");
    await eventually(() => page.locator(".stem .warn").count()).toBe(107);
    await page.keyboard.press("[");
    await textOf(page.locator(".change")).toMatch(/serial\s+318\s+319/);
  });
});
