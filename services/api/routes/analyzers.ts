export const analyzersRoutes = [] as const;
