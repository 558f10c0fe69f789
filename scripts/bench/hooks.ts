// One PostToolUse hook of an executor at work in a small repository.
import { join } from 'node:path';
import { IDLE_SESSION } from '../../shared/machine/session.ts';
import { projectionOf } from '../../shared/runtime/projection.ts';
import { codeCacheFolder, NOTES_FOLDER } from '../../shared/store/paths.ts';
import { writeState } from '../../shared/store/state-file.ts';
import { readSession, updateSession } from '../../shared/store/store.ts';
import { EXAMPLE_FILES } from '../../test/rig/example.ts';
import { type Sandbox, writeFiles } from '../../test/rig/sandbox.ts';
import { MODEL, waitingRun, workingRun, writeLog } from './fixtures.ts';
import { type HookHost, hookCommand, toolPayload } from './hook-commands.ts';
import { BARE_NODE, type Figure, type Job, outputOf, peakMegabytes, timeRatio } from './measure.ts';

const PAIRS = 61;
const FEW_PAIRS = 15;
const SESSION = 'armed';

/** A test runner's output. Quotes and wide characters cost more than other bytes. */
function testLog(megabytes: number): string {
  const passes = '  ✓ test/store.test.js > keeps its notes in order after a restart (12 ms)\n'.repeat(9);
  const lines = `${passes}  × test/page.test.js > expected "Notes" in the title, but found none\n`;
  return lines.repeat(Math.ceil((megabytes << 20) / Buffer.byteLength(lines)));
}

export async function hookFigures(host: HookHost, box: Sandbox): Promise<Figure[]> {
  const home = join(box.home, host.folder);
  const log = join(box.root, 'log.jsonl');
  const hook = (fields: object = {}): Job => ({
    ...hookCommand(host, 'PostToolUse'),
    input: JSON.stringify({ ...toolPayload(SESSION, box.project), transcript_path: log, model: MODEL, ...fields }),
  });
  const store = (runs: number): void => {
    const others = Array.from({ length: runs - 1 }, (_, index) => `other-${index}`);
    writeFiles(home, Object.fromEntries(others.map((session) => [`${NOTES_FOLDER}/${session}`, ''])));
    writeState(home, new Map(others.map((id) => [id, waitingRun(id, log)])));
    const session = { ...IDLE_SESSION, run: { ...workingRun(SESSION, log), project: box.project } };
    updateSession(home, SESSION, () => ({ session, projection: projectionOf(session, '') }));
  };
  const inRun = (runs: number, job: Job, pairs = PAIRS): number => {
    store(runs);
    // A run's files differ from those that it began with.
    outputOf(box, hook());
    writeFiles(box.project, { 'src/store.js': `// ${performance.now()}\n` });
    outputOf(box, hook());
    const ratio = timeRatio(box, job, BARE_NODE, pairs);
    const { run } = readSession(home, SESSION);
    if (run?.phase !== 'working' || run.files.changed.length !== 1) throw new Error('The hook missed the run.');
    return ratio;
  };
  writeFiles(box.project, EXAMPLE_FILES);
  await box.commitAll(box.project);
  writeLog(host, log, 1, box.project);
  const read = hook(
    host.name === 'codex'
      ? { tool_input: { command: 'cat package.json' } }
      : { tool_name: 'Read', tool_input: { file_path: 'package.json' } },
  );
  const figures: Figure[] = [
    ['a command, the first after an install', inRun(10, { ...hook(), deleteFirst: codeCacheFolder(home) }, FEW_PAIRS)],
    ['a command, 1,000 stored runs', inRun(1000, hook()), 4],
    ['no run in this session, 1,000 in others', timeRatio(box, hook({ session_id: 'idle' }), BARE_NODE, PAIRS), 0.2],
    ['a command, 10 stored runs', inRun(10, hook()), 4],
    ['peak memory, 10 stored runs', peakMegabytes(box, hook()) / peakMegabytes(box, BARE_NODE), 1.5],
    ['a read', inRun(10, read)],
    ['a command with a 10 MB result', inRun(10, hook({ tool_response: 'x'.repeat(10 << 20) })), 10],
    ['a command with 10 MB of test output', inRun(10, hook({ tool_response: testLog(10) }))],
  ];
  writeLog(host, log, 200, box.project);
  return [...figures, ['a command, 200 MB log', inRun(10, hook(), FEW_PAIRS)]];
}
