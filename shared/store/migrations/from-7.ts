// Converts the runs and notes of 0.7.0 (schema 7) to schema 8. That release could swap the session's model to the
// executor, and review outside the conversation. Neither exists any more, so a run caught in one waits for the user. In
// the old records `shift` is an attempt, and `loan` is a swap of the session's model. `NEW_NAMES` has the rest.

import type { Loose } from './loose.ts';

/** Tells the user how to get back to their own model, since prewalk no longer changes it. */
function switchBackAdvice(executor: string, { model, effort }: Loose): string {
  const own = `/model ${model ?? '<your model>'}${effort ? ` (effort ${effort})` : ''}`;
  return `If this session is still on ${executor}, switch back with ${own}`;
}

/** Converts an item. One with a check in words and no command was left for the user to try, so it is manual. */
const itemOf = (item: Loose): Loose => ({
  ...item,
  manual: item.commands.length === 0 && item.check !== '',
  waived: false,
});

// Runs

const isSwap = (attempt: Loose | undefined): boolean => attempt?.role === 'executor' && attempt.launch.kind === 'swap';

function swapEnded({ invocation, planner }: Loose, { executor }: Loose): Loose {
  const text = 'prewalk was upgraded while the executor had this conversation';
  // `prewalk run` names the model each time that it starts the host, so it has nothing to switch back.
  return { kind: 'gone', text: invocation ? text : `${text}. ${switchBackAdvice(executor.model, planner)}` };
}

function waitingFor(next: Loose, why: Loose): Loose {
  return { phase: 'waiting', why, next, talk: { kind: 'announced' }, edited: [] };
}

/** Ends the work in progress. `pw-go` then has the same model continue it. */
function endWork({ shift: attempt, shifts: attempts, last_event_at }: Loose, reason: Loose): Loose {
  return {
    shifts: [...attempts, { ...attempt, ended_at: last_event_at, reason }],
    ...waitingFor({ ...attempt, words: null, continues: true }, reason),
  };
}

function phaseOf(old: Loose): Loose {
  const { phase, shift: attempt } = old;
  // A check that the old version had started is no longer awaited. It runs again when the model next stops.
  if (phase === 'planning') return old.stage.kind === 'checking' ? { stage: { kind: 'open' } } : {};
  if (phase === 'due' && isSwap(old.shifts.at(-1))) return waitingFor(old.next, swapEnded(old, old.shifts.at(-1)));
  if (!['starting', 'working', 'checking'].includes(phase)) return {};
  if (isSwap(attempt)) return endWork(old, swapEnded(old, attempt));
  if (attempt.alone) return endWork(old, { kind: 'gone', text: 'prewalk was upgraded before the review was over' });
  if (phase === 'starting' && attempt.role !== 'executor') {
    // The planner had not been prompted yet. Starting its work again records the user's words again.
    return { phase: 'due', next: attempt, halted: false, words: attempt.words ? old.words.slice(0, -1) : old.words };
  }
  return phase === 'checking' ? { phase: 'working' } : {};
}

/**
 * Marks the changes that no call accounts for as ones that the run may have made, so the reviewer sees them and undo
 * leaves them. A run stored in mid-work can have such changes, because 0.7.0 could learn of a call long after it ran.
 */
function filesOf({ phase, files, shift: attempt }: Loose): Loose {
  if (phase !== 'working' && phase !== 'checking') return files;
  const spans = files.spans.map((span: Loose, index: number) => {
    const unsure = files.unclaimed.flatMap((change: Loose) => (change.span === index ? [change.path] : []));
    return unsure.length > 0 ? { ...span, unsure } : span;
  });
  // This stand-in call never ends, so the next snapshot's changes are marked `unsure` too. With `until: -1`, none of
  // them is taken as certainly the call's.
  const call = {
    ...{ id: 'unreported', kind: 'command', agent: attempt.launch?.agent ?? null, paths: [], until: -1 },
    ...{ has_ended: false, while_waiting: false, change_count: files.change_count },
  };
  return { ...files, spans, calls: files.last === null ? [] : [call] };
}

/** Schema 8 has plainer names for these fields, wherever in a run they are. */
const NEW_NAMES = new Map([
  ['shift', 'attempt'],
  ['shifts', 'attempts'],
  ['attempt', 'attempt_number'],
  ['doubts', 'warnings'],
  ['asides', 'other_turns'],
]);

function withNewNames(value: Loose): Loose {
  if (Array.isArray(value)) return value.map(withNewNames);
  if (value === null || typeof value !== 'object') return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, field]) => [NEW_NAMES.get(key) ?? key, withNewNames(field)]),
  );
}

export function runFrom7(old: Loose): Loose {
  const { config, plan, invocation } = old;
  const handoff_mode = config.handoff_mode === 'swap' ? 'auto' : config.handoff_mode;
  return withNewNames({
    ...old,
    schema_version: 8,
    config: { ...config, handoff_mode, max_requests: 200, max_cost_usd: null, delegate: true },
    files: filesOf(old),
    plan: plan && { ...plan, items: plan.items.map(itemOf) },
    invocation: invocation && { ...invocation, conversation: null },
    work: old.work && { ...old.work, repeats: {} },
    edits: old.edits ?? 0,
    used: { executor_requests: 0, usd: 0 },
    ...{ routine: false, planner_reply: '', host_warnings: [], cache_refreshes: 0 },
    ...phaseOf(old),
  });
}

// Notes

/** These mean the same in schema 8, and are put into words from the same fields. */
const KEPT_NOTICES = ['text', 'switch_back', 'other_model', 'kept', 'kept_by_rule', 'auto', 'moved'];
const KEPT_PROMPTS = ['text', 'cancel', 'standing_off'];

/** Converts the notices that the user has not seen. Those about a run's progress are replaced by its state now. */
function outboxOf({ outbox, loan }: Loose): Loose[] {
  const notices = outbox.flatMap((notice: Loose) => {
    if (notice.kind !== 'finished') return KEPT_NOTICES.includes(notice.kind) ? [notice] : [];
    const { outcome, evidence } = notice.summary;
    const result = [outcome.replaceAll('_', ' '), evidence].filter(Boolean).join(', ');
    return [{ kind: 'text', text: `The last run has ended: ${result}. pw-status has the details.` }];
  });
  if (notices.length < outbox.length) notices.push({ kind: 'standing' });
  if (loan) {
    const advice = switchBackAdvice(loan.lent[0] ?? 'the executor', loan.own);
    notices.push({ kind: 'text', text: `The plugin was upgraded, and it no longer changes your model. ${advice}` });
  }
  return notices;
}

/** Keeps a plan that automatic mode had seen and nobody had begun. With no such plan, the mode sets itself up afresh. */
function turnOf({ plan, task, started_at, planner, context_tokens }: Loose): Loose | null {
  if (!plan) return null;
  const written = { items: plan.items.map(itemOf), notes: plan.notes, packet: null, excuse: null, startsNow: false };
  return {
    started_at,
    context_tokens,
    model: planner.model,
    earlier_plan: { proposal: { written, text: '', cwd: plan.folder, isEarlier: true }, task: task || null },
    // The standing instruction has changed, so it is given again.
    instructed: false,
    ...{ delegates_to: null, changed: 0, stays_for: 'no_plan', reminded: false, counted: false },
  };
}

export function noteFrom7(old: Loose): Loose {
  return {
    schema_version: 8,
    auto: old.auto,
    turn: old.watch && turnOf(old.watch),
    stopping: [],
    outbox: outboxOf(old),
    prompts_due: old.prompts_due.filter(({ kind }: Loose) => KEPT_PROMPTS.includes(kind)),
    receipt: old.receipt && { ...old.receipt, awaits_planner: false },
  };
}
