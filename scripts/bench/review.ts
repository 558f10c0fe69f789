import { join } from 'node:path';
import { heldOpenArguments } from '../../shared/hooks/arguments.ts';
import { IDLE_SESSION } from '../../shared/machine/session.ts';
import { projectionOf } from '../../shared/runtime/projection.ts';
import { updateSession } from '../../shared/store/store.ts';
import { takeSnapshot } from '../../shared/workspace/snapshot.ts';
import { Sandbox, writeFiles } from '../../test/rig/sandbox.ts';
import { ROOT } from '../root.ts';
import { workingRun } from './fixtures.ts';
import { type Figure, outputOf, peakMegabytes } from './measure.ts';

const SHAPES: [name: string, files: number, bytes: number][] = [
  ['one file of 50 MB', 1, 50e6],
  ['13 files of 4 MB', 13, 4e6],
  ['5,000 files of 10 kB', 5000, 10e3],
];
const LINE_BYTES = 40;
const SESSION = 'session';
const PLANNER = { model: 'planner', effort: null };

/** The call that made the change, the stop at which the executor hears the doubts, and the one that begins the review. */
function eventsIn(project: string): string {
  const shell = { command: 'node rewrite.js', folder: project, status: 'passed', output: '' };
  const call = { type: 'tool_finished', agent: null, shell, read: [], wrote: [], mayWrite: true, job: null };
  const event = (hook_event_name: string, queued: object[] = []): string => {
    const module = { project, model: PLANNER.model, hasPlanTool: true, queued };
    return `${JSON.stringify({ hook_event_name, session_id: SESSION, cwd: project, last_assistant_message: 'PREWALK_COMPLETE', module })}\n`;
  };
  return event('ModuleReports', [call]) + event('Stop') + event('Stop');
}

/**
 * Every line of every test is rewritten, and the work is committed, so that git holds both sides of each file.
 * The process that Claude Code's module holds open does the most, since it lives for the whole turn.
 */
async function shapeFigure(box: Sandbox, [name, count, bytes]: (typeof SHAPES)[number]): Promise<Figure> {
  const [project, home] = [join(box.root, `project-${count}`), join(box.root, `host-${count}`)];
  const paths = Array.from({ length: count }, (_, index) => `test/part-${index}.test.js`);
  const commit = async (value: number, previous: string | null): Promise<string> => {
    for (const [file, path] of paths.entries()) {
      const line = (_: unknown, row: number): string =>
        `expect(f(${file}, ${row})).toBe(${value});`.padEnd(LINE_BYTES - 1);
      writeFiles(project, { [path]: `${Array.from({ length: bytes / LINE_BYTES }, line).join('\n')}\n` });
    }
    await box.mustRun('git', ['-C', project, 'init', '--quiet']);
    await box.commitAll(project);
    return takeSnapshot(home, project, [], previous).id;
  };
  const from = await commit(1, null);
  await commit(2, from);
  const fresh = workingRun(SESSION, '');
  const files = { ...fresh.files, base: from, handoff: from, last: from };
  const session = { ...IDLE_SESSION, run: { ...fresh, project, files, plan: null, planner: PLANNER } };
  const store = (): unknown => updateSession(home, SESSION, () => ({ session, projection: projectionOf(session, '') }));
  const job = {
    argv: ['node', ...heldOpenArguments(join(ROOT, 'claude-code/dist/start.cjs'))],
    env: { CLAUDE_CONFIG_DIR: home },
    input: eventsIn(project),
  };
  store();
  const last = outputOf(box, job).trimEnd().split('\n').at(-1) ?? '';
  const { length = 0 } = /diff --git a\/test\/part-.*/s.exec(JSON.parse(last).question?.prompt ?? '')?.[0] ?? '';
  if (!(length > 0 && length < 80_000))
    throw new Error(`The review request of ${name} is empty or too long: ${last.slice(-700)}`);
  store();
  return [`the hook process, from the change to the review request, ${name}: peak MB`, peakMegabytes(box, job), 150];
}

export async function reviewFigures(): Promise<Figure[]> {
  const box = new Sandbox();
  try {
    const figures: Figure[] = [];
    for (const shape of SHAPES) figures.push(await shapeFigure(box, shape));
    return figures;
  } finally {
    await box.close();
  }
}
