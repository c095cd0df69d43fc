import type { Area } from "../area.ts";

export const auditArea: Area = {};
