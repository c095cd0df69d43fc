export const engineRoutes = [] as const;
