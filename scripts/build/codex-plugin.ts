// Generates the Codex plugin's files: its manifest, hooks, plan server settings and skills.
import { PLAN_IN_FILE, PLAN_IN_PROMPT, PREFIX } from '../../codex/src/features.ts';
import { SKILLS } from '../../shared/commands/skills.ts';
import { NO_NODE, relayPrompt } from '../../shared/prompts/plumbing.ts';
import { type FilterFacts, filterFiles, powerShellLine } from './filter.ts';
import { type Files, GENERATED, json, manifest, skillFiles } from './plugin-files.ts';

const HOOKS_FIX =
  'Start codex in a terminal and choose Trust all and continue, or trust them under /hooks. Codex asks again after every upgrade. The shell command prewalk doctor --host codex names other causes.';

/** The planner's hooks may wait for the executor, however long that works. */
const A_DAY_IN_SECONDS = 86_400;
/** Without this, Codex cuts a hook's context near 10,000 characters. */
const WHOLE_CONTEXT = { additionalContextLimit: 0 };

const FILTER: FilterFacts = {
  plugin: 'codex',
  rootVariable: 'PLUGIN_ROOT',
  homeVariable: 'CODEX_HOME',
  homeName: '.codex',
  presets: 'prewalk-presets.toml',
  command: PREFIX,
  launch: '*prewalk_[0-9]*',
  reads: ['view_image'],
  prompts: [PLAN_IN_FILE, PLAN_IN_PROMPT],
  withoutNode: { hookSpecificOutput: { hookEventName: 'UserPromptSubmit', additionalContext: relayPrompt(NO_NODE) } },
};

function hook(kind: string, extra: object = {}): object[] {
  const command = `exec /bin/sh "\${PLUGIN_ROOT}/hooks/filter.sh" ${kind}`;
  return [
    { hooks: [{ type: 'command', command, commandWindows: powerShellLine(FILTER, kind), timeout: 60, ...extra }] },
  ];
}

const hooks = {
  SessionStart: hook('start', WHOLE_CONTEXT),
  UserPromptSubmit: hook('prompt', WHOLE_CONTEXT),
  PreToolUse: hook('launch', { ...WHOLE_CONTEXT, timeout: A_DAY_IN_SECONDS }),
  PermissionRequest: hook('run', { async: true, timeout: A_DAY_IN_SECONDS }),
  PostToolUse: hook('tool', WHOLE_CONTEXT),
  PostCompact: hook('run'),
  SubagentStart: hook('run', WHOLE_CONTEXT),
  SubagentStop: hook('run'),
  Stop: hook('run', { timeout: A_DAY_IN_SECONDS }),
  Interrupt: hook('run', { timeout: 3 }),
};

/**
 * The plan tool's server. Without the approval setting, the terminal UI asks about each call and `codex exec` cancels
 * it. `cwd` is relative to the plugin's folder.
 */
const mcpServers = {
  prewalk: { command: 'node', args: ['./dist/plan-server.cjs'], cwd: '.', default_tools_approval_mode: 'approve' },
};

export function codexPlugin(root: string): Files {
  const plugins = [{ name: manifest.name, source: { source: 'local', path: './codex' } }];
  const unlisted = `# ${GENERATED}\npolicy:\n  allow_implicit_invocation: false\n`;
  return {
    '.agents/plugins/marketplace.json': json({ name: 'prewalk-marketplace', plugins }),
    'codex/.codex-plugin/plugin.json': json({ ...manifest, mcpServers: './.mcp.json' }),
    'codex/.mcp.json': json({ mcpServers }),
    'codex/hooks/hooks.json': json({ hooks }),
    ...filterFiles(root, FILTER),
    ...skillFiles('codex', HOOKS_FIX, () => ({})),
    ...Object.fromEntries(Object.keys(SKILLS).map((name) => [`codex/skills/${name}/agents/openai.yaml`, unlisted])),
  };
}
