/** The parts of Claude Code's hooks-module interface that prewalk uses. */
export interface Engine {
  plugin: { root: string };
  session: { id(): Promise<string>; root(): Promise<string>; model(): Promise<string> };
  env: { get(name: string): Promise<string | undefined>; set(name: string, value: string): Promise<unknown> };
  fs: { exists(path: string): Promise<boolean>; read(path: string): Promise<string> };
  process: { run(argv: string[], init: { stdin: string; timeoutMs: number }): Promise<{ stdout: string }> };
  ui: { status(text: string | undefined): void; log(text: string): void };
  turn: { abort(turn: { turnId: string }): Promise<void> };
  prompt: { submit(prompt: { text: string; asUser: true }): Promise<unknown> };
}

interface StepInput {
  turnId: string;
  index: number;
  model: string;
  effort?: string | number;
  agentId?: string;
}

interface StepResult {
  usage: {
    model: string;
    input_tokens: number;
    output_tokens: number;
    cache_read_input_tokens: number;
    cache_creation_input_tokens: number;
  } | null;
}

type Hook<Input, Result> = ($: Engine, event: Input, next: (event: Input) => Result) => Result;

export interface Hooks {
  'session.start': Hook<object, Promise<unknown>>;
  'command.run': Hook<{ command: string; args: string; origin: { kind: string } }, Promise<object>>;
  'prompt.submit': Hook<{ command?: { name: string }; context?: readonly string[] }, Promise<unknown>>;
  'classic.PostModelSwitch': Hook<{ source: string }, Promise<unknown>>;
  'turn.step': Hook<StepInput, AsyncGenerator<unknown, StepResult>>;
  'turn.complete': Hook<{ reason: string; agentId?: string }, Promise<unknown>>;
}

export type On = <Name extends keyof Hooks>(name: Name, hook: Hooks[Name]) => void;

/** What the hook process answers the module with. */
export interface ModuleReply {
  text: string;
  answered: boolean;
  instruction: string | null;
  halts: boolean;
}
