import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as z from 'zod/mini';
import { UserError } from '../../../shared/errors.ts';
import { fieldOf } from '../../../shared/files.ts';
import type { Driver, DriverOptions, Invocation, Progress, Turn } from '../../../shared/headless/driver.ts';
import type { Report } from '../../../shared/machine/events.ts';
import type { Provider } from '../../../shared/machine/settings.ts';
import { vendorOf } from '../../../shared/models.ts';
import { versionOf } from '../../../shared/programs.ts';
import { lookAt } from '../../../shared/providers/look.ts';
import { requestReports } from '../../../shared/runtime/requests.ts';
import { clip } from '../../../shared/text/display.ts';
import { isAtLeast } from '../../../shared/versions.ts';
import { MEASURED_VERSION } from '../features.ts';
import { ClaudeHost } from '../host.ts';
import { lastAnswer, SYNTHETIC } from '../logs/usage.ts';
import { LEAST_WINDOW, onOtherServer, serverOf } from './other-server.ts';

const text = z.optional(z.string());
const flag = z.optional(z.boolean());

const blockSchema = z.object({
  type: z.string(),
  id: text,
  name: text,
  input: z.optional(z.unknown()),
  tool_use_id: text,
  is_error: flag,
});

const lineSchema = z.object({
  type: z.string(),
  subtype: text,
  tools: z.optional(z.array(z.string())),
  session_id: text,
  parent_tool_use_id: z.nullish(z.string()),
  message: z.optional(z.object({ model: text, content: z.union([z.string(), z.array(blockSchema)]) })),
  tool_use_result: z.optional(z.unknown()),
  result: text,
  is_error: flag,
  permission_denials: z.optional(z.array(z.object({ tool_name: z.string() }))),
});

type Line = z.infer<typeof lineSchema>;
type Block = z.infer<typeof blockSchema>;

const event = (report: Report): Progress => ({ kind: 'event', event: report });

function ending({ result = '', is_error, subtype, permission_denials = [] }: Line): Progress[] {
  const denied = [...new Set(permission_denials.map(({ tool_name }) => tool_name))].join(', ');
  const hint = `Claude Code denied ${denied}. Allow tools after --, as in: -- --permission-mode acceptEdits --allowedTools "Bash(npm test)"`;
  return [
    ...(denied ? [{ kind: 'activity' as const, text: hint }] : []),
    is_error
      ? { kind: 'failure', reason: result || (subtype ?? 'the turn failed') }
      : { kind: 'message', text: result },
  ];
}

/** `claude -p` with streamed JSON output. */
export class ClaudeDriver implements Driver {
  readonly options: DriverOptions;
  readonly host: ClaudeHost;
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
  shell: Driver['shell'] = 'posix';
  private readonly version: string | null;
  private readonly calls = new Map<string, Block>();
  private windows = new Map<string, number>();

  constructor(options: DriverOptions) {
    const { program, project, planner } = options;
    this.options = options;
    this.version = versionOf(program);
    this.host = new ClaudeHost({ project, program, version: this.version, model: planner ?? undefined });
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

  prepare({ model, provider, logs, allowWebSearch }: Turn): Invocation {
    const { hostArgs, project } = this.options;
    const base =
      provider && model
        ? onOtherServer(provider, { ...model, window: this.windows.get(model.model) }, hostArgs, project)
        : // The variable beats --effort.
          { args: hostArgs, env: { ...process.env, ...(model?.effort && { CLAUDE_CODE_EFFORT_LEVEL: model.effort }) } };
    const log = logs.at(-1);
    const args = [
      ...base.args,
      // The search runs on Anthropic's servers.
      ...(allowWebSearch && !(provider && vendorOf(model?.model ?? '') !== 'anthropic')
        ? []
        : ['--disallowedTools', 'WebSearch']),
      ...['-p', '--verbose', '--output-format', 'stream-json'],
      ...(model ? ['--model', model.model] : []),
      ...(model?.effort ? ['--effort', model.effort] : []),
      ...(log ? ['--resume', basename(log, '.jsonl')] : []),
    ];
    return { ...base, args };
  }

  private readBlock(block: Block): Progress[] {
    if (block.type === 'tool_use') {
      this.calls.set(block.id ?? '', block);
      const subject = fieldOf(block.input, 'command') ?? fieldOf(block.input, 'file_path') ?? '';
      return [
        { kind: 'activity', text: clip(`${block.name} ${subject.replace(`${this.options.project}/`, '')}`, 100) },
      ];
    }
    const call = this.calls.get(block.tool_use_id ?? '');
    if (!call) return [];
    const command = call.name === 'Bash' ? fieldOf(call.input, 'command') : null;
    const status = block.is_error ? 'failed' : 'passed';
    const shell = command === null ? null : ({ command, folder: this.options.project, status, output: '' } as const);
    return [event({ type: 'tool_finished', agent: null, shell, read: [], wrote: [], mayWrite: true, job: null })];
  }

  read(value: unknown): Progress[] {
    const line = lineSchema.safeParse(value).data;
    if (!line || line.parent_tool_use_id) return [];
    if (line.tools?.includes('PowerShell') && !line.tools.includes('Bash')) this.shell = 'powershell';
    if (line.subtype === 'init' && line.session_id) return [{ kind: 'conversation', id: line.session_id }];
    if (line.subtype === 'compact_boundary') return [event({ type: 'compacted', agent: null })];
    if (line.type === 'result') return ending(line);
    const { model, content = [] } = line.message ?? {};
    return [
      ...(model && model !== SYNTHETIC ? [event({ type: 'model_seen', agent: null, model, answered: true })] : []),
      ...(typeof content === 'string' ? [] : content.flatMap((block) => this.readBlock(block))),
    ];
  }

  afterwards(conversation: string): Report[] {
    const projects = join(this.host.home, 'projects');
    const candidates = existsSync(projects)
      ? readdirSync(projects).map((name) => join(projects, name, `${conversation}.jsonl`))
      : [];
    const log = candidates.find((file) => existsSync(file));
    return log ? [{ type: 'log_opened', log }, ...requestReports(lastAnswer(log), null)] : [];
  }
}
