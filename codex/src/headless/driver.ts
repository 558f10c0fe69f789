import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { OPENAI_CACHE } from '../../../shared/cost/cache.ts';
import type { Driver, DriverOptions, PreparedTurn, Turn } from '../../../shared/headless/driver.ts';
import type { Provider } from '../../../shared/machine/settings.ts';
import { vendorOf } from '../../../shared/models.ts';
import { lookAt } from '../../../shared/providers/look.ts';
import type { OneShot } from '../../../shared/runtime/questions.ts';
import { readConfig } from '../config.ts';
import { CodexHost } from '../host.ts';
import { latestEffort, threadFacts } from '../logs/rollout.ts';
import { oneShot } from '../one-shot.ts';
import { Follower } from './follower.ts';
import { checkedProvider, environmentFor, serverOf } from './other-server.ts';
import { LEAST_WINDOW, plainRequests } from './plain-requests.ts';
import { copyBack, copyForProvider, threadOf } from './thread-copy.ts';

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
      cache: OPENAI_CACHE,
    });
  }

  oneShot(model: string): OneShot {
    return oneShot(this.options.program, this.options.hostArgs, model);
  }

  async checkProvider(provider: Provider, models: string[]): Promise<string[]> {
    const server = serverOf(checkedProvider(provider));
    if (!server) return [];
    const { warnings, windows } = await lookAt(server, models, LEAST_WINDOW);
    this.windows = windows;
    return warnings;
  }

  /** The log to resume: the latest, or a copy of it where the turn is on another server. */
  private logFor(
    { logs, provider, hidden }: Turn,
    server: string | null | undefined,
    isPlain: boolean,
  ): string | undefined {
    const log = logs.at(-1);
    if (!log || !server) return log;
    const isThere = (each: string): boolean => threadFacts(each).model_provider === server;
    if (isThere(log) && !(isPlain && log === logs[0])) return log;
    const left = provider === null && logs.findLast(isThere);
    return left ? copyBack(left, log, server) : copyForProvider(log, server, isPlain, hidden);
  }

  prepare(turn: Turn): PreparedTurn {
    const { prompt, model, provider, logs, allowWebSearch } = turn;
    const server = provider ? checkedProvider(provider) : threadFacts(logs[0]).model_provider;
    const { program, project } = this.options;
    const isPlain = provider !== null && model !== null && vendorOf(model.model) !== 'openai';
    const log = this.logFor(turn, server, isPlain);
    const logged = log ? statSync(log).size : 0;
    // An effort in the user's configuration cannot be taken away, only replaced.
    const effort = model?.effort ?? (isPlain && latestEffort(logs[0] ?? null) ? 'none' : null);
    const args = [
      ...['exec', '--json', ...this.options.hostArgs],
      ...(allowWebSearch ? [] : setting('web_search', 'disabled')),
      ...(model ? ['--model', model.model] : []),
      ...(effort ? setting('model_reasoning_effort', effort) : []),
      ...(isPlain ? plainRequests(program, project, this.windows.get(model.model)) : []),
      ...(server ? setting('model_provider', server) : []),
      ...(log ? ['resume', threadOf(log)] : []),
      '-',
    ];
    return {
      args,
      env: provider && server ? environmentFor(server) : process.env,
      follow: (host, listener) => new Follower(this, host, listener, logged).follow(prompt),
    };
  }

  logOf(conversation: string): string | null {
    const sessions = join(this.host.home, 'sessions');
    const names = existsSync(sessions) ? readdirSync(sessions, { recursive: true, encoding: 'utf8' }) : [];
    const name = names.find((file) => file.endsWith(`${conversation}.jsonl`));
    return name ? join(sessions, name) : null;
  }
}
