// Pieces of request and reply schemas that several routes share.
import * as z from "zod";
import { ACTIONS, MODES } from "../../model/resource.ts";

const MAX_PAGE = 5000;

export const paging = {
  limit: z.coerce.number<number>().int().min(1).max(MAX_PAGE).default(500),
  cursor: z.string().optional().describe("The `next` of the page before"),
};

export const next = z.string().optional().describe("The cursor of the next page; missing on the last");

export const at = z.string().describe("A deployment's number, `v` and an event's version, or a time");

export const flag = z.stringbool().optional();

export const time = z.string().describe("ISO 8601, in UTC");

export const value = z.unknown().describe('Any JSON value. A hidden one is {"$secret": "<digest>"}');

export const point = z.object({
  deployment: z.number(),
  version: z.number().optional(),
  time: time.optional(),
  instant: time.optional().describe("What a time in the request was read as"),
});

export const resourceName = {
  address: z.string(),
  deposed: z.string().optional(),
  type: z.string(),
  mode: z.enum(MODES),
};

export const attributeChange = z.object({ path: z.string(), before: value, after: value });

export const change = z.object({
  ...resourceName,
  action: z.enum(ACTIONS),
  movedFrom: z.string().optional(),
  tainted: z.boolean().optional(),
  attributes: z.array(attributeChange),
});

export const origin = { deployment: z.number(), actor: z.string(), time, who: z.string().optional() };
