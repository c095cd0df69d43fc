import type { Area } from "../area.ts";

export const driftArea: Area = {};
