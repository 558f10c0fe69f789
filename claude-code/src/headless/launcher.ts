// Starts Claude Code for a script: one `claude -p`, with the plugin loaded for that process alone, and reads
// the stream of JSON that it prints.

import { existsSync, mkdtempSync, readdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type {
  Launcher,
  LaunchOptions,
  PreparedSession,
  SessionListener,
  SessionRequest,
  SessionResult,
} from '../../../shared/headless/session.ts';
import type { Provider } from '../../../shared/machine/state/settings.ts';
import { vendorOf } from '../../../shared/models.ts';
import { checkServer } from '../../../shared/providers/server-check.ts';
import { UserError } from '../../../shared/system/errors.ts';
import { fieldOf, isObject, parseJson } from '../../../shared/system/files.ts';
import { versionOf } from '../../../shared/system/programs.ts';
import { isAtLeast } from '../../../shared/system/versions.ts';
import { pluginsOf } from '../doctor.ts';
import { claudeHome } from '../features.ts';
import { ClaudeHost } from '../host.ts';
import { MEASURED_VERSION } from '../names.ts';
import { SettingsFiles } from '../settings.ts';
import { appendToSystemPrompt, checkHostArgs, describeAllowedCommands, takeSettings } from './host-args.ts';
import { copyTranscript, LEAST_WINDOW, serverOf, variablesForServer } from './other-server.ts';

const objectOrEmpty = (value: unknown): Record<string, unknown> => (isObject(value) ? value : {});

export class ClaudeLauncher implements Launcher {
  readonly sendsBriefAsPrompt = false;
  readonly options: LaunchOptions;
  readonly host: ClaudeHost;
  private readonly version: string | null;
  /** The context windows that another server has told of, by model. */
  private windows = new Map<string, number>();

  constructor(options: LaunchOptions) {
    const { program, project, planner, hostArgs } = options;
    checkHostArgs(hostArgs);
    this.options = options;
    this.version = versionOf(program);
    this.host = new ClaudeHost({ project, program, version: this.version, model: planner ?? undefined });
  }

  async checkProvider(provider: Provider, models: string[]): Promise<string[]> {
    const { url, key } = serverOf(provider);
    if (this.version !== null && !isAtLeast(this.version, MEASURED_VERSION))
      throw new UserError(
        `executor_provider needs Claude Code ${MEASURED_VERSION}, and this is ${this.version}. Upgrade it.`,
      );
    const headers = { authorization: `Bearer ${key}`, 'x-api-key': key, 'anthropic-version': '2023-06-01' };
    const { warnings, windows } = await checkServer({ url: `${url}/v1`, headers }, models, LEAST_WINDOW);
    this.windows = windows;
    return warnings;
  }

  copyConversation(log: string, _target: unknown, instructions: string[]): string {
    return copyTranscript(log, instructions);
  }

  findLog(conversation: string): string | null {
    const projects = join(claudeHome(), 'projects');
    const folders = existsSync(projects) ? readdirSync(projects) : [];
    return folders.map((name) => join(projects, name, `${conversation}.jsonl`)).find((log) => existsSync(log)) ?? null;
  }

  /**
   * Returns the arguments and the environment for a session. To use another server or to turn the plugin off, settings
   * have to change too. Those go into a private file, since they may hold a key.
   */
  private applySettings({ plugin, model, provider }: SessionRequest): Omit<PreparedSession, 'converse'> {
    const { program, project, hostArgs } = this.options;
    // The variable is set as well as --effort, because a value that the user has given it would beat the flag.
    const effortEnv = { ...(model?.effort && { CLAUDE_CODE_EFFORT_LEVEL: model.effort }) };
    if (!(provider && model) && plugin !== 'none') return { args: hostArgs, env: { ...process.env, ...effortEnv } };
    const { rest, settings } = takeSettings(hostArgs, project);
    const givenEnv = objectOrEmpty(settings.env);
    const env =
      provider && model
        ? variablesForServer(provider, { ...model, window: this.windows.get(model.model) }, givenEnv, project)
        : effortEnv;
    const installed = plugin === 'none' ? (pluginsOf(program) ?? []).filter(({ id }) => id.startsWith('prewalk@')) : [];
    const enabledPlugins = {
      ...objectOrEmpty(settings.enabledPlugins),
      ...Object.fromEntries(installed.map(({ id }) => [id, false])),
    };
    const merged = { ...settings, enabledPlugins, env: { ...givenEnv, ...env }, ...(provider && { apiKeyHelper: '' }) };
    const scratch = mkdtempSync(join(tmpdir(), 'prewalk-'));
    const file = join(scratch, 'settings.json');
    writeFileSync(file, JSON.stringify(merged), { mode: 0o600 });
    return { args: [...rest, '--settings', file], env: { ...process.env, ...env }, scratch };
  }

  prepare(request: SessionRequest): PreparedSession {
    const { prompt, plugin, conversation, model, provider } = request;
    const { project, hostArgs, packageRoot } = this.options;
    const id = conversation ?? crypto.randomUUID();
    const allowed = describeAllowedCommands(hostArgs, project, new SettingsFiles(project));
    const base = this.applySettings(request);
    const args = [
      ...(allowed ? appendToSystemPrompt(base.args, project, allowed) : base.args),
      // The search runs on Anthropic's servers, so no other vendor's model can use it.
      ...(provider && vendorOf(model?.model ?? '') !== 'anthropic' ? ['--disallowedTools', 'WebSearch'] : []),
      ...['-p', '--verbose', '--output-format', 'stream-json', conversation ? '--resume' : '--session-id', id],
      // A plugin from this flag takes the place of an installed one with the same name.
      ...(plugin === 'packaged' ? ['--plugin-dir', join(packageRoot, 'claude-code')] : []),
      ...(model ? ['--model', model.model] : []),
      ...(model?.effort ? ['--effort', model.effort] : []),
    ];
    return {
      ...base,
      args,
      async converse(running, listener, result) {
        result.conversation = id;
        await listener.onConversation?.(id);
        running.write(prompt);
        running.endInput();
        let hasEnded = false;
        for await (const line of running.lines) hasEnded = readStreamLine(line, listener, result) || hasEnded;
        if (!hasEnded) throw new Error('exited with no result');
      },
    };
  }
}

const text = z.optional(z.string());
const blockSchema = z.object({ type: z.string(), text, name: text, input: z.optional(z.unknown()) });

const lineSchema = z.object({
  type: z.string(),
  subtype: text,
  parent_tool_use_id: z.nullish(z.string()),
  message: z.catch(z.optional(z.object({ content: z.array(blockSchema) })), undefined),
  content: z.catch(text, undefined),
  text: z.catch(text, undefined),
  result: text,
  num_turns: z.optional(z.number()),
  is_error: z.optional(z.boolean()),
  errors: z.optional(z.array(z.string())),
});

function describeCall({ name = '', input }: z.infer<typeof blockSchema>): string {
  const subject = ['command', 'file_path', 'pattern', 'description'].map((key) => fieldOf(input, key)).find(Boolean);
  return subject ? `${name}: ${subject}` : name;
}

/** Passes one line's calls and notices to the listener, and its outcome to `result`. Returns whether it ends a turn. */
export function readStreamLine(json: string, listener: SessionListener, result: SessionResult): boolean {
  const line = lineSchema.safeParse(parseJson(json)).data;
  // The plugin logs a line for each of the executor's calls, so a subagent's own messages are left out.
  if (line?.type === 'assistant' && !line.parent_tool_use_id) {
    for (const block of line.message?.content ?? [])
      if (block.type === 'tool_use' && !block.name?.startsWith('mcp__prewalk__'))
        listener.onActivity?.(describeCall(block));
  }
  if (line?.type === 'system' && ['informational', 'ui_log'].includes(line.subtype ?? ''))
    listener.onNotice?.(line.content ?? line.text ?? '');
  if (line?.type !== 'result') return false;
  const said = line.result ?? line.errors?.join('; ') ?? '';
  result.failure = line.is_error ? said || `Claude Code ended with ${line.subtype}` : null;
  // A result with no turns is the plugin's own answer to a command.
  if (!line.is_error) result[line.num_turns === 0 ? 'answer' : 'message'] = said;
  return true;
}
