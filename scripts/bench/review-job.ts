// Reads a run's changes in a process of its own, as a hook does. It prints what the benchmark checks.
import { readFileSync, writeSync } from 'node:fs';
import { changesForReview, inspect, workSoFar } from '../../shared/runtime/inspection.ts';

const { home, run } = JSON.parse(readFileSync(0, 'utf8'));
const results = [inspect(home, run, ['npm test']), changesForReview(home, run), workSoFar(home, run)] as const;
writeSync(1, JSON.stringify({ patch: results[1].patch.length, brief: String(results[2] || '').length }));
