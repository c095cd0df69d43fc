export const driftRoutes = [] as const;
