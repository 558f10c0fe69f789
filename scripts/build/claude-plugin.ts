import { EXECUTOR_AGENT } from '../../claude-code/src/features.ts';
import { type FilterFacts, filterFiles, powerShellLine, STOPPED_WITHOUT_NODE } from './filter.ts';
import { author, type Files, frontMatter, json, manifest, skillFiles } from './plugin-files.ts';

const HOOKS_FIX =
  'Remove disableAllHooks from your settings and restart Claude Code. The shell command prewalk doctor --host claude names other causes.';

const FILTER: FilterFacts = {
  plugin: 'claude-code',
  rootVariable: 'CLAUDE_PLUGIN_ROOT',
  homeVariable: 'CLAUDE_CONFIG_DIR',
  homeName: '.claude',
  presets: 'prewalk-presets.json',
  command: 'prewalk:',
  launch: `*${EXECUTOR_AGENT}*`,
  withoutNode: STOPPED_WITHOUT_NODE,
};

/**
 * The host has one command for every system, and gives it to /bin/sh, Git Bash or PowerShell, whatever the PATH holds.
 * In the first line `sh` reads `\ #` as a word and exits in the filter, while PowerShell sets a variable and skips a comment.
 * The last `;` keeps the host from putting `bash` in front, as it does on Windows where a word ends in ".sh".
 */
function hook(kind: string, matcher?: string): object[] {
  const command = `set -- ${kind} \\ #; . "$CLAUDE_PLUGIN_ROOT"/hooks/filter.sh;\n${powerShellLine(FILTER, kind)}`;
  return [{ matcher, hooks: [{ type: 'command', command, timeout: 60 }] }];
}

// Only events that the oldest supported version knows: one unknown name would turn off every hook there.
const hooks = {
  SessionStart: hook('start'),
  UserPromptSubmit: hook('run'),
  UserPromptExpansion: hook('prompt', '^prewalk:'),
  PreToolUse: hook('launch'),
  PostToolUse: hook('tool'),
  PostToolUseFailure: hook('tool'),
  SubagentStart: hook('run'),
  SubagentStop: hook('run'),
  Stop: hook('run'),
  StopFailure: hook('run'),
};

export function claudePlugin(root: string): Files {
  const { name, description } = manifest;
  return {
    '.claude-plugin/marketplace.json': json({
      name,
      description,
      owner: author,
      plugins: [{ name, source: './claude-code', description }],
    }),
    'claude-code/.claude-plugin/plugin.json': json(manifest),
    'claude-code/hooks/hooks.json': json({ modules: ['../dist/module.js'], hooks }),
    ...filterFiles(root, FILTER),
    // The host lists this description in every request of every session, so it is as short as it can be.
    'claude-code/agents/executor.md': frontMatter(
      { name: 'executor', description: 'Only on request.' },
      'You finish a coding task that another model planned and began. Your prompt has the rules, the plan and how to end.\n',
    ),
    ...skillFiles('claude-code', HOOKS_FIX, (skill) => ({
      'argument-hint': skill.arguments,
      'disable-model-invocation': true,
    })),
  };
}
