import type { Hono } from "hono";
import type { Env } from "../api/app.ts";
import type { Core } from "../core.ts";

export function mountWeb(_app: Hono<Env>, _core: Core): void {}
