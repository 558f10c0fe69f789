// Reads the session's note in-process, and keeps the host set up as the note says.
import { PLAN_TOOL, PLAN_TOOL_NAME } from '../../../shared/plan/tool.ts';
import type { Note } from '../../../shared/store/note.ts';
import type { Engine } from './api.ts';
import { isWindows, runNode } from './node.ts';
import { state } from './state.ts';

/** A skill waits for the turn to end. A command that the module registers need not, but it needs a name of its own. */
export const MID_TURN_STATUS = 'pw-progress';

/** On Windows the host goes by USERPROFILE, whatever HOME says. With neither, only Node can find the home. */
async function userHome($: Engine): Promise<string> {
  const named = (!(await isWindows($)) && (await $.env.get('HOME'))) || (await $.env.get('USERPROFILE'));
  return named || (await runNode($, ['-p', 'os.homedir()']).catch(() => '')).trim();
}

export async function homeFolder($: Engine): Promise<string> {
  state.home ??=
    (await $.env.get('PREWALK_LIVE_HOME')) || (await $.env.get('CLAUDE_CONFIG_DIR')) || `${await userHome($)}/.claude`;
  return state.home;
}

export async function noteFile($: Engine, session: string): Promise<string> {
  return `${await homeFolder($)}/prewalk-active/${session}`;
}

/** A rule of the user's can keep the tool from the model, and an older host cannot add one at all. */
export async function offerPlanTool($: Engine): Promise<void> {
  if (state.set.planTool) return;
  try {
    const tool = await $.tool.register({ ...PLAN_TOOL, title: 'Plan', isDeferred: false });
    if ((await $.tool.list()).some(({ name }) => name === PLAN_TOOL_NAME)) state.set.planTool = tool;
    else await tool.dispose?.();
  } catch {
    // The planner is then asked to end a turn with its plan.
  }
}

async function followPlanTool($: Engine, isWanted: boolean): Promise<void> {
  if (isWanted) return offerPlanTool($);
  const { planTool } = state.set;
  state.set.planTool = null;
  await planTool?.dispose?.();
}

/** The host would compact by the planner's window, which may be past the end of the executor's. */
async function followPin($: Engine, pin: Note['pin']): Promise<void> {
  const { window } = state.set;
  if ((pin !== null) === (window !== null)) return;
  const users = window ? window.users : await $.env.get('CLAUDE_CODE_AUTO_COMPACT_WINDOW');
  state.set.window = pin && { users };
  const description = 'Show where the run stands, without waiting for the turn to end';
  if (pin) await $.command.register({ name: MID_TURN_STATUS, description, immediate: true }).catch(() => {});
  const size = pin?.window ? String(Math.min(pin.window, Number(users) || Infinity)) : users;
  await $.env.set('CLAUDE_CODE_AUTO_COMPACT_WINDOW', size);
}

async function storedNote($: Engine, mustExist: boolean): Promise<Note | null> {
  const file = await noteFile($, state.session);
  try {
    return mustExist || (await $.fs.exists(file)) ? JSON.parse(await $.fs.read(file)) : null;
  } catch {
    // A damaged or lost note is written afresh by the next event that reaches Node.
    return { hears: 'run', takes_plan: true } as Note;
  }
}

/**
 * Null in a session that needs nothing. Naming the session in the environment silences the command hooks.
 * Only Node ends a run, so a run's note can be gone only `afterNode`.
 */
export async function readNote($: Engine, afterNode = false): Promise<Note | null> {
  const session = await $.session.id();
  if (session !== state.session) {
    if (await $.env.get('PREWALK_HEADLESS')) return null;
    Object.assign(state, {
      session,
      cleared: state.session || undefined,
      queued: [],
      record: [],
      transcript: undefined,
      note: null,
      usesPrewalk: false,
    });
    await $.env.set('PREWALK_MODULE_SESSION', session);
  }
  const note = await storedNote($, !afterNode && state.note?.hears === 'run');
  state.note = note;
  state.usesPrewalk ||= note !== null;
  if ((note?.status ?? null) !== state.set.status) {
    state.set.status = note?.status ?? null;
    $.ui.status(state.set.status ?? undefined);
  }
  await followPin($, note?.pin ?? null);
  await followPlanTool($, note?.takes_plan === true);
  return note;
}
