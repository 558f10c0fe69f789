import type { Report } from '../../../shared/machine/events.ts';
import type { ModelRequest } from '../../../shared/model-request.ts';
import type { Reply } from '../../../shared/runtime/reply.ts';

export interface Child {
  token: unknown;
}

export interface Registration {
  dispose?(): Promise<unknown>;
}

export interface ToolUseSite {
  props: { tool: string; tool_use_id: string };
}

/** The parts of Claude Code's hooks-module interface that prewalk uses. */
export interface Engine {
  plugin: { root: string };
  session: {
    id(): Promise<string>;
    root(): Promise<string>;
    cwd(): Promise<string>;
    model(): Promise<string>;
    append(row: { message: { type: 'user'; content: { type: 'text'; text: string }[] } }): Promise<unknown>;
    send(message: { to: { agentId: string }; text: string }): Promise<{ isDelivered: boolean }>;
    version(): Promise<{ version: string }>;
    usage(): Promise<{ promptCache?: { ttl: Forwarded['cacheLife'] } }>;
  };
  model: { complete(request: object, options: { signal: AbortSignal }): Promise<Completion> };
  env: {
    get(name: string): Promise<string | undefined>;
    set(name: string, value: string | undefined): Promise<unknown>;
  };
  fs: {
    exists(path: string): Promise<boolean>;
    read(path: string): Promise<string>;
    stat(path: string): Promise<{ mtimeMs: number }>;
  };
  process: {
    run(argv: string[], init: { stdin: string; timeoutMs: number }): Promise<{ stdout: string }>;
    open(request: { argv: string[] }): Promise<Child>;
    send(input: Child & { text: string }): Promise<void>;
    read(child: Child): Promise<{ stream?: string; text?: string; exit?: object }>;
    close(child: Child): Promise<void>;
  };
  ui: {
    status(text: string | undefined): void;
    log(text: string): void;
    resolve(site: ToolUseSite): { Text(props: object): object };
  };
  agent: {
    spawn(agent: {
      subagentType: string;
      prompt: string;
      description: string;
    }): Promise<{ agentId?: string; deny?: string }>;
    /** Unlike `$.tool.call`, this meets the user's permission rules. */
    call(call: { tool: string; input: object }, options?: { signal: AbortSignal }): Promise<ToolResult>;
  };
  turn: { abort(turn: { turnId: string }): Promise<void> };
  prompt: { submit(prompt: { text: string }): Promise<unknown>; fill(box: { text: string }): Promise<unknown> };
  tool: {
    list(): Promise<readonly { name: string }[]>;
    check(call: { tool: string; input: object }): Promise<Permission>;
    register(tool: object): Promise<Registration>;
  };
  state: {
    get(ref: { plugin: 'engine'; key: 'mode' }): Promise<{ value?: string }>;
    get(ref: { plugin: 'prewalk'; key: 'bookmark' }): Promise<{ value?: Partial<Bookmark> }>;
    set(
      ref: { plugin: 'prewalk'; key: 'bookmark' },
      value: Bookmark,
      options: { lasts: 'transcript' },
    ): Promise<unknown>;
  };
  command: { register(command: { name: string; description: string; immediate: true }): Promise<unknown> };
  clock: { after(ms: number, work: () => void): { cancel(): void }; sleep(ms: number): Promise<void> };
}

export interface Completion {
  isAnswered: boolean;
  text?: string;
  content?: { type: string; id?: string; input?: { file_path?: unknown; offset?: unknown } }[];
  model?: string;
  usage: Omit<Usage, 'model'>;
  reason?: string;
  status?: number | null;
  error?: string;
}

export type Usage = NonNullable<StepResult['usage']>;

/** The session that a conversation's latest turn ended in, and when. */
export interface Bookmark {
  session: string;
  at: number;
}

/** Both fields are set for a rewind. */
export interface LoadInput {
  id?: string;
  messages?: readonly object[];
}

export interface LoadResult {
  skip?: string;
}

export interface StepInput {
  turnId: string;
  index: number;
  model: string;
  effort?: string | number;
  agentId?: string;
}

export interface Chunk {
  kind: string;
  text?: string;
  [field: string]: unknown;
}

export interface StepResult {
  turnId: string;
  index: number;
  answer: string;
  toolUses: readonly object[];
  stopReason: string | null;
  usage: {
    model: string;
    input_tokens: number;
    output_tokens: number;
    cache_read_input_tokens: number;
    cache_creation_input_tokens: number;
    cache_creation?: { ephemeral_1h_input_tokens?: number } | null;
    speed?: string | null;
  } | null;
}

export interface ToolInput {
  tool: string;
  tool_use_id: string;
  agentId?: string;
  [argument: string]: unknown;
}

export interface ToolResult {
  result?: unknown;
  text?: string;
  isError?: boolean;
  deny?: string;
  context?: readonly string[];
}

/** `rule` or `hook` is set where one of the user's has decided, and not the permission mode. */
export interface Permission {
  decision: string;
  rule?: string;
  hook?: string;
}

export interface PromptInput {
  text: string;
  origin: { kind: string; name?: string };
  command?: { name: string };
  /** The turn that was running when it was typed. */
  turnId?: string;
  context?: readonly string[];
}

/** A command hook's payload, which the module gets too. */
export interface ClassicInput {
  hook_event_name: string;
  transcript_path?: string;
  permission_mode?: string;
  agent_id?: string;
  source?: string;
  last_assistant_message?: string;
  error?: string;
  background_tasks?: { id?: string }[];
}

export interface ClassicResult {
  block?: string;
  additionalContext?: readonly string[];
}

export interface TurnEnd {
  reason: string;
  agentId?: string;
  answer?: string;
}

export interface Row {
  door: string;
  message: { content: { text?: string }[] };
}

/** `signal` aborts when the user presses Esc. `event` says which one a pattern has matched. */
export type Next<Input, Result> = ((event: Input) => Result) & { signal: AbortSignal; event: string };
type Hook<Input, Result> = ($: Engine, event: Input, next: Next<Input, Result>) => Result;
type Classic =
  'SessionStart' | 'Stop' | 'StopFailure' | 'SubagentStart' | 'SubagentStop' | 'PostModelSwitch' | 'UserPromptSubmit';

export type Hooks = Record<`classic.${Classic}`, Hook<ClassicInput, Promise<ClassicResult>>> & {
  'command.run': Hook<{ command: string; args: string; origin: { kind: string } }, Promise<object>>;
  'prompt.submit': Hook<PromptInput, Promise<object>>;
  'prompt.attachment': Hook<{ type: string; text: string }, Promise<{ text: string | null }>>;
  'tool.call': Hook<ToolInput, Promise<ToolResult>>;
  'tool.check': Hook<{ tool_use_id?: string }, Promise<Permission>>;
  'tool.*': Hook<{ tool_use_id?: string }, Promise<{ reason?: string }>>;
  'turn.start': Hook<{ text?: string; agentId?: string }, Promise<unknown>>;
  'turn.step': Hook<StepInput, AsyncGenerator<Chunk, StepResult>>;
  'turn.complete': Hook<TurnEnd, Promise<unknown>>;
  'agent.*': Hook<{ agentId: string }, Promise<object>>;
  'session.*': Hook<LoadInput, Promise<LoadResult>>;
  'session.compact': Hook<{ agentId?: string; trigger: string }, Promise<object>>;
};

export interface On {
  <Name extends keyof Hooks>(name: Name, hook: Hooks[Name]): void;
  (name: 'session.append', only: { door: 'queue' }, hook: Hook<Row, Promise<object>>): void;
  (name: 'ui.render', only: { component: 'ToolUse' }, hook: Hook<ToolUseSite, Promise<object>>): void;
}

/** What the module has seen since it last started Node. */
export type Queued = Report | { type: 'request'; agent: string | null; request: ModelRequest & { id: string } };

/** What the module adds to each event that it forwards. Only a stop is told of the shell, and `runner` only where prewalk can have it run checks. */
export interface Forwarded extends Partial<Pick<Report & { type: 'stopped' }, 'runner' | 'shell'>> {
  queued: Queued[];
  project: string;
  model: string;
  effort?: string;
  hasPlanTool: boolean;
  cacheLife?: '5m' | '1h';
  /** The session that this one replaced, when its context was cleared. */
  cleared?: string;
}

/** What the hook process answers the module with. `text` is all that the user should see. */
export type ModuleReply = Omit<Reply, 'launch'> & { text: string; toolInput: object | null };
