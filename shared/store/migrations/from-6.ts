// Converts the runs and notes of 0.6.0 (schema 6) to schema 7, whose field names from-7.ts explains. A field that kept
// its shape is passed on as it is.

import type { Loose } from './loose.ts';

const NEW_ATTEMPT = { role: 'executor', words: null, executor: null, packet: false, continues: false };
const MOST_ASKS = 6;

/** Converts the record of the files. An `own` of null says that every change is the run's, as 0.6.0 assumed. */
function filesOf({ edition, ...files }: Loose): Loose {
  return { own: null, unclaimed: [], unlooked: [], had_job: false, last_at: 0, ...files, change_count: edition };
}

function resultOf({ edition, ...result }: Loose): Loose {
  return { flaky: false, failed_before: false, fact: null, output_file: null, ...result, change_count: edition };
}

/** Converts an attempt. In 0.6.0 a subagent was always started by a call of the planner's. */
function attemptOf(old: Loose): Loose {
  const { route, agent_id: agent, call_id: call, launched: accepted } = old;
  const launch = route === 'spawn' ? { kind: 'call', agent, call, accepted } : { kind: route };
  return { ...old, launch, alternative: null, on_trial: false, alone: false };
}

function workOf(old: Loose): Loose {
  const { gate } = old;
  const stateUnlessSilent = gate.waiting && !gate.pending ? 'awaits_job' : 'active';
  return {
    state: old.shift?.silent ? 'silent' : stateUnlessSilent,
    requests: old.requests,
    reminders: old.phase === 'planning' ? Number(old.prodded) : gate.reminders,
    failures: old.phase === 'planning' ? old.rejections : gate.failures,
    asked: Array(Math.min(gate.asks, MOST_ASKS)).fill(''),
    jobs: gate.jobs.map((id: string) => ({ id, kind: gate.side_jobs.includes(id) ? 'other' : 'check' })),
    has_claimed: gate.claim === 'complete',
    told_to_end: old.nudged,
    needs_brief: old.needs_refresher,
  };
}

/** Returns the work that 0.6.0 would have continued with after the user's answer, or after `pw-retry`. */
function nextOf({ shifts, reason }: Loose): Loose {
  const last = shifts.at(-1);
  const isResumed = last && (reason.kind === 'question' || last.role === 'reviewer' || last.role === 'finisher');
  return isResumed ? { ...last, words: null, continues: true, on_trial: false } : NEW_ATTEMPT;
}

function phaseOf(old: Loose): Loose {
  const { ran, pending, claim } = old.gate;
  const round = { ran, pending };
  const waiting = { phase: 'waiting', edited: [] };
  const due = old.due && { phase: 'due', next: { ...old.due, on_trial: false }, halted: old.halted ?? false };
  switch (old.phase) {
    case 'planning':
      if (pending) return { stage: { kind: 'checking', round } };
      if (old.stalled) return { stage: { kind: 'stalled', reason: old.stalled } };
      return { stage: { kind: old.stop_requested ? 'stopping' : 'open' } };
    case 'ready': {
      const talk = { kind: old.announced ? 'announced' : 'answered' };
      return due ?? { ...waiting, why: { kind: 'checkpoint' }, next: NEW_ATTEMPT, talk };
    }
    case 'blocked':
      return (
        due ?? { ...waiting, why: old.reason, next: nextOf(old), talk: { kind: old.halted ? 'halted' : 'announced' } }
      );
    case 'starting':
    case 'working':
      return {
        shift: attemptOf(old.shift),
        ...(pending && { phase: 'checking', gave_up: claim?.gave_up ?? null, round }),
      };
    default:
      throw new Error(`Schema 6 has no phase ${old.phase}.`);
  }
}

export function runFrom6(old: Loose): Loose {
  const { runner, shell: kind, cwd } = old.gate;
  return {
    ...old,
    schema_version: 7,
    config: { keep_on_planner: [], ...old.config },
    files: filesOf(old.files),
    results: old.results.map(resultOf),
    shell: { runner, kind, cwd },
    work: workOf(old),
    warned: old.warned ? ['weakened', 'untouched'] : [],
    review: { verdict: null, reworks: [], doubts: [], failure: null },
    shifts: old.shifts.map(attemptOf),
    ...{ planner_edits: [], last_words: '', planner_read_at: null, setback_at: null, unlogged: [], asides: [] },
    ...phaseOf(old),
  };
}

export function noteFrom6({ home, auto, watch, outbox, unsaid, receipt }: Loose): Loose {
  const newTurn = { changed: 0, stays_for: 'no_plan', reminded: false, counted: false };
  return {
    schema_version: 7,
    loan: home,
    auto: auto && { ...auto, told_at: auto.told ? 0 : null },
    watch: watch && { ...newTurn, ...watch, files: filesOf(watch.files) },
    outbox,
    prompts_due: unsaid,
    receipt,
  };
}
