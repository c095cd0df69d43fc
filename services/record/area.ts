import type { Area } from "../area.ts";

export const recordArea: Area = {};
