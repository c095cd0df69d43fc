import { analyzersRoutes } from "./routes/analyzers.ts";
import { auditRoutes } from "./routes/audit.ts";
import { driftRoutes } from "./routes/drift.ts";
import { engineRoutes } from "./routes/engine.ts";
import { gateRoutes } from "./routes/gate.ts";
import { historyRoutes } from "./routes/history.ts";
import { operationsRoutes } from "./routes/operations.ts";
import { policiesRoutes } from "./routes/policies.ts";
import { recordingRoutes } from "./routes/recording.ts";
import { runsRoutes } from "./routes/runs.ts";
import { tokensRoutes } from "./routes/tokens.ts";
import { webRoutes } from "./routes/web.ts";

export const ROUTES = [
  ...historyRoutes,
  ...recordingRoutes,
  ...tokensRoutes,
  ...operationsRoutes,
  ...policiesRoutes,
  ...gateRoutes,
  ...analyzersRoutes,
  ...driftRoutes,
  ...runsRoutes,
  ...auditRoutes,
  ...engineRoutes,
  ...webRoutes,
] as const;
