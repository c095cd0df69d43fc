import type { Area } from "../area.ts";

export const policiesArea: Area = {};
