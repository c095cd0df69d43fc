import type { Area } from "../area.ts";

export const analyzersArea: Area = {};
