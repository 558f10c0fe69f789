import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Driver, DriverOptions, Invocation, Progress, Turn } from '../../../shared/headless/driver.ts';
import type { Report } from '../../../shared/machine/events.ts';
import type { Provider } from '../../../shared/machine/settings.ts';
import { vendorOf } from '../../../shared/models.ts';
import { lookAt } from '../../../shared/providers/look.ts';
import { requestReports } from '../../../shared/runtime/requests.ts';
import { clip } from '../../../shared/text/display.ts';
import { readConfig } from '../config.ts';
import { CodexHost } from '../host.ts';
import { latestEffort, readableError, threadFacts } from '../logs/rollout.ts';
import { checkedProvider, environmentFor, serverOf } from './other-server.ts';
import { LEAST_WINDOW, plainRequests } from './plain-requests.ts';
import { copyForProvider, threadOf } from './thread-copy.ts';

const text = z.optional(z.string());

const itemSchema = z.object({
  type: z.string(),
  text,
  command: text,
  exit_code: z.nullish(z.number()),
  changes: z.optional(z.array(z.object({ path: z.string() }))),
});

const lineSchema = z.object({
  type: z.string(),
  thread_id: text,
  item: z.optional(itemSchema),
  error: z.optional(z.object({ message: z.string() })),
});

const setting = (key: string, value: string): string[] => ['-c', `${key}=${JSON.stringify(value)}`];

/** The planner's provider, where the arguments for the host choose it. */
function providerIn(hostArgs: string[]): string | undefined {
  const chosen = hostArgs.flatMap((arg) => /model_provider\s*=\s*["']?([\w-]+)/.exec(arg)?.[1] ?? []).at(-1);
  return chosen ?? (hostArgs.includes('--oss') ? 'oss' : undefined);
}

/** `codex exec` with JSON output. */
export class CodexDriver implements Driver {
  readonly options: DriverOptions;
  readonly host: CodexHost;
  readonly shell = process.platform === 'win32' ? 'powershell' : 'posix';
  readonly reservedFlags = ['--model', '-m', '--json', '--ephemeral'];
  private windows = new Map<string, number>();

  constructor(options: DriverOptions) {
    const { program, project, planner, hostArgs } = options;
    this.options = options;
    this.host = new CodexHost({
      project,
      program,
      model: planner ?? readConfig().model,
      provider: providerIn(hostArgs),
    });
  }

  async checkProvider(provider: Provider, models: string[]): Promise<string[]> {
    const server = serverOf(checkedProvider(provider));
    if (!server) return [];
    const { warnings, windows } = await lookAt(server, models, LEAST_WINDOW);
    this.windows = windows;
    return warnings;
  }

  prepare({ model, provider, logs, allowWebSearch }: Turn): Invocation {
    const log = logs.at(-1);
    const server = provider ? checkedProvider(provider) : threadFacts(logs[0]).model_provider;
    const { program, project } = this.options;
    const isPlain = provider !== null && model !== null && vendorOf(model.model) !== 'openai';
    const moves = log && server && (server !== threadFacts(log).model_provider || (isPlain && log === logs[0]));
    // An effort in the user's configuration cannot be taken away, only replaced.
    const effort = model?.effort ?? (isPlain && latestEffort(logs[0] ?? null) ? 'none' : null);
    const args = [
      ...['exec', '--json', ...this.options.hostArgs],
      ...(allowWebSearch ? [] : setting('web_search', 'disabled')),
      ...(model ? ['--model', model.model] : []),
      ...(effort ? setting('model_reasoning_effort', effort) : []),
      ...(isPlain ? plainRequests(program, project, this.windows.get(model.model)) : []),
      ...(server ? setting('model_provider', server) : []),
      ...(log ? ['resume', moves ? copyForProvider(log, server, isPlain) : threadOf(log)] : []),
      '-',
    ];
    return { args, env: provider && server ? environmentFor(server) : process.env };
  }

  private readItem({ type, text = '', command = '', exit_code, changes = [] }: z.infer<typeof itemSchema>): Progress[] {
    if (type === 'agent_message') return [{ kind: 'message', text }];
    if (type !== 'command_execution' && type !== 'file_change') return [];
    const status = typeof exit_code !== 'number' ? 'running' : exit_code === 0 ? 'passed' : 'failed';
    const edited = type === 'file_change';
    const files = changes.map(({ path }) => path.replace(`${this.options.project}/`, ''));
    return [
      {
        kind: 'activity',
        text: clip(edited ? `edit ${files.join(', ')}` : command.replace(/^\S+ -l?c /, 'run '), 100),
      },
      {
        kind: 'event',
        event: {
          type: 'tool_finished',
          agent: null,
          shell: edited ? null : { command, status, folder: this.options.project, output: '' },
          read: [],
          wrote: files,
          mayWrite: true,
          job: null,
        },
      },
    ];
  }

  read(value: unknown): Progress[] {
    const { type, thread_id, item, error } = lineSchema.safeParse(value).data ?? {};
    if (type === 'thread.started' && thread_id) return [{ kind: 'conversation', id: thread_id }];
    if (type === 'turn.failed')
      return [{ kind: 'failure', reason: readableError(error?.message ?? 'the turn failed') }];
    return type === 'item.completed' && item ? this.readItem(item) : [];
  }

  afterwards(conversation: string, startedAt: number): Report[] {
    const sessions = join(this.host.home, 'sessions');
    const names = existsSync(sessions) ? readdirSync(sessions, { recursive: true, encoding: 'utf8' }) : [];
    const name = names.find((file) => file.endsWith(`${conversation}.jsonl`));
    if (!name) return [];
    const log = join(sessions, name);
    const last = this.host.requestsIn([log], { from: startedAt, to: Date.now() }).at(-1);
    return [{ type: 'log_opened', log }, ...requestReports(last ?? null, null)];
  }
}
