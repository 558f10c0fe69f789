// The settings that apply where no flag and no presets file says otherwise. Each host picks its own default executor.

import { DEFAULT_MAX_REQUESTS, DEFAULT_MAX_RESCUES, type Settings } from '../machine/state/settings.ts';

export const DEFAULT_SETTINGS: Omit<Settings, 'executor'> = {
  preset: null,
  max_todos: 12,
  handoff_mode: 'auto',
  require_model_routing: true,
  executor_context: 'full',
  executor_provider: null,
  stale_after_minutes: 60,
  fallback_executors: [],
  allow_web_search: false,
  review: true,
  fast: false,
  handoff_at: null,
  checks: [],
  keep_on_planner: [],
  auto: 'off',
  max_rescues: DEFAULT_MAX_RESCUES,
  max_requests: DEFAULT_MAX_REQUESTS,
  max_cost_usd: null,
  delegate: true,
};
