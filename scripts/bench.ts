// Runs the benchmarks named as arguments, or all of them. It fails if a figure misses its limit.
import { cpus } from 'node:os';
import { table } from '../shared/text/display.ts';
import { unknownChoice } from '../shared/text/nearest.ts';
import { isolateThisScript } from '../test/rig/isolation.ts';
import { claudeBillFigures, codexBillFigures } from './bench/bill.ts';
import { callFigures } from './bench/calls.ts';
import { logFigures } from './bench/logs.ts';
import type { Figure } from './bench/measure.ts';
import { snapshotFigures } from './bench/snapshots.ts';

const PARTS: Record<string, () => Promise<Figure[]>> = {
  'bill-claude': claudeBillFigures,
  'bill-codex': codexBillFigures,
  'calls-claude': () => callFigures('claude'),
  'calls-codex': () => callFigures('codex'),
  snapshots: snapshotFigures,
  logs: logFigures,
};

/** The parts that an argument selects. For example, `bill` selects `bill-claude` and `bill-codex`. */
const partsNamed = (name: string): string[] =>
  Object.keys(PARTS).filter((part) => part === name || part.startsWith(`${name}-`));

const named = process.argv.slice(2);
for (const name of named.filter((name) => partsNamed(name).length === 0)) {
  console.error(unknownChoice('part', name, Object.keys(PARTS)));
  process.exit(2);
}
isolateThisScript();
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}. Every model is scripted.`);
const misses = ([, value, limit = Infinity]: Figure): boolean => !(value <= limit);
for (const [name, measure] of Object.entries(PARTS)) {
  if (named.length > 0 && !named.flatMap(partsNamed).includes(name)) continue;
  const figures = await measure();
  const rows = figures.map((figure) => [
    figure[0],
    figure[1].toFixed(2),
    String(figure[2] ?? ''),
    misses(figure) ? 'MISSED' : '',
  ]);
  console.log(`\n${table([[name, 'measured', 'limit'], ...rows])}`);
  if (figures.some(misses)) process.exitCode = 1;
}
