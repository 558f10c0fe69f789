// Generates the Claude Code plugin's files: its manifest, hooks, executor agent and skills.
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
 * Declares a hook. Claude Code takes one command for every system and may give it to /bin/sh, Git Bash or PowerShell,
 * so the command works in all three. In its first line, `sh` reads `\ #` as a word, runs the filter and exits there.
 * PowerShell sets a variable, takes the rest for a comment, and runs the second line. The `;` after filter.sh keeps
 * Claude Code from putting `bash` in front, as it does on Windows when a word ends in ".sh".
 */
function hook(kind: string, matcher?: string): object[] {
  const command = `set -- ${kind} \\ #; . "$CLAUDE_PLUGIN_ROOT"/hooks/filter.sh;\n${powerShellLine(FILTER, kind)}`;
  return [{ matcher, hooks: [{ type: 'command', command, timeout: 60 }] }];
}

// These are all events that the oldest supported version knows. One unknown name would turn off every hook there.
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
