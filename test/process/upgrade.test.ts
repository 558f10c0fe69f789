// Every run that 0.5.0 or 0.6.0 stored is driven to its end by this version.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { agentOf, launchOf } from '../../shared/machine/shift.ts';
import { pendingCheck } from '../../shared/machine/view.ts';
import { readHistory } from '../../shared/store/history.ts';
import { EDIT_1, EDIT_3, EXAMPLE_FILES, TASK_2 } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { DONE, PACKET } from '../support/machine.ts';
import { layOut } from '../support/released.ts';
import { IN_GIT, projectWith } from '../support/repository.ts';
import { Session } from '../support/session.ts';

const FIXTURES = join(ROOT, 'test/fixtures');
const STATE = 'prewalk-state.json';
const MOST_TURNS = 8;

const read = (...path) => (existsSync(join(...path)) ? readFileSync(join(...path), 'utf8') : '');
const OLD_HISTORY = read(FIXTURES, 'schema-5/claude-history/prewalk-runs.jsonl');
const RUNS = ['schema-5', 'schema-6'].flatMap((schema) =>
  readdirSync(join(FIXTURES, schema))
    .filter((name) => read(FIXTURES, schema, name, STATE).includes('"phase"'))
    .map((name) => [schema, name]),
);

function opened(schema, name) {
  const project = projectWith(':');
  if (schema === 'schema-6') {
    layOut(`${schema}/${name}`, {
      home: project.home,
      project: project.root,
      session: 'session',
      hostPid: process.pid,
    });
    return new Session(project);
  }
  const state = read(FIXTURES, schema, name, STATE)
    .replaceAll('/sandbox/home/project', project.root)
    .replace(/(?<="host_pid":)\d+/g, `${process.pid}`);
  writeFiles(project.home, { [STATE]: state });
  writeFiles(project.root, EXAMPLE_FILES);
  project.sh(IN_GIT);
  writeFiles(project.root, { [EDIT_1.write]: EDIT_1.content });
  return new Session(project, Object.keys(JSON.parse(state))[0]);
}

const report = (session, input) => session.act((dispatcher) => dispatcher.dispatch(input));

async function launch(session, shift) {
  if (launchOf(shift)?.kind === 'manual-model') {
    session.model = { model: shift.executor.model, effort: null };
    return session.type('/pw-resume');
  }
  const call = launchOf(shift).call ?? 'call';
  await report(session, { type: 'launch_requested', launchToken: shift.token, call, agent: null });
  return report(session, { type: 'launch_succeeded', call, agent: `agent-${shift.token}` });
}

/** Does what the user, the host or the model at work would do next. */
async function goOn(session) {
  const { run, cwd } = session;
  const pending = pendingCheck(run);
  if (pending) return session.checkEnded(pending.command);
  if (run.phase === 'waiting' || run.phase === 'due') return session.type('/pw-go');
  if (run.phase === 'starting') return launch(session, run.shift);
  const edits = run.phase === 'planning' ? [EDIT_1] : [TASK_2[0], EDIT_3];
  for (const { write, content } of edits)
    if (read(cwd, write) !== content) await session.write(write, content, run.shift ? agentOf(run.shift) : null);
  return run.phase === 'planning' ? session.stop(PACKET) : session.stop(DONE, agentOf(run.shift));
}

test('both releases left runs to finish', () => {
  expect(['schema-5', 'schema-6'].map((schema) => RUNS.filter(([of]) => of === schema).length)).toEqual([10, 23]);
});

test.each(RUNS)('%s/%s is not rewritten by reading, and ends verified', async (schema, name) => {
  const session = opened(schema, name);
  const { home } = session.project;
  writeFiles(home, { 'prewalk-runs.jsonl': OLD_HISTORY });
  const [{ id }, stored] = [session.run, read(home, STATE)];
  for (const reading of ['/pw-status', '/pw-report --since 2020-01-01']) await session.type(reading);
  expect(read(home, STATE)).toBe(stored);

  const said = [];
  while (session.run && said.length < MOST_TURNS) said.push(await goOn(session));
  expect(readHistory(home).at(-1), said.join('\n')).toMatchObject({ id, outcome: 'complete', evidence: 'verified' });
  expect(read(home, 'prewalk-runs.jsonl').slice(0, OLD_HISTORY.length)).toBe(OLD_HISTORY);
});
