// The parts of Claude Code's interface for hooks modules that prewalk uses. Typing /plugin-authoring in Claude Code
// writes out the whole of it.

/** How the host's ids begin for the calls that a module makes through `$.agent.call`. */
export const PLUGIN_CALL_PREFIX = 'toolu_plugin_';

/** A process that the module has opened. The token means something only to the host. */
export interface Child {
  token: unknown;
}

export interface Timer {
  cancel(): void;
}

/** A tool call that has not been made yet. */
export interface Call {
  tool: string;
  input: Record<string, unknown>;
}

/** What the user's rules say of a call. `rule` is set where a rule decided, and not the permission mode. */
export interface Permission {
  decision: 'allow' | 'ask' | 'deny';
  rule?: string;
}

/** The session in which a conversation's latest turn ended, and when. */
export interface Bookmark {
  session: string;
  at: number;
}

export interface Usage {
  input_tokens: number;
  output_tokens: number;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
  ephemeral_1h_input_tokens?: number;
  speed?: string | null;
}

/** A row on the screen, for a tool call or its result, that the host is about to draw. */
export interface Site {
  props: {
    tool: string;
    tool_use_id: string;
    input?: unknown;
    isErrored?: boolean;
  };
}

export type Elements = Record<'Box' | 'Text' | 'Code', (props: object) => object>;

/**
 * The object `$` that every hook is given. The host inspects a module's source and lets `$` be passed only to function
 * declarations, so a function that takes it cannot be an arrow function or a method.
 */
export interface Engine {
  plugin: { root: string };
  session: {
    id(): Promise<string>;
    root(): Promise<string>;
    cwd(): Promise<string>;
    model(): Promise<string>;
    info(): Promise<{ transcriptPath: string }>;
    version(): Promise<{ version: string }>;
    surfaces(): Promise<readonly string[]>;
    usage(): Promise<{ cost?: { usd: number }; promptCache?: { ttl: '5m' | '1h'; expiresAt?: number } }>;
    messages(range: { agentId?: string; last: number }): Promise<{ text: string }[] | { deny: string }>;
    append(row: {
      agentId?: string;
      message: { type: 'user'; content: { type: 'text'; text: string }[] };
    }): Promise<unknown>;
    send(message: { to: { agentId: string }; text: string }): Promise<{ isDelivered: boolean }>;
  };
  settings: { read(): Promise<object> };
  model: {
    complete(request: { from: object; prompt: string; maxTokens: number }): Promise<{ model?: string; usage: Usage }>;
  };
  env: {
    get(name: string): Promise<string | undefined>;
    set(name: string, value: string | undefined): Promise<unknown>;
  };
  fs: {
    exists(path: string): Promise<boolean>;
    read(path: string, range?: { offset: number }): Promise<string>;
    stat(path: string): Promise<{ size: number; mtimeMs: number }>;
  };
  process: {
    run(argv: string[]): Promise<{ stdout: string }>;
    open(request: { argv: string[] }): Promise<Child>;
    send(input: Child & { text: string }): Promise<void>;
    read(child: Child): Promise<{ stream?: string; text?: string; exit?: object }>;
    close(child: Child): Promise<void>;
  };
  ui: {
    status(text: string | undefined): void;
    log(text: string): void;
    invalidate(event: 'ui.render'): void;
    resolve(site: Site): Elements;
  };
  agent: {
    /** Makes a call under the user's rules. Its permission prompts have only the choices Yes and No. */
    call(call: Call, options?: { signal: AbortSignal }): Promise<ToolResult>;
    limits(): Promise<{ isBackgroundEnabled: boolean }>;
    list(): Promise<readonly { id: string; status: string }[]>;
  };
  tool: {
    list(): Promise<readonly { name: string }[]>;
    check(call: Call): Promise<Permission>;
    register(tool: object): Promise<{ dispose(): Promise<unknown> }>;
  };
  state: {
    get(ref: { plugin: 'engine'; key: 'mode' }): Promise<{ value?: string }>;
    get(ref: {
      plugin: 'engine';
      key: 'rules';
    }): Promise<{ value?: { rules: { behavior: string; rule: string }[]; directories: { path: string }[] } }>;
    get(ref: { plugin: 'prewalk'; key: 'bookmark' }): Promise<{ value?: Partial<Bookmark> }>;
    set(
      ref: { plugin: 'prewalk'; key: 'bookmark' },
      value: Bookmark,
      options: { lasts: 'transcript' },
    ): Promise<unknown>;
  };
  command: { register(command: { name: string; description: string; immediate: true }): Promise<unknown> };
  clock: { after(ms: number, work: () => void): Timer; sleep(ms: number): Promise<void> };
}

/** One model request that the host is about to make. `agentId` is absent in the main thread. */
export interface Step {
  turnId: string;
  index: number;
  model: string;
  effort?: string | number;
  messageCount: number;
  agentId?: string;
}

/** A piece of a streamed response. Those of the kind `engine` are the host's own, such as the end of a block. */
export type Chunk =
  | { kind: 'text'; index: number; text: string }
  | { kind: 'thinking'; index: number }
  | { kind: 'tool'; index: number; id: string; name: string }
  | { kind: 'input'; index: number; json: string }
  | { kind: 'stop'; stopReason: string | null; usage: (Usage & { model: string }) | null }
  | { kind: 'engine' };

export interface StepResult {
  turnId: string;
  index: number;
  answer: string;
  toolUses: readonly { name: string; input: unknown }[];
  stopReason: string | null;
  usage: (Usage & { model: string }) | null;
}

export type Response = AsyncGenerator<Chunk, StepResult>;

/** A call that the host is making, with the tool's arguments spread beside these fields. */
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
}

export interface CommandInput {
  command: string;
  args: string;
  origin: { kind: string };
}

export interface PromptInput {
  text: string;
  origin: { kind: string };
  command?: { name: string };
  /** The turn that was running when the words were typed. */
  turnId?: string;
  /** Whether the user asked for the words to wait until that turn has ended. */
  wait?: boolean;
  context?: readonly string[];
}

/** A subagent that the host is about to start. `resume` is set when it goes on with an earlier one. */
export interface SpawnInput {
  tool_use_id: string;
  prompt: string;
  subagentType: string;
  model?: string;
  parentAgentId?: string;
  resume?: object;
}

export interface TurnEnd {
  reason: 'answer' | 'aborted' | 'refusal' | 'error';
  agentId?: string;
}

/** A conversation that is being opened. A rewind sets both fields, and /clear gives an empty list of messages. */
export interface LoadInput {
  id?: string;
  messages?: readonly object[];
}

/** Passes an event on to the other plugins and the host. `signal` aborts when the user presses Esc. */
export type Next<Input, Result> = ((event: Input) => Result) & { signal: AbortSignal };

type Hook<Input, Result> = ($: Engine, event: Input, next: Next<Input, Result>) => Result;

export interface Hooks {
  'session.start': Hook<object, Promise<object>>;
  'session.load': Hook<LoadInput, Promise<{ skip?: string }>>;
  'session.compact': Hook<{ agentId?: string; trigger: string }, Promise<object>>;
  'command.run': Hook<CommandInput, Promise<object>>;
  'prompt.submit': Hook<PromptInput, Promise<object>>;
  'turn.start': Hook<{ text: string; agentId?: string }, Promise<object>>;
  'turn.step': Hook<Step, Response>;
  'turn.complete': Hook<TurnEnd, Promise<object>>;
  'tool.call': Hook<ToolInput, Promise<ToolResult>>;
  'tool.check': Hook<{ tool_use_id?: string; approver?: string }, Promise<Permission>>;
  'tool.run': Hook<ToolInput, Promise<ToolResult>>;
  'agent.spawn': Hook<SpawnInput, Promise<{ agentId?: string }>>;
  'agent.report': Hook<{ agentId: string }, Promise<{ warning?: string; consumed?: string }>>;
  'ui.render': Hook<Site, Promise<object>>;
}

export interface On {
  <Name extends keyof Hooks>(name: Name, hook: Hooks[Name]): void;
  <Name extends keyof Hooks>(name: Name, matcher: object, hook: Hooks[Name]): void;
}
