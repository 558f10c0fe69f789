import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { UserError } from '../../../shared/errors.ts';
import type { Driver, DriverOptions, PreparedTurn, Turn } from '../../../shared/headless/driver.ts';
import type { Provider } from '../../../shared/machine/settings.ts';
import type { Span } from '../../../shared/model-request.ts';
import { vendorOf } from '../../../shared/models.ts';
import { PLAN_TOOL_NAME } from '../../../shared/plan/tool.ts';
import { versionOf } from '../../../shared/programs.ts';
import { lookAt } from '../../../shared/providers/look.ts';
import type { Host } from '../../../shared/runtime/host.ts';
import type { OneShot } from '../../../shared/runtime/questions.ts';
import { replaceFile } from '../../../shared/store/write.ts';
import { isAtLeast } from '../../../shared/versions.ts';
import { MEASURED_VERSION } from '../features.ts';
import { ClaudeHost } from '../host.ts';
import { plannerCache } from '../planner-cache.ts';
import { Follower } from './follower.ts';
import { oneShot } from './one-shot.ts';
import { LEAST_WINDOW, onOtherServer, serverOf } from './other-server.ts';
import { withoutThinking } from './reasoning.ts';

/** `claude -p` with streamed JSON both ways. */
export class ClaudeDriver implements Driver {
  readonly options: DriverOptions;
  readonly host: Host;
  readonly reservedFlags = [
    '--model',
    '--resume',
    '-r',
    '--continue',
    '-c',
    '--output-format',
    '--input-format',
    '--fork-session',
    '--no-session-persistence',
  ];
  private readonly version: string | null;
  private windows = new Map<string, number>();

  constructor(options: DriverOptions) {
    const { program, project, planner } = options;
    this.options = options;
    this.version = versionOf(program);
    this.host = new ClaudeHost({ project, program, version: this.version, model: planner ?? undefined });
    this.host.planForm = 'tool';
    this.host.cache = plannerCache();
  }

  oneShot(model: string): OneShot {
    return oneShot(this.options.program, this.options.hostArgs, model);
  }

  async checkProvider(provider: Provider, models: string[]): Promise<string[]> {
    const { url, key } = serverOf(provider);
    if (this.version !== null && !isAtLeast(this.version, MEASURED_VERSION)) {
      throw new UserError(
        `executor_provider needs Claude Code ${MEASURED_VERSION}; ${this.version} may send the planner's reasoning to the other server. Upgrade it.`,
      );
    }
    const headers = { authorization: `Bearer ${key}`, 'x-api-key': key, 'anthropic-version': '2023-06-01' };
    const { warnings, windows } = await lookAt({ url: `${url}/v1`, headers }, models, LEAST_WINDOW);
    this.windows = windows;
    return warnings;
  }

  prepare({ prompt, model, provider, logs, offersPlanTool }: Turn): PreparedTurn {
    const { hostArgs, project } = this.options;
    const base =
      provider && model
        ? onOtherServer(provider, { ...model, window: this.windows.get(model.model) }, hostArgs, project)
        : // The variable beats --effort.
          { args: hostArgs, env: { ...process.env, ...(model?.effort && { CLAUDE_CODE_EFFORT_LEVEL: model.effort }) } };
    const log = logs.at(-1);
    const args = [
      ...base.args,
      // The search runs on Anthropic's servers. There the tool list must never change, so a hook denies it instead.
      ...(provider && vendorOf(model?.model ?? '') !== 'anthropic' ? ['--disallowedTools', 'WebSearch'] : []),
      // `--bare` runs no hook that could allow it.
      ...(offersPlanTool ? ['--allowedTools', PLAN_TOOL_NAME] : []),
      ...['-p', '--verbose', '--input-format', 'stream-json', '--output-format', 'stream-json'],
      ...(model ? ['--model', model.model] : []),
      ...(model?.effort ? ['--effort', model.effort] : []),
      ...(log ? ['--resume', basename(log, '.jsonl')] : []),
    ];
    return {
      ...base,
      args,
      follow: (host, listener) => new Follower(this, host, listener).follow(prompt, offersPlanTool),
    };
  }

  dropReasoning(log: string, spans: Span[]): void {
    const before = readFileSync(log, 'utf8');
    const after = withoutThinking(before, spans);
    if (after !== before) replaceFile(log, after);
  }

  logOf(conversation: string): string | null {
    const projects = join(this.host.home, 'projects');
    const folders = existsSync(projects) ? readdirSync(projects) : [];
    return folders.map((name) => join(projects, name, `${conversation}.jsonl`)).find((log) => existsSync(log)) ?? null;
  }
}
