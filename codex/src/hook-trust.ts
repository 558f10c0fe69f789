// Finds the hooks of prewalk's that Codex would skip. Users trust and enable hooks one by one, so a command can reach
// prewalk even though the hooks that its run needs would never be called.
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
  // This code runs in the prompt's hook. If Codex ran that with no record of trust, the others need none either.
  const promptHook = hooks?.state?.[keyOf('user_prompt_submit')];
  const silent = Object.entries(NEEDED).flatMap(([event, name]) => {
    const state = hooks?.state?.[keyOf(event)];
    const isTrusted =
      state?.trusted_hash !== undefined && state.trusted_content_hash === promptHook?.trusted_content_hash;
    return state?.enabled === false || (promptHook?.trusted_hash && !isTrusted) ? name : [];
  });
  return silent.length === 0
    ? null
    : `Codex does not run prewalk's hooks for ${silent.join(', ')}, so nothing was armed. Trust and enable them under /hooks.`;
}
