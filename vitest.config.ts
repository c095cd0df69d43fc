import { defineConfig } from "vitest/config";

const SUITES = ["browser", "cluster", "faults"];

// `name.test.ts` runs in `npm test`; `name.SUITE.test.ts` runs in `npm run test:SUITE`.
const project = (name: string, include: string, exclude: string[] = []) => ({
  test: {
    name,
    include: [include],
    exclude: ["node_modules", "dist", ".lab", ...exclude],
    testTimeout: 120_000,
    hookTimeout: 180_000,
  },
});

export default defineConfig({
  test: {
    globalSetup: "test/setup.ts",
    maxWorkers: 2,
    projects: [
      project("main", "**/*.test.ts", [`**/*.{${SUITES.join(",")}}.test.ts`]),
      ...SUITES.map((suite) => project(suite, `**/*.${suite}.test.ts`)),
    ],
  },
});
