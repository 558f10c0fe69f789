import type { Report } from '../machine/events.ts';
import type { Gate } from '../machine/run.ts';
import type { Provider } from '../machine/settings.ts';
import type { ModelChoice } from '../models.ts';
import type { Host } from '../runtime/host.ts';

/** One prompt to a host's non-interactive mode. */
export interface Turn {
  prompt: string;
  /** Null is the host's own default. */
  model: ModelChoice | null;
  /** Null is the server that the host is set up for. */
  provider: Provider | null;
  /** The logs of the conversation so far, oldest first; none starts a new one. */
  logs: string[];
  allowWebSearch: boolean;
}

export interface Invocation {
  args: string[];
  env: NodeJS.ProcessEnv;
  cleanUp?: () => void;
}

export type Progress =
  | { kind: 'conversation'; id: string }
  | { kind: 'event'; event: Report }
  | { kind: 'activity'; text: string }
  | { kind: 'message'; text: string }
  | { kind: 'failure'; reason: string };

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
  /** The shell that the model's commands run in. */
  shell: Gate['shell'];
  /** Host flags that prewalk sets itself. */
  reservedFlags: string[];
  /** Looks at the server and returns warnings. Throws a `UserError` for one that is unsafe, down or lacks a model. */
  checkProvider(provider: Provider, models: string[]): Promise<string[]>;
  prepare(turn: Turn): Invocation;
  read(line: unknown): Progress[];
  /** What only the log tells, once the host has exited. */
  afterwards(conversation: string, startedAt: number): Report[];
}
