import { defineConfig } from 'vitest/config';

const project = (name: string, testTimeout: number) => ({
  test: { name, include: [`test/${name}/*.test.ts`], testTimeout, hookTimeout: 60_000, maxConcurrency: 2 },
});

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      project('unit', 60_000),
      project('process', 240_000),
      project('hosts', 180_000),
      project('oldest', 180_000),
    ],
  },
});
