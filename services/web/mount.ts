import { readdirSync, readFileSync } from "node:fs";
import type { Hono } from "hono";
import { etag } from "hono/etag";
import { getMimeType } from "hono/utils/mime";
import { Problem } from "../../model/problem.ts";
import type { Env } from "../api/app.ts";
import { reply } from "../api/replies.ts";
import type { Core } from "../core.ts";
import { packagePath } from "../package-root.ts";

const PAGES = ["/", "/stacks/*", "/replay", "/search"];

const HEADERS = {
  "cache-control": "no-cache",
  "content-security-policy": [
    "default-src 'none'",
    ...["script", "style", "img", "connect"].map((kind) => `${kind}-src 'self'`),
    ...["base-uri", "form-action", "frame-ancestors", "trusted-types"].map((name) => `${name} 'none'`),
    "require-trusted-types-for 'script'",
  ].join("; "),
  "cross-origin-opener-policy": "same-origin",
  "referrer-policy": "same-origin",
};

/** The web UI's static files, which hold no data and so need no token. */
export function mountWeb(app: Hono<Env>, core: Core): void {
  const serve = (name: string): Response => {
    const content = core.use(readAssets).get(name);
    if (!content) throw new Problem("not-found", "there is no such file");
    const response = reply(content, getMimeType(name)!);
    for (const [header, value] of Object.entries(HEADERS)) response.headers.set(header, value);
    return response;
  };
  app.on("GET", PAGES, () => serve("index.html"));
  app.get("/assets/:name", etag(), (c) => serve(c.req.param("name")));
}

function readAssets(): Map<string, string> {
  const folder = packagePath("dist", "web");
  return new Map(readdirSync(folder).map((name) => [name, readFileSync(`${folder}/${name}`, "utf8")]));
}
