// What each part of the record starts as.
import {
  commonOf,
  type Due,
  type Files,
  type Gate,
  type Planner,
  type PlanningRun,
  type RunCommon,
  SCHEMA_VERSION,
  type Shift,
} from './run.ts';
import type { Watch } from './session.ts';

export const NO_FILES: Files = {
  base: null,
  handoff: null,
  last: null,
  root: null,
  checkouts: [],
  tree: '',
  edition: 0,
  unseen: 0,
  changed_at: 0,
  changed: [],
  changed_since_handoff: false,
  earlier: [],
  worked_unseen: false,
  authored: [],
  by_products: [],
  spans: [],
  exact: true,
  git_missing: false,
  lost: false,
  fault: null,
};

const OPEN_GATE: Gate = {
  claim: null,
  runner: null,
  shell: 'posix',
  cwd: '',
  ran: [],
  pending: null,
  asked: null,
  asks: 0,
  failures: 0,
  reminders: 0,
  deaf: false,
  jobs: [],
  side_jobs: [],
  waiting: false,
};

/** The counts that belong to one model's stretch of work. */
export const FRESH_WORK = { gate: OPEN_GATE, requests: 0, nudged: false, needs_refresher: false } as const;

export function inPlanning(run: RunCommon): PlanningRun {
  return {
    ...commonOf(run),
    ...FRESH_WORK,
    phase: 'planning',
    rejections: 0,
    edits: 0,
    edits_at_first_check: null,
    prodded: false,
    revising: false,
    stop_requested: false,
    stalled: null,
  };
}

export function newRun(facts: Pick<RunCommon, 'id' | 'task' | 'config' | 'created_at'>): PlanningRun {
  return inPlanning({
    schema_version: SCHEMA_VERSION,
    ...facts,
    ...FRESH_WORK,
    origin: 'typed',
    project: null,
    workspace_id: null,
    executor: facts.config.executor,
    planner: { model: null, effort: null },
    invocation: null,
    last_event_at: facts.created_at,
    handed_off_at: null,
    plan: null,
    files: NO_FILES,
    results: [],
    doubts: [],
    warned: false,
    words: [],
    files_read: [],
    logs: [],
    context_tokens: null,
    last_request: null,
    spent_usd: 0,
    shifts: [],
  });
}

export const newWatch = (planner: Planner, at: number): Watch => ({
  prompt: '',
  task: '',
  started_at: at,
  files: NO_FILES,
  plan: null,
  plan_age: 0,
  files_read: [],
  planner,
  context_tokens: null,
  instructed: false,
  kept: false,
});

export function dueFor(role: Due['role'], facts: Partial<Due> = {}): Due {
  return { role, executor: null, packet: false, item: null, continues: false, words: null, tentative: false, ...facts };
}

export function newShift(due: Due, facts: Pick<Shift, 'attempt' | 'token' | 'route' | 'requested_at'>): Shift {
  return {
    ...due,
    ...facts,
    executor: null,
    context: 'full',
    effort: null,
    effort_applied: false,
    window: null,
    host_pid: null,
    started_at: null,
    edition: 0,
    call_id: null,
    launched: false,
    agent_id: null,
    turn_id: null,
    log: null,
    model_seen: null,
    silent: false,
  };
}
