// Codex trusts and enables hooks one by one, so a command can arrive while the hooks that a run needs stay silent.
import { basename, dirname } from 'node:path';
import type { CodexConfig } from './config.ts';

const NEEDED = {
  pre_tool_use: 'PreToolUse',
  post_tool_use: 'PostToolUse',
  subagent_start: 'SubagentStart',
  subagent_stop: 'SubagentStop',
  stop: 'Stop',
};

/**
 * Returns a sentence that names the hooks that Codex would skip, or null if it runs them all.
 * `pluginRoot` ends in `<marketplace>/prewalk/<version>`.
 */
export function silentHooks({ hooks }: CodexConfig, pluginRoot: string): string | null {
  const keyOf = (event: string): string =>
    `prewalk@${basename(dirname(dirname(pluginRoot)))}:hooks/hooks.json:${event}:0:0`;
  // The prompt's hook is running. If that needed no trust, neither do the others.
  const running = hooks?.state?.[keyOf('user_prompt_submit')];
  const silent = Object.entries(NEEDED).flatMap(([event, name]) => {
    const state = hooks?.state?.[keyOf(event)];
    const isTrusted = state?.trusted_hash !== undefined && state.trusted_content_hash === running?.trusted_content_hash;
    return state?.enabled === false || (running?.trusted_hash && !isTrusted) ? name : [];
  });
  return silent.length === 0
    ? null
    : `Codex does not run prewalk's hooks for ${silent.join(', ')}, so nothing was armed. Trust and enable them under /hooks.`;
}
