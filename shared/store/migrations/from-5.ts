// Converts the runs and notes of 0.5.0 (schema 5) straight to schema 7, whose field names from-7.ts explains. That
// release took no snapshots, so the project's files are known only from the next snapshot on.

import type { Loose } from './loose.ts';

const EXCUSE = 'the planner could not check task 1: ';
const NEW_ATTEMPT = { role: 'executor', words: null, executor: null, packet: false, continues: false };

const NO_FILES = {
  ...{ base: null, handoff: null, last: null, root: null, checkouts: [], tree: '' },
  ...{ change_count: 0, unseen: 0, changed_at: 0, changed: [], changed_since_handoff: false },
  ...{ earlier: null, worked_unseen: false, authored: [], by_products: [], spans: [] },
  ...{ own: [], unclaimed: [], unlooked: [], had_job: false, last_at: 0 },
  ...{ exact: true, git_missing: false, lost: false, fault: null },
};

const reasonFrom = (text: string): Loose => ({ kind: /interrupted/.test(text) ? 'interrupt' : 'gone', text });

function planOf({ checkpoint, observations, project }: Loose): Loose {
  const { plan, packet, warning, in_context, handed_off_at } = checkpoint;
  const hasPassed = (command: string): boolean =>
    observations.some(
      (seen: Loose) => seen.command === command && seen.status === 'passed' && seen.at > (handed_off_at ?? Infinity),
    );
  const items = plan.map(({ text, done, check, commands }: Loose, at: number) => {
    const passed = at === 0 ? warning === null : commands.every(hasPassed);
    const checkedState = passed ? 'passed' : 'open';
    return { number: at + 1, text, check, commands, ticked: done, state: commands.length ? checkedState : 'by_hand' };
  });
  const isExcuse = warning?.startsWith(EXCUSE) || warning?.includes('Python plugin');
  const excuse = isExcuse ? warning.replace(EXCUSE, '') : null;
  return { items, notes: '', folder: project ?? '', packet, excuse, in_context };
}

/** Converts an attempt. A past attempt lacks most of the fields that the current one has. */
function attemptOf(attempt: Loose, executor: Loose, requested_at: number): Loose {
  const { route, agent_id: agent, call_id: call = null, launched: accepted = false } = attempt;
  return {
    ...NEW_ATTEMPT,
    attempt: attempt.number,
    token: attempt.token ?? '',
    requested_at,
    started_at: attempt.started_at ?? null,
    host_pid: attempt.host_pid ?? null,
    turn_id: attempt.turn_id ?? null,
    log: attempt.log ?? null,
    executor,
    model_seen: attempt.model_seen,
    context: attempt.context ?? 'full',
    effort: attempt.effort_applied ? executor.effort : null,
    window: null,
    alternative: null,
    launch: route === 'spawn' ? { kind: 'call', agent, call, accepted } : { kind: route },
  };
}

function workOf(old: Loose): Loose {
  return {
    state: old.phase === 'stale' ? 'silent' : 'active',
    reminders: old.attempt?.reminders ?? 0,
    needs_brief: old.needs_refresher,
    ...{ requests: 0, failures: 0, asked: [], jobs: [], has_claimed: false, told_to_end: false },
  };
}

function phaseOf(old: Loose): Loose {
  const waiting = { phase: 'waiting', next: NEW_ATTEMPT, talk: { kind: 'announced' }, edited: [] };
  switch (old.phase) {
    case 'planning': {
      const stage = old.last_error ? { kind: 'stalled', reason: reasonFrom(old.last_error) } : { kind: 'open' };
      return { phase: 'planning', work: workOf(old), stage, edits: 0, edits_at_first_check: null, revising: false };
    }
    case 'incomplete':
      return { ...waiting, why: reasonFrom(old.last_error ?? 'the attempt ended') };
    case 'checkpoint_ready':
      if (old.advances) return { phase: 'due', next: NEW_ATTEMPT, halted: false };
      return { ...waiting, why: { kind: 'checkpoint' } };
    case 'handoff_requested':
    case 'executor_running':
    case 'stale': {
      const attempt = attemptOf(old.attempt, old.settings.executor, old.attempt.requested_at);
      return { phase: attempt.started_at === null ? 'starting' : 'working', shift: attempt, work: workOf(old) };
    }
    default:
      throw new Error(`Schema 5 has no phase ${old.phase}.`);
  }
}

export function runFrom5(old: Loose): Loose {
  const { id, task, project, workspace_id, planner, created_at, last_event_at, files_read, logs, context_tokens } = old;
  const checkpoint = old.phase === 'planning' ? null : old.checkpoint;
  const handed_off_at = checkpoint?.handed_off_at ?? null;
  return {
    schema_version: 7,
    ...{ id, task, project, workspace_id, planner, created_at, last_event_at, files_read, logs, context_tokens },
    origin: 'typed',
    // In 0.5.0 the planner was always told to finish task 1.
    config: { checks: [], keep_on_planner: [], auto: 'off', max_rescues: 2, ...old.settings, handoff_at: 'task-1' },
    executor: old.settings.executor,
    handed_off_at,
    plan: old.phase === 'planning' ? null : planOf(old),
    // An empty `handoff` stands for a snapshot that was never taken.
    files: { ...NO_FILES, changed: checkpoint?.changed_files ?? [], handoff: handed_off_at === null ? null : '' },
    shell: { runner: null, kind: 'posix', cwd: '' },
    review: { verdict: null, reworks: [], doubts: [], failure: null },
    shifts: old.past_attempts.map(({ model, reason, ...attempt }: Loose) => ({
      ...attemptOf(attempt, { model, effort: null, resolved: model }, created_at),
      ended_at: last_event_at,
      reason: reasonFrom(reason),
    })),
    ...{ results: [], doubts: [], warned: [], planner_edits: [], words: [], unlogged: [], asides: [] },
    ...{ invocation: null, last_request: null, planner_read_at: null, setback_at: null, last_words: '', spent_usd: 0 },
    ...phaseOf(old),
  };
}

export function noteFrom5({ swapped, comeback, held, review, open_receipt }: Loose): Loose {
  const finishedSwap = comeback && { own: { model: comeback.own, effort: null }, lent: comeback.from, owed: false };
  return {
    schema_version: 7,
    loan: swapped ? { own: swapped.own, lent: [swapped.from], owed: true } : finishedSwap,
    auto: null,
    watch: null,
    outbox: held.map((text: string) => ({ kind: 'text', text })),
    prompts_due: review === null ? [] : [{ kind: 'text', text: review }],
    receipt: open_receipt,
  };
}
