// Measures the parts named as arguments, or all of them, each as a ratio within this one run. Fails on a missed limit.
import { cpus } from 'node:os';
import { join } from 'node:path';
import { abandonment } from '../shared/machine/ending.ts';
import { entryOf } from '../shared/runtime/archive.ts';
import { appendEntry } from '../shared/store/history.ts';
import { table } from '../shared/text/display.ts';
import { unknownChoice } from '../shared/text/nearest.ts';
import { isolateThisScript } from '../test/rig/isolation.ts';
import { COMMAND_LINE } from '../test/rig/rig.ts';
import { Sandbox, writeFiles } from '../test/rig/sandbox.ts';
import { billFigures } from './bench/bill.ts';
import { callFigures } from './bench/calls.ts';
import { estimateFigures } from './bench/estimate.ts';
import { planningRun, writeLog } from './bench/fixtures.ts';
import { HOOK_HOSTS, type HookHost } from './bench/hook-commands.ts';
import { hookFigures } from './bench/hooks.ts';
import { type Figure, type Job, outputOf, peakMegabytes, timeRatio } from './bench/measure.ts';
import { PARSERS, worstGrowth } from './bench/parsers.ts';
import { planFigures } from './bench/plans.ts';
import { reviewFigures } from './bench/review.ts';
import { treeFigures } from './bench/workspace.ts';

/** Linear is 8 and quadratic 64. The garbage collector puts a linear parser's worst case well above 8. */
const HALF_OF_QUADRATIC = 32;

function reportFigures(host: HookHost, box: Sandbox): Figure[] {
  const [small, large] = [50, 200].map((megabytes): Job => {
    const home = join(box.root, `report-${megabytes}`);
    const log = join(home, 'log.jsonl');
    writeFiles(home, { 'log.jsonl': '' });
    const requests = writeLog(host, log, megabytes);
    appendEntry(home, entryOf('session', abandonment(planningRun('run', log)), Date.now()));
    const job = {
      argv: ['node', COMMAND_LINE, 'report', '--host', host.name, '--json'],
      env: { CLAUDE_CONFIG_DIR: home, CODEX_HOME: home },
    };
    if (JSON.parse(outputOf(box, job)).total.models[0].requests !== requests)
      throw new Error('The report missed requests.');
    return job;
  }) as [Job, Job];
  return [
    ['report, 200 MB log: peak MB', peakMegabytes(box, large), 150],
    ['report: time for 200 MB over 50 MB', timeRatio(box, large, small, 5), 4.5],
  ];
}

async function onEachHost(measure: (host: HookHost, box: Sandbox) => Figure[] | Promise<Figure[]>): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const host of HOOK_HOSTS) {
    const box = new Sandbox();
    try {
      for (const [name, ...rest] of await measure(host, box)) figures.push([`${host.name}: ${name}`, ...rest]);
    } finally {
      await box.close();
    }
  }
  return figures;
}

async function parserFigures(): Promise<Figure[]> {
  return Object.entries(PARSERS).map(([name, parse]) => {
    const { ratio, motif } = worstGrowth(parse);
    return [`${name} parser: time for 8 times the text (${JSON.stringify(motif)})`, ratio, HALF_OF_QUADRATIC];
  });
}

const PARTS: Record<string, () => Promise<Figure[]>> = {
  bill: billFigures,
  'claude-calls': () => callFigures('claude'),
  'codex-calls': () => callFigures('codex'),
  hooks: () => onEachHost(hookFigures),
  report: () => onEachHost(reportFigures),
  estimate: () => onEachHost((host, box) => estimateFigures(host.name, box)),
  parsers: parserFigures,
  plans: planFigures,
  review: reviewFigures,
  trees: treeFigures,
};

const named = process.argv.slice(2);
for (const name of named.filter((name) => !Object.hasOwn(PARTS, name))) {
  console.error(unknownChoice('part', name, Object.keys(PARTS)));
  process.exit(2);
}
isolateThisScript();
console.log(
  `Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}. Calls and hooks are timed in Node starts.`,
);
const misses = ([, value, limit = Infinity]: Figure): boolean => !(value <= limit);
for (const [name, measure] of Object.entries(PARTS)) {
  if (named.length > 0 && !named.includes(name)) continue;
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
