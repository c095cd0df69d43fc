import type { Area } from "../area.ts";

export const engineArea: Area = {};
