export const policiesRoutes = [] as const;
