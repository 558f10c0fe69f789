// Converts a record of the Python plugin 0.4.0 (schema 4) to schema 5.
import type { Loose } from './loose.ts';

const PHASES_WITH_AN_EXECUTOR = ['handoff_requested', 'executor_running', 'stale'];

function settingsOf(old: Loose): Loose {
  return {
    preset: old.preset || null,
    executor: { model: old.executor_model, effort: old.executor_effort || null, resolved: old.executor_model },
    max_todos: old.max_todos,
    handoff_mode: old.handoff_mode,
    require_model_routing: old.require_model_routing,
    executor_context: 'full',
    executor_provider: null,
    stale_after_minutes: 60,
    fallback_executors: [],
    allow_web_search: false,
    review: false,
    fast: old.fast_mode ?? false,
  };
}

export function runFromPython(old: Loose, session: string): Loose {
  const created_at = Date.parse(old.created_at);
  const timeOf = (stamp: string): number => Date.parse(stamp) || created_at;
  const planning = {
    schema_version: 5,
    phase: old.phase,
    id: `python-${session}`,
    task: '',
    project: null,
    workspace_id: old.workspace_id,
    settings: settingsOf(old),
    planner: { model: null, effort: null },
    created_at,
    last_event_at: timeOf(old.last_event_at),
    observations: [],
    files_read: [],
    logs: [],
    context_tokens: null,
    needs_refresher: old.phase === 'planning',
    past_attempts: [],
    last_error: old.last_error || null,
  };
  if (old.phase === 'planning') return planning;

  const checkpoint = {
    packet: old.packet ?? '',
    plan: (old.todos ?? []).map(({ content, status }: Loose) => ({
      text: content,
      done: status === 'completed',
      check: '',
      commands: [],
    })),
    warning: 'the checkpoint comes from the Python plugin, which observed no checks',
    changed_files: [],
    handed_off_at: old.route_requested_at ? timeOf(old.route_requested_at) : null,
    in_context: false,
  };
  if (!PHASES_WITH_AN_EXECUTOR.includes(old.phase)) return { ...planning, checkpoint, advances: false };

  const attempt = {
    number: Math.max(old.route_attempt ?? 0, 1),
    token: old.route_token ?? '',
    route: 'spawn',
    requested_at: timeOf(old.route_requested_at),
    effort_applied: false,
    host_pid: null,
    turn_id: null,
    log: null,
    model_seen: null,
    reminders: 0,
    context: 'packet',
    launched: true,
    call_id: old.route_tool_use_id || null,
    agent_id: old.executor_agent_id || null,
    started_at: old.executor_agent_id ? timeOf(old.executor_started_at) : null,
  };
  // Nothing says whether the Python plugin's executor is still at work, so the user has to confirm that it is not.
  return { ...planning, checkpoint, phase: 'stale', attempt };
}
