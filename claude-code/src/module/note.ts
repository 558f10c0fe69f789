// Reads the session's note (see shared/store/note.ts) without starting Node. It then sets the host up as the note says:
// the status line, prewalk's two tools, and the size at which the host compacts.
import { PLAN_TOOL, PLAN_TOOL_NAME } from '../../../shared/plan/tool.ts';
import type { Note } from '../../../shared/store/note.ts';
import { WORK_TOOL_NAME } from '../names.ts';
import type { Engine } from './api.ts';
import { findNode } from './node.ts';
import { state } from './state.ts';

/**
 * A command that shows the status in the middle of a turn. `pw-status` cannot, since a skill waits for the turn to end.
 */
export const PROGRESS_COMMAND = 'pw-progress';

const WORK_TOOL = { name: 'work', description: 'Only prewalk itself calls this. Never call it.' };

async function findUserHome($: Engine): Promise<string> {
  // On Windows the host goes by USERPROFILE, whatever HOME says.
  const isWindows = (await $.env.get('OS')) === 'Windows_NT';
  const named = (!isWindows && (await $.env.get('HOME'))) || (await $.env.get('USERPROFILE'));
  return named || (await $.process.run([await findNode($), '-p', 'os.homedir()'])).stdout.trim();
}

/** The id under which the session's run is stored. `prewalk run` sets another for a conversation that it has copied. */
export async function storedId($: Engine): Promise<string> {
  return (await $.env.get('PREWALK_SESSION')) || $.session.id();
}

export async function noteFile($: Engine, session: string): Promise<string> {
  state.home ??=
    (await $.env.get('PREWALK_LIVE_HOME')) ||
    (await $.env.get('CLAUDE_CONFIG_DIR')) ||
    `${await findUserHome($)}/.claude`;
  return `${state.home}/prewalk-active/${session}`;
}

/**
 * Adds the plan tool and the `work` tool, and returns whether the `work` tool is listed: a rule of the user's can keep
 * either out. Once a run has used them they stay until /clear, since the host folds away the rows of a removed tool.
 */
export async function addTools($: Engine): Promise<boolean> {
  if (state.tools.length > 0) return true;
  state.tools = [
    await $.tool.register({ ...PLAN_TOOL, title: 'Plan', isDeferred: false }),
    await $.tool.register({ ...WORK_TOOL, title: 'prewalk', isDeferred: false }),
  ];
  const listed = (await $.tool.list()).map(({ name }) => name);
  state.hasPlanTool = listed.includes(PLAN_TOOL_NAME);
  state.hasUnlistedTools = state.hasPlanTool;
  return listed.includes(WORK_TOOL_NAME);
}

export async function removeTools(): Promise<void> {
  for (const tool of state.tools.splice(0)) await tool.dispose();
  state.hasPlanTool = false;
  state.hasUnlistedTools = false;
}

/**
 * Sets the host up when an executor starts, and puts the user's setting back when it ends. The host is made to compact
 * within the executor's context window, since it would otherwise go by the planner's.
 */
async function setUpForExecutor($: Engine, pin: Note['pin']): Promise<void> {
  const saved = state.usersWindow;
  if (pin && !saved) {
    const usersSize = await $.env.get('CLAUDE_CODE_AUTO_COMPACT_WINDOW');
    state.usersWindow = { size: usersSize };
    const size = pin.window ? String(Math.min(pin.window, Number(usersSize) || Infinity)) : usersSize;
    await $.env.set('CLAUDE_CODE_AUTO_COMPACT_WINDOW', size);
    const description = 'Show where the run stands, without waiting for the turn to end';
    await $.command.register({ name: PROGRESS_COMMAND, description, immediate: true }).catch(() => {});
  } else if (!pin && saved) {
    state.usersWindow = null;
    await $.env.set('CLAUDE_CODE_AUTO_COMPACT_WINDOW', saved.size);
  }
}

async function loadNote($: Engine): Promise<Note | null> {
  const file = await noteFile($, await storedId($));
  if (!(await $.fs.exists(file))) return null;
  const note = await $.fs
    .read(file)
    .then(JSON.parse)
    .catch(() => null);
  // A note that is damaged, or from an older version, counts as a run's. The next event then reaches Node, which
  // rewrites it.
  return Array.isArray(note?.items) ? note : ({ hears: 'run', takes_plan: true, pin: null } as Note);
}

/** Returns the note, which is null in a session that needs nothing of prewalk. */
export async function readNote($: Engine): Promise<Note | null> {
  const note = await loadNote($);
  state.note = note;
  state.usesPrewalk ||= note !== null;
  if ((note?.status ?? null) !== state.status) {
    state.status = note?.status ?? null;
    $.ui.status(state.status ?? undefined);
  }
  await setUpForExecutor($, note?.pin ?? null);
  if (note?.takes_plan) await addTools($);
  return note;
}
