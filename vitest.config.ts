import { defineConfig } from 'vitest/config';

/** These build their cases with `sh`, or assert file modes. */
const NEED_POSIX = ['store'].map((name) => `test/unit/${name}.test.ts`);
const exclude = process.platform === 'win32' ? NEED_POSIX : [];

const project = (name: string, testTimeout: number) => ({
  test: {
    name,
    include: [`test/${name}/*.test.ts`],
    exclude,
    testTimeout,
    hookTimeout: 60_000,
    maxConcurrency: 2,
    // Loading the source again for each file takes longer than most unit tests. Only process tests mock a module.
    isolate: name === 'process',
    unstubEnvs: true,
    restoreMocks: true,
  },
});

export default defineConfig({
  test: {
    // A host test spends much of its time waiting, so even two cores keep four going.
    maxWorkers: 4,
    projects: [
      project('unit', 60_000),
      project('adapters', 60_000),
      project('process', 240_000),
      project('hosts', 180_000),
      project('facts', 180_000),
      project('oldest', 180_000),
    ],
  },
});
