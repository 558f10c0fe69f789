// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the host and the shell expand these.
import { EXECUTOR_AGENT } from '../../claude-code/src/features.ts';
import { author, type Files, frontMatter, gate, json, manifest, skillFiles } from './plugin-files.ts';

const HOOKS_FIX =
  'Remove disableAllHooks from your settings and restart Claude Code. The shell command prewalk doctor --host claude names other causes.';

function hook(kind: string, matcher?: string): object[] {
  const args = ['${CLAUDE_PLUGIN_ROOT}/hooks/gate.sh', kind];
  return [{ matcher, hooks: [{ type: 'command', command: 'sh', args, timeout: 60 }] }];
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
    'claude-code/hooks/gate.sh': gate(root, {
      home: '${CLAUDE_CONFIG_DIR:-$HOME/.claude}',
      command: '*prewalk:*',
      launch: `*${EXECUTOR_AGENT}*`,
      web: 'WebSearch',
      presets: 'prewalk-presets.json',
    }),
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
