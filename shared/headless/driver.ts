import type { Report } from '../machine/events.ts';
import type { Provider } from '../machine/settings.ts';
import type { Span } from '../model-request.ts';
import type { ModelChoice } from '../models.ts';
import type { Host } from '../runtime/host.ts';
import type { OneShot } from '../runtime/questions.ts';
import type { KeptProcess } from './kept-process.ts';

/** One start of a host's non-interactive mode. */
export interface Turn {
  prompt: string;
  /** Null is the host's own default. */
  model: ModelChoice | null;
  /** Null is the server that the host is set up for. */
  provider: Provider | null;
  /** The logs of the conversation so far, oldest first; none starts a new one. */
  logs: string[];
  /** For a host that cannot ask before a search. */
  allowWebSearch: boolean;
  /** Where the host takes one. The same in every turn of a conversation, since its tool list must not change. */
  offersPlanTool: boolean;
  /** An earlier instruction that this model should not see, where the host's history can be rewritten. */
  hidden: string | null;
}

export type Stop = Pick<Report & { type: 'stopped' }, 'message' | 'cwd' | 'jobs' | 'shell'>;

/** What the run wants of the model at this moment. */
/** A command in the background: how long it has run, and for how long it has printed nothing. */
export interface JobTimes {
  runMs: number;
  quietMs: number;
}

export type Wish =
  | { kind: 'go_on' }
  | { kind: 'stop' }
  /** A driver that cannot pass the text on stops the host instead, and it becomes the next turn's prompt. */
  | { kind: 'tell'; text: string; told(): void }
  /** The model has stopped, and its background job will wake it. `timeoutMs` is the host's longest timeout. */
  | { kind: 'wait'; ms: number; isInVain(timesOf: (job: string) => JobTimes | null, timeoutMs: number): boolean };

/** A tool call that the host holds until the run has answered. */
export type HeldCall = Report & { type: 'plan_called' | 'tool_requested' };

/** The call's error, or else its result. */
export interface Verdict {
  denial: string | null;
  text: string;
}

export interface Listener {
  /** `model` is the host's own name for the one in use, where it tells. */
  opened(conversation: string, model: string | null): Promise<void>;
  activity(text: string): void;
  /** `late` when the host has gone on meanwhile. */
  heard(reports: Report[], where: { cwd: string; late: boolean }): Promise<void>;
  asked(call: HeldCall): Promise<Verdict>;
  /** The model has ended its turn by itself. */
  stopped(stop: Stop): Promise<void>;
  wish(): Wish;
}

export interface Invocation {
  args: string[];
  env: NodeJS.ProcessEnv;
  /** A folder to remove once the host has gone. */
  scratch?: string;
}

/** How the host's output ended: `cut` when the driver stopped the model at the run's wish. */
export interface Ending {
  failure: string | null;
  cut: boolean;
}

export interface PreparedTurn extends Invocation {
  /** Gives the host its prompt, which is never an argument, and follows it until it has exited. */
  follow(host: KeptProcess, listener: Listener): Promise<Ending>;
}

export interface DriverOptions {
  program: string;
  project: string;
  hostArgs: string[];
  planner: string | null;
}

/** How to run a host with no terminal UI and no plugin, and how to read what it prints. */
export interface Driver {
  options: DriverOptions;
  host: Host;
  /** Host flags that prewalk sets itself. */
  reservedFlags: string[];
  /** Looks at the server and returns warnings. Throws a `UserError` for one that is unsafe, down or lacks a model. */
  checkProvider(provider: Provider, models: string[]): Promise<string[]>;
  prepare(turn: Turn): PreparedTurn;
  /** How to ask a model on the host's own server, outside the conversation. */
  oneShot(model: string): OneShot;
  /** Takes another server's reasoning out of a log, where the host would send it on to its own. */
  dropReasoning?(log: string, spans: Span[]): void;
  /** The conversation's log, once the host has made one. */
  logOf(conversation: string): string | null;
}
