// Starts Codex with no terminal, for `prewalk run` and the like. Each session gets an app server of its own, which is
// given the plugin's hooks and plan tool as settings.
import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod/mini';
import type { Launcher, LaunchOptions, PreparedSession, SessionRequest } from '../../../shared/headless/session.ts';
import type { Provider } from '../../../shared/machine/state/settings.ts';
import { vendorOf } from '../../../shared/models.ts';
import { checkServer } from '../../../shared/providers/server-check.ts';
import { fieldOf } from '../../../shared/system/files.ts';
import { readConfig } from '../config.ts';
import { codexHome } from '../features.ts';
import { CodexHost } from '../host.ts';
import { connectToServer, makeSocketPath } from './connection.ts';
import { mergeTables, readHostArgs, readSetting, type Table, type ThreadSettings } from './host-args.ts';
import { copyThread, environmentFor, serverOf, validateProvider } from './other-server.ts';
import {
  inlineToml,
  readHooks,
  readMcpServers,
  trustPackagedHooks,
  turnOffInstalledCopies,
} from './packaged-plugin.ts';
import { LEAST_WINDOW, plainRequestSettings } from './plain-requests.ts';

const threadSchema = z.object({ thread: z.object({ id: z.string() }) });

/** Whether a model on another server can take only plain messages and function tools. */
const needsPlainRequests = (model: string): boolean => vendorOf(model) !== 'openai';

export class CodexLauncher implements Launcher {
  readonly sendsBriefAsPrompt = true;
  readonly options: LaunchOptions;
  readonly host: CodexHost;
  private readonly given: ThreadSettings;
  /** The context window of each model, as the other server reported it. */
  private windows = new Map<string, number>();

  constructor(options: LaunchOptions) {
    const { program, project, planner, hostArgs } = options;
    this.options = options;
    this.given = readHostArgs(hostArgs, project);
    const model = planner ?? fieldOf(this.given.config, 'model') ?? readConfig().model;
    const provider = fieldOf(this.given.config, 'model_provider') ?? undefined;
    this.host = new CodexHost({ project, program, model, provider });
  }

  async checkProvider(provider: Provider, models: string[]): Promise<string[]> {
    const server = serverOf(validateProvider(provider));
    if (!server) return [];
    const { warnings, windows } = await checkServer(server, models, LEAST_WINDOW);
    this.windows = windows;
    return warnings;
  }

  copyConversation(log: string, target: { provider: Provider; model: string }, instructions: string[]): string {
    return copyThread(log, validateProvider(target.provider), needsPlainRequests(target.model), instructions);
  }

  findLog(conversation: string): string | null {
    const sessions = join(codexHome(), 'sessions');
    const names = existsSync(sessions) ? readdirSync(sessions, { recursive: true, encoding: 'utf8' }) : [];
    const name = names.find((file) => file.endsWith(`${conversation}.jsonl`));
    return name ? join(sessions, name) : null;
  }

  /** Returns the settings that choose the session's effort and server. */
  private configureModel({ model, provider }: SessionRequest): Table {
    const effort = model?.effort ? { model_reasoning_effort: model.effort } : {};
    if (!provider || !model) return effort;
    const server = { model_provider: validateProvider(provider), ...effort };
    if (!needsPlainRequests(model.model)) return server;
    const { program, project } = this.options;
    // Such a model may take no effort, but an effort in the user's settings can only be replaced, so it becomes "none".
    const hasEffort = this.given.config.model_reasoning_effort ?? readConfig().model_reasoning_effort;
    const plain = plainRequestSettings(program, project, this.windows.get(model.model)).map(readSetting);
    return mergeTables(hasEffort ? { model_reasoning_effort: 'none' } : {}, ...plain, server);
  }

  prepare(request: SessionRequest): PreparedSession {
    const { prompt, plugin, conversation, model, provider } = request;
    const { project, packageRoot } = this.options;
    const { serverArgs, fields, images } = this.given;
    const root = join(packageRoot, 'codex');
    const hooks = plugin === 'packaged' ? readHooks(root) : null;
    // On another server the brief is sent as the prompt, and these two hooks are dropped. Whatever they said would
    // arrive as a system message, which local servers refuse in the middle of a conversation.
    for (const event of provider ? ['SessionStart', 'UserPromptSubmit'] : []) delete hooks?.[event];
    // These go on the command line too, because `hooks/list` sees only the settings of the process and not a thread's.
    const processConfig = {
      ...(hooks && { hooks }),
      ...(plugin !== 'installed' && { plugins: turnOffInstalledCopies() }),
    };
    const planTool = hooks && !provider ? { mcp_servers: readMcpServers(root) } : {};
    const config = mergeTables(this.given.config, processConfig, planTool, this.configureModel(request));
    const flags = Object.entries(processConfig).flatMap(([key, value]) => ['-c', `${key}=${inlineToml(value)}`]);
    const env = provider ? environmentFor(validateProvider(provider), this.given.config.model_providers) : process.env;
    const socket = makeSocketPath();
    return {
      args: ['app-server', ...serverArgs, ...flags, ...(socket ? ['--listen', `unix://${socket}`] : [])],
      env: { ...env, PREWALK_CODEX_SOCKET: socket, ...(hooks && { PLUGIN_ROOT: root }) },
      scratch: socket && dirname(socket),
      async converse(running, listener, result) {
        const { rpc, turnEnd } = await connectToServer(running, socket, listener, result);
        await rpc.initialize();
        const trust = hooks ? { hooks: { state: await trustPackagedHooks(rpc, project) } } : {};
        // No `cwd` is given, since Codex would then list that folder in config.toml as a trusted project.
        const thread = { ...fields, model: model?.model, config: mergeTables(config, trust) };
        const opened = await (conversation
          ? rpc.call('thread/resume', { ...thread, threadId: conversation, excludeTurns: true })
          : rpc.call('thread/start', thread));
        const threadId = threadSchema.parse(opened).thread.id;
        result.conversation = threadId;
        await listener.onConversation?.(threadId);
        const pictures = conversation ? [] : images.map((path) => ({ type: 'localImage', path }));
        await rpc.call('turn/start', { threadId, input: [{ type: 'text', text: prompt }, ...pictures] });
        if (!(await turnEnd)) throw new Error('the app server exited');
        running.stop();
      },
    };
  }
}
