import type { Area } from "../area.ts";

export const providersArea: Area = {};
