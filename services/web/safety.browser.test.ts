import { once } from "node:events";
import { createServer } from "node:http";
import { beforeAll, expect, test } from "vitest";
import { eventually, openSite, takeFaults, textOf } from "../../test/browser.ts";
import { makeCertificate } from "../../test/certificate.ts";
import { folderWith, onCleanUp } from "../../test/harness.ts";
import { stateOf } from "../../test/states.ts";
import { describeWith } from "../../test/tools.ts";
import { CSRF_HEADER } from "./csrf.ts";

const HTML = "<img src=x onerror=alert(1)></td><script>alert(2)</script>&amp;#?%";

describeWith(["chromium"], "signing in, and what a page may do", () => {
  let site;
  beforeAll(async () => {
    site = await openSite();
  });

  test("a wrong token is refused, and a right one is kept where no script can read it", async () => {
    const page = await site.visit("/search?type=x");
    await page.getByLabel("Token").fill("stp_wrong");
    await page.keyboard.press("Enter");
    await textOf(page.getByRole("alert")).toBe("The token is not valid here");
    await page.getByLabel("Token").fill(` ${await site.token("reader")} `);
    await page.keyboard.press("Enter");
    await textOf(page.locator("h1")).toBe("Search");
    expect(await page.evaluate(() => [document.cookie, localStorage.length, sessionStorage.length])).toEqual([
      "",
      0,
      0,
    ]);
    await page.getByRole("button", { name: "Sign out" }).click();
    await textOf(page.locator("h1")).toBe("Sign in");
    expect(await page.context().cookies()).toEqual([]);
  });

  test("revoking the token signs the page out", async () => {
    const page = await site.signIn("/search", { token: await site.token("reader", undefined, "leaver") });
    await site.client.call("DELETE /tokens/{token}", { params: { token: "leaver" } });
    await page.getByRole("link", { name: "Fleet" }).click();
    await textOf(page.locator("h1")).toBe("Sign in");
    await textOf(page.getByRole("alert")).toContain("revoked");
  });

  test("under TLS the cookie is Secure", async () => {
    const page = await (await openSite({ tls: makeCertificate(folderWith()) })).signIn("/");
    expect(await page.context().cookies()).toMatchObject([{ secure: true, httpOnly: true, sameSite: "Strict" }]);
  });

  test("a page on another port of the host, which gets the cookie sent, can do nothing with it", async () => {
    const other = createServer((_, response) => response.setHeader("content-type", "text/html").end("<p>other"));
    await once(other.listen(0, "127.0.0.1"), "listening");
    onCleanUp(() => other.close());
    const page = await (await site.signIn("/")).context().newPage();
    await page.goto(`http://127.0.0.1:${other.address().port}`);
    const url = `${site.url}/api/v1/tokens`;
    const post = (init) =>
      page.evaluate(
        ([url, init]) =>
          fetch(url, init).then(
            () => "sent",
            () => "stopped",
          ),
        [url, { method: "POST", credentials: "include", body: '{"name":"forged","role":"admin"}', ...init }],
      );
    const [response] = await Promise.all([page.waitForResponse(url), post({ mode: "no-cors" })]);
    expect(response.status()).toBe(403);
    expect(await post({ headers: { [CSRF_HEADER]: "1" } })).toBe("stopped");
    expect(JSON.stringify(await site.client.call("GET /tokens"))).not.toContain("forged");
  });

  test("the CSP stops markup and inline styles", async () => {
    const page = await site.signIn("/");
    await expect(page.evaluate(() => document.body.insertAdjacentHTML("beforeend", "<b>"))).rejects.toThrow(
      "TrustedHTML",
    );
    await page.evaluate(() => document.body.setAttribute("style", "color: red"));
    const faults = [];
    await eventually(() => faults.push(...takeFaults()) && faults.sort()).toEqual([
      "CSP: require-trusted-types-for",
      "CSP: style-src-attr",
    ]);
  });

  test("names and tags that hold HTML stay text in every view", async () => {
    const address = `aws_vpc.main[${JSON.stringify(HTML)}]`;
    const stateWith = (serial, text) =>
      stateOf(
        { [address]: { id: HTML, tags: { [HTML]: text }, big: "BIG" } },
        { serial, outputs: { [HTML]: { value: HTML } } },
      ).replace('"BIG"', "12345678901234567890");
    await site.write("zürich", stateWith(1, "plain"));
    await site.write("zürich", stateWith(2, `${HTML}\u202e`));
    await site.client.call("POST /stacks/{stack}/drift/rules", {
      params: { stack: "zürich" },
      body: { address, reason: HTML },
    });
    await site.client.send("/tf/zürich", { method: "LOCK", body: Buffer.from(JSON.stringify({ ID: "1", Who: HTML })) });
    const source = `export default { name: "p", types: ["*"], check: (c) => c.fail(c.resource.attributes.id) }`;
    const page = await site.signIn("/");
    const views = {
      "/": "td",
      "/stacks/zürich": "td a",
      "/stacks/zürich/graph": ".node",
      "/stacks/zürich/changes": ".after",
      "/stacks/zürich/steps": "td a",
      "/stacks/zürich/drift?show=rules": "td",
      [`/replay#${new URLSearchParams({ source })}`]: ".story",
      [`/search?${new URLSearchParams({ value: HTML })}`]: "td a",
    };
    for (const [path, selector] of Object.entries(views)) {
      await page.goto(path);
      await page.locator(selector, { hasText: HTML }).first().waitFor();
      expect(await page.locator("main :is(img, script)").count()).toBe(0);
    }
    await page.getByRole("link", { name: "aws_vpc.main" }).click();
    await textOf(page.locator(".subject")).toBe(address);
    await textOf(page.getByRole("region", { name: "Attributes" })).toContain(`"${HTML}\\u202e"`);
    await textOf(page.getByRole("region", { name: "Attributes" })).toContain("12345678901234567890");
  });
});
