import { accessArea } from "./access/area.ts";
import { analyzersArea } from "./analyzers/area.ts";
import type { Area } from "./area.ts";
import { auditArea } from "./audit/area.ts";
import { clusterArea } from "./cluster/area.ts";
import { driftArea } from "./drift/area.ts";
import { engineArea } from "./engine/area.ts";
import { gateArea } from "./gate/area.ts";
import { historyArea } from "./history/area.ts";
import type { Folds } from "./history/history.ts";
import { policiesArea } from "./policies/area.ts";
import { providersArea } from "./providers/area.ts";
import { recordArea } from "./record/area.ts";

/** Projections fold each event in this order. */
export function allAreas(): Area[] {
  return [
    historyArea,
    accessArea,
    recordArea,
    policiesArea,
    gateArea,
    analyzersArea,
    providersArea,
    driftArea,
    auditArea,
    engineArea,
    clusterArea,
  ];
}

export function allFolds(): Folds {
  return {
    projections: allAreas().flatMap((area) => area.projections ?? []),
    followers: allAreas().flatMap((area) => area.followers ?? []),
  };
}
