import * as z from 'zod/mini';
import { DEFAULT_SETTINGS } from '../config/defaults.ts';
import { HANDOFF_MODES } from '../machine/settings.ts';
import type { Run5 } from './schema-5.ts';

export const PYTHON_SCHEMA_VERSION = 4;

function parsePythonRecord(record: unknown) {
  const text = z._default(z.string(), '');
  const schema = z.object({
    phase: z.enum(['planning', 'checkpoint_ready', 'handoff_requested', 'executor_running', 'incomplete', 'stale']),
    workspace_id: z.string(),
    preset: text,
    executor_model: z.string(),
    executor_effort: text,
    max_todos: z.number(),
    handoff_mode: z.enum(HANDOFF_MODES),
    require_model_routing: z.boolean(),
    fast_mode: z._default(z.boolean(), false),
    todos: z._default(z.array(z.object({ content: z.string(), status: z.string() })), []),
    packet: text,
    route_token: text,
    route_tool_use_id: text,
    executor_agent_id: text,
    route_attempt: z._default(z.number(), 0),
    created_at: z.string(),
    route_requested_at: text,
    executor_started_at: text,
    last_event_at: text,
    last_error: text,
  });
  return schema.safeParse(record).data;
}

/** A record of the Python plugin 0.4.0 in schema 5, or null when it is not whole. */
export function fromPythonRecord(record: unknown, session: string): Run5 | null {
  const old = parsePythonRecord(record);
  const created_at = Date.parse(old?.created_at ?? '');
  if (!old || Number.isNaN(created_at)) return null;
  const time = (stamp: string): number => Date.parse(stamp) || created_at;
  const { max_todos, handoff_mode, require_model_routing, executor_model: model } = old;
  const settings = {
    ...DEFAULT_SETTINGS,
    review: false,
    preset: old.preset || null,
    executor: { model, effort: old.executor_effort || null, resolved: model },
    max_todos,
    handoff_mode,
    require_model_routing,
    fast: old.fast_mode,
  };
  const planning = {
    id: `python-${session}`,
    task: '',
    project: null,
    workspace_id: old.workspace_id,
    settings,
    planner: { model: null, effort: null },
    created_at,
    last_event_at: time(old.last_event_at),
    observations: [],
    files_read: [],
    logs: [],
    context_tokens: null,
    needs_refresher: old.phase === 'planning',
    past_attempts: [],
    last_error: old.last_error || null,
  };
  if (old.phase === 'planning') return { ...planning, phase: old.phase };

  const checkpoint = {
    packet: old.packet,
    plan: old.todos.map(({ content, status }) => ({
      text: content,
      done: status === 'completed',
      check: '',
      commands: [],
    })),
    warning: 'the checkpoint comes from the Python plugin, which observed no checks',
    changed_files: [],
    handed_off_at: old.route_requested_at ? time(old.route_requested_at) : null,
    in_context: false,
  };
  const common = { ...planning, checkpoint };
  if (old.phase === 'checkpoint_ready' || old.phase === 'incomplete')
    return { ...common, phase: old.phase, advances: false };

  const requested_at = time(old.route_requested_at);
  const attempt = {
    number: Math.max(old.route_attempt, 1),
    token: old.route_token,
    route: 'spawn' as const,
    requested_at,
    effort_applied: false,
    own: null,
    host_pid: null,
    turn_id: null,
    log: null,
    model_seen: null,
    reminders: 0,
    context: 'packet' as const,
    launched: true,
    call_id: old.route_tool_use_id || null,
    agent_id: old.executor_agent_id || null,
    started_at: old.executor_agent_id ? time(old.executor_started_at) : null,
  };
  return { ...common, phase: 'stale', attempt };
}
