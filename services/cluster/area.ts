import type { Area } from "../area.ts";

export const clusterArea: Area = {};
