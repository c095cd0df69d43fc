export const gateRoutes = [] as const;
