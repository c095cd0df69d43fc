import { chromium } from "playwright-core";
import { afterEach, expect } from "vitest";
import { startServer } from "../services/api/server.ts";
import { onCleanUp, openApp } from "./harness.ts";
import { findTool } from "./tools.ts";

const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

const PATIENCE_MS = 60_000;

let browser;
const contexts = [];
const faults = [];

// Every test also shows that its pages threw nothing, broke no rule of the CSP and asked no other host.
afterEach(async () => {
  for (const context of contexts.splice(0)) await context.close();
  expect(faults.splice(0)).toEqual([]);
});

/** What the pages have done wrong so far, for a test that provokes it. */
export const takeFaults = () => faults.splice(0);

/** An app with a server, and the means to open it in Chromium. */
export async function openSite({ tls, ...options } = {}) {
  const app = await openApp(options);
  const { url, stop } = await startServer(app.core, { host: "127.0.0.1", port: 0, tls });
  onCleanUp(stop);
  if (!browser) {
    browser = await chromium.launch({ executablePath: findTool("chromium"), args: QUIET });
    onCleanUp(() => browser.close());
  }
  const visit = async (path, options) => {
    const context = await browser.newContext({ baseURL: url, ignoreHTTPSErrors: Boolean(tls), ...options });
    contexts.push(context);
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("request", (request) => request.url().startsWith(url) || faults.push(`asked for ${request.url()}`));
    await page.exposeFunction("reportViolation", (directive) => faults.push(`CSP: ${directive}`));
    await page.addInitScript(
      `addEventListener("securitypolicyviolation", (e) => reportViolation(e.violatedDirective))`,
    );
    await page.goto(path);
    return page;
  };
  const signIn = async (path, { role = "admin", token, ...options } = {}) => {
    const page = await visit(path, options);
    await page.getByLabel("Token").fill(token ?? (await app.token(role)));
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Sign out" }).waitFor();
    return page;
  };
  return { ...app, url, visit, signIn };
}

/** An assertion that waits for the page. */
export const eventually = (read) => expect.poll(read, { timeout: PATIENCE_MS });

export const textOf = (locator) => eventually(() => locator.allInnerTexts().then((all) => all.join("\n")));
