import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { eventually, openSite, textOf } from "../../test/browser.ts";
import { exampleFolder, ROOT } from "../../test/harness.ts";
import { describeWith } from "../../test/tools.ts";

describeWith(["chromium"], "the views, on the example history", () => {
  let site;
  let folder;
  const params = { stack: "shop" };

  /** A stack in which somebody has opened SSH by hand. */
  async function drifted(stack) {
    const first = readdirSync(folder).filter((name) => name <= "12");
    await site.import(stack, ...first.map((name) => join(folder, name)));
    const bytes = readFileSync(join(folder, "13/refresh-only-before.json"));
    await site.client.call("POST /stacks/{stack}/drift/record", { params: { stack }, bytes });
  }

  beforeAll(async () => {
    [site, folder] = [await openSite(), exampleFolder()];
    await site.import("shop", folder);
    await drifted("staging");
    await site.client.call("POST /policies", { body: { policies: [{ name: "aws/no-instance-in-public-subnet" }] } });
  });

  test("the fleet shows each stack's last deployment, drift, compliance and lock", async () => {
    const lock = { ID: "1", Operation: "OperationTypeApply", Who: "ci@runner" };
    await site.client.send("/tf/staging", { method: "LOCK", body: Buffer.from(JSON.stringify(lock)) });
    const page = await site.signIn("/");
    const rows = page.getByRole("region", { name: "Stacks" }).locator("tbody tr");
    await textOf(rows.first()).toMatch(/shop.*54 resources.*succeeded #15.*clean stale.*passing/s);
    await textOf(rows.last()).toMatch(/staging.*#12.*drifted.*1 finding.*failing.*locked.*ci@runner/s);
    await page.getByRole("link", { name: "Drifted 1", exact: true }).click();
    await eventually(() => rows.count()).toBe(1);
    await page.getByRole("link", { name: /^failing/ }).click();
    await textOf(page.locator("main")).toMatch(/Locked just now.*aws_instance\.batch.*no-instance-in-public-subnet/s);
  });

  test("dragging along the timeline shows the resources and the graph of that moment, at a URL", async () => {
    const page = await site.signIn("/stacks/shop");
    const { x, y, width } = await page.getByRole("slider").boundingBox();
    await page.mouse.move(x + width - 5, y + 20);
    await page.mouse.down();
    await page.mouse.move(x + (width * 2.1) / 15, y + 20, { steps: 12 });
    await page.mouse.up();
    await page.waitForURL("**/stacks/shop?at=3");
    const { resources } = await site.client.call("GET /stacks/{stack}/state", { params, query: { at: 3 } });
    const addresses = resources.map(({ address }) => address);
    await textOf(page.locator("tbody a")).toBe(addresses.join("\n"));

    await page.getByRole("link", { name: "Graph" }).click();
    await page.reload();
    await eventually(() =>
      page
        .locator(".node title")
        .allTextContents()
        .then((all) => all.sort()),
    ).toEqual(addresses.sort());
    await page.locator(".node.good").click();
    await textOf(page.locator(".subject")).toBe("aws_vpc_security_group_ingress_rule.debug");
    await page.goBack();
    await textOf(page.locator("h2")).toContain("Deployment #3");
  });

  test("a time picks its deployment, and the page says how it was read", async () => {
    const deployment = await site.client.call("GET /stacks/{stack}/deployments/{deployment}", {
      params: { ...params, deployment: "9" },
    });
    const page = await site.signIn("/stacks/shop/steps");
    await page.getByLabel("Go to").fill(deployment.finished);
    await page.keyboard.press("Enter");
    await textOf(page.getByRole("region", { name: "Timeline" })).toMatch(/Deployment #9.*failed.*as of/s);
    await textOf(page.locator("tbody")).toMatch(
      /resource\.applied\s+null_resource\.migrate\s+create failed.*provisioner error/s,
    );
  });

  test("any two points can be compared", async () => {
    const page = await site.signIn("/stacks/shop/changes");
    await page.getByLabel("From").fill("9");
    await page.getByLabel("To", { exact: true }).fill("10");
    await page.keyboard.press("Enter");
    await textOf(page.locator(".change")).toMatch(/tags\.AppVersion\s+"1\.11\.0"\s+"1\.10\.0"/);
    await page.goto("/stacks/shop/changes?from=15&at=2");
    const { changes } = await site.client.call("GET /stacks/{stack}/diff", { params, query: { from: 15, to: 2 } });
    await textOf(page.locator(".change > .row > span > a")).toBe(changes.map(({ address }) => address).join("\n"));
  });

  test("a resource has blame beside each attribute, and its history", async () => {
    const page = await site.signIn("/stacks/shop/resource?address=aws_security_group.app");
    const attributes = page.getByRole("region", { name: "Attributes" });
    await textOf(attributes).toMatch(/ingress\[0\]\.from_port\s+8080\s+#14 tester/);
    await page.getByRole("region", { name: "History" }).getByRole("link", { name: "#13" }).click();
    await textOf(attributes).toMatch(/Attributes at #13.*ingress\[0\]\.from_port\s+22\s+#13 tester/s);
    await page.goto("/stacks/shop/resource?address=aws_vpc_security_group_ingress_rule.debug");
    await page.getByRole("region", { name: "History" }).getByRole("link", { name: "#7" }).click();
    await textOf(attributes).toMatch(/Attributes at #6.*from_port\s+22/s);
    await page.goto("/stacks/shop/resource?address=random_password.db&filter=result");
    await textOf(attributes.locator("tbody")).toMatch(/^\s*result\s+secret \w{6}\s+#/);
  });

  test("drift shows before and after, and can be ignored, counted again and accepted", async () => {
    await drifted("sandbox");
    const page = await site.signIn("/stacks/sandbox/drift", { role: "deployer" });
    const decide = async (verb, reason) => {
      await page.getByRole("button", { name: verb }).click();
      if (reason) await page.getByLabel("Reason").fill(reason);
      await page.getByRole("dialog").getByRole("button", { name: verb }).click();
      await page.getByRole("dialog").waitFor({ state: "detached" });
    };
    await textOf(page.locator(".change")).toMatch(/aws_security_group\.app.*ingress\[0\]\s+null.*"from_port": 22/s);
    await decide("Ignore", "the vendor needs it");
    await textOf(page.locator("main")).toContain("No open findings");
    await page.getByRole("link", { name: "Muted (2)" }).click();
    await textOf(page.locator("tbody")).toMatch(/the vendor needs it.*standalone-child/s);
    await page.getByRole("link", { name: "Ignore rules" }).click();
    await decide("Lift");
    await page.getByRole("link", { name: "Open (1)" }).click();
    await decide("Accept", "until Monday");
    await page.getByRole("link", { name: "Ended" }).click();
    await textOf(page.locator(".change")).toContain("accepted by deployer: until Monday");
  });

  test("a reader is offered no decision", async () => {
    const page = await site.signIn("/stacks/staging/drift", { role: "reader" });
    await page.locator(".change").waitFor();
    expect(await page.locator("main").getByRole("button").count()).toBe(0);
  });

  test("a replay draws each violation over its deployments, and records nothing", async () => {
    const page = await site.signIn("/replay?stacks=shop", { role: "reader" });
    await page.getByRole("combobox", { name: "Policy" }).selectOption("aws/no-open-ssh");
    await page.getByRole("button", { name: "Run" }).click();
    const bars = page.locator(".track a:not(.hatched)");
    await textOf(bars).toBe("3-6\n13");
    const [bar, track] = [await bars.first().boundingBox(), await page.locator(".track").first().boundingBox()];
    expect((15 * (bar.x - track.x)) / track.width).toBeCloseTo(2, 1);
    expect((15 * bar.width) / track.width).toBeCloseTo(4, 1);
    await page.getByLabel("Settings, as JSON").fill('{"ports": [1]}');
    await page.keyboard.press("Enter");
    await textOf(page.locator("main")).toContain("Nothing would have failed");
    expect((await site.client.call("GET /replays")).replays).toEqual([]);
  });

  test("a policy can be edited, and set beside its old version", async () => {
    const old = readFileSync(join(ROOT, "examples/policies/version-never-decreases.ts"), "utf8");
    const page = await site.signIn("/replay?stacks=shop");
    for (const side of await page
      .locator("select")
      .nth(1)
      .waitFor()
      .then(() => page.locator("select").all()))
      await side.selectOption("Write a policy…");
    await page.getByLabel(/^Old source/).fill(old);
    await page.getByLabel(/^Source/).fill(`${old}\nconst = 1`);
    await page.keyboard.press("Control+Enter");
    await textOf(page.getByRole("alert")).toMatch(/^policy\.ts:\d+: /);
    const edited = old.replace("if (!before)", `if (!before || resource.address.includes('"a"'))`);
    await page.getByLabel(/^Source/).fill(edited);
    await page.keyboard.press("Control+Enter");
    await page.reload();
    const sidesOf = (row) => page.locator(`.compares > div:nth-child(${row}) .track`).allInnerTexts();
    await eventually(() => Promise.all([sidesOf(2), sidesOf(3)])).toEqual([
      ["10", ""],
      ["10", "10"],
    ]);
    expect(await page.getByLabel(/^Source/).inputValue()).toBe(edited.trim());
  });

  test("search answers for now, for a time, for a period and for ever", async () => {
    const page = await site.signIn("/search?stack=shop&address=*.debug");
    const results = page.getByRole("region", { name: "Results" });
    await textOf(results).toContain("Nothing matches");
    await page.getByLabel("When").selectOption("Ever");
    await page.getByRole("button", { name: "Search" }).click();
    await textOf(results).toMatch(/ingress_rule\.debug\s+#3 to #4/);
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download CSV").click()]);
    expect(readFileSync(await download.path(), "utf8")).toContain("aws_vpc_security_group_ingress_rule.debug");
    const since = await results.locator("time").first().getAttribute("datetime");
    await page.getByLabel("When").selectOption("At a time");
    await page.getByLabel("At", { exact: true }).fill(since);
    await page.keyboard.press("Enter");
    await textOf(results).toMatch(/As of .*ingress_rule\.debug/s);
    await page.getByLabel("At", { exact: true }).fill("03/04/2026");
    await page.keyboard.press("Enter");
    await page.getByRole("alert").waitFor();
    expect(await results.locator("tbody").count()).toBe(0);
    await page.getByLabel("When").selectOption("In a period");
    for (const end of ["Since", "Until"]) await page.getByLabel(end).fill(since.slice(0, 10));
    await page.keyboard.press("Enter");
    await textOf(results).toMatch(/00:00:00Z to .* 23:59:59Z.*ingress_rule\.debug/s);
    await page.goBack();
    await eventually(() => page.getByLabel("At", { exact: true }).inputValue()).toBe("03/04/2026");
  });

  test("the keyboard is enough", async () => {
    const page = await site.signIn("/");
    const tabTo = async (name) => {
      const focused = () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
      for (let presses = 0; (await focused()) !== name; presses++) {
        expect(presses).toBeLessThan(40);
        await page.keyboard.press("Tab");
      }
    };
    await page.getByRole("searchbox").waitFor();
    await page.keyboard.type("/stag");
    await page.waitForURL("**/?filter=stag");
    await tabTo("staging");
    await page.keyboard.press("Enter");
    await page.getByRole("slider").waitFor();
    await page.keyboard.type("[[[]");
    await page.waitForURL("**/staging?at=10");
    await tabTo("Deployment");
    await page.keyboard.press("Home");
    await page.keyboard.press("ArrowRight");
    await page.waitForURL("**/staging?at=2");
    await page.goto("/stacks/staging/drift");
    await page.locator(".change").waitFor();
    await tabTo("Accept");
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").waitFor();
    await page.keyboard.type("a/b");
    expect(await page.getByLabel("Reason").inputValue()).toBe("a/b");
    await page.keyboard.press("Escape");
    await eventually(() => page.locator("button:focus").allInnerTexts()).toEqual(["Accept"]);
    await page.keyboard.press("/");
    await page.locator("[name=value]:focus").waitFor();
  });

  test("the theme follows the system until it is switched", async () => {
    const page = await site.signIn("/", { colorScheme: "dark" });
    const isDark = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)) < 99);
    expect(await isDark()).toBe(true);
    await page.getByRole("button", { name: "Theme" }).click();
    await page.reload();
    expect(await isDark()).toBe(false);
  });

  test("a Pulumi stack has the same views", async () => {
    await site.import("pulumi", join(ROOT, "examples/pulumi/recorded"));
    const page = await site.signIn("/stacks/pulumi/graph");
    await page.locator(".node.warn").first().click();
    await textOf(page.getByRole("region", { name: "History" })).toMatch(/update.*#2.*create.*#1/s);
  });
});
