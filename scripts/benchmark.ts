// Runs `prewalk benchmark` from a checkout. The project's own benchmarks are in bench.ts.
import { start } from './cli/start.ts';

void start('benchmark');
