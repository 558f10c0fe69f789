// Starts a host with no terminal, types one prompt, and waits until the turn has ended. `prewalk run`, `doctor --live`
// and `benchmark compare` all start their sessions here. The plugin inside the host does the work of a run.
import { rmSync } from 'node:fs';
import type { Provider } from '../machine/state/settings.ts';
import type { ModelRequest } from '../model-request.ts';
import type { ModelChoice } from '../models.ts';
import type { Host } from '../runtime/host.ts';
import { messageOf, UserError } from '../system/errors.ts';
import { commandLineFor } from '../system/programs.ts';
import { clip } from '../text/display.ts';
import { type KeptProcess, withProcess } from './kept-process.ts';

export interface LaunchOptions {
  program: string;
  project: string;
  /** The user's own arguments for the host. */
  hostArgs: string[];
  /** Null is the host's own default. */
  planner: string | null;
  /** The folder of this package, which holds a copy of each plugin. */
  packageRoot: string;
}

export interface SessionRequest {
  prompt: string;
  /** Which plugin to load. `packaged` is this package's copy, in place of any installed one. `none` turns both off. */
  plugin: 'packaged' | 'installed' | 'none';
  /** The host's id of the conversation to go on with. Null starts a new one. */
  conversation: string | null;
  /** Null is the host's own default. */
  model: ModelChoice | null;
  /** Null is the server that the host is set up for. */
  provider: Provider | null;
  /** Variables to add to the host's environment. */
  env?: Record<string, string>;
}

export interface SessionListener {
  onProcess?(running: KeptProcess): void;
  /** Called before the prompt is typed. */
  onConversation?(id: string): void | Promise<void>;
  /** Called with the tool's name and its subject, for each call. */
  onActivity?(line: string): void;
  /** Called with what the host or the plugin would have shown the user. */
  onNotice?(text: string): void;
}

export interface SessionResult {
  conversation: string | null;
  /** The last message of the conversation's own model. */
  message: string;
  /** What the plugin answered a command with, in place of a model. */
  answer: string;
  /** Why the turn broke off, if it did. */
  failure: string | null;
  /** The server's errors, including those that the host got past by trying again, where it tells of them. */
  refusals: string[];
  /** Answers that came from another model than the host's logs name. */
  reroutes: { from: string; to: string }[];
}

export interface PreparedSession {
  args: string[];
  env: NodeJS.ProcessEnv;
  /** A folder to remove once the host has gone. */
  scratch?: string;
  /** Types the prompt, and fills in `result` until the turn has ended or the host has gone. */
  converse(running: KeptProcess, listener: SessionListener, result: SessionResult): Promise<void>;
}

/** Starts one kind of host and reads its output. Its constructor throws for host arguments that cannot work. */
export interface Launcher {
  options: LaunchOptions;
  host: Host;
  /**
   * Whether an executor on another server is sent its brief as the prompt, in place of `pw-resume`. That is needed where
   * a hook's answer to a prompt would arrive as a system message, which local servers refuse in mid-conversation.
   */
  sendsBriefAsPrompt: boolean;
  prepare(request: SessionRequest): PreparedSession;
  /** Returns warnings about another server. Throws a `UserError` for one that is unsafe, is down or lacks a model. */
  checkProvider(provider: Provider, models: string[]): Promise<string[]>;
  /** Copies a conversation for a model on another server, without `instructions` or any reasoning. Returns the copy's id. */
  copyConversation(log: string, target: { provider: Provider; model: string }, instructions: string[]): string;
  /** Returns the conversation's log, once the host has made one. */
  findLog(conversation: string): string | null;
}

/** Returns every request in a conversation's log. There are none if the host has no such log. */
export function loggedRequests(launcher: Launcher, conversation: string | null): ModelRequest[] {
  const log = conversation && launcher.findLog(conversation);
  return log ? launcher.host.requestsIn([log], { from: 0, to: Infinity }) : [];
}

export const emptyResult = (): SessionResult => ({
  conversation: null,
  message: '',
  answer: '',
  failure: null,
  refusals: [],
  reroutes: [],
});

/**
 * Runs one prompt in a new host process, which has ended when this settles. Throws a `UserError` if it cannot start.
 */
export async function runSession(
  launcher: Launcher,
  request: SessionRequest,
  listener: SessionListener,
  abort: AbortSignal,
): Promise<SessionResult> {
  const { program, project } = launcher.options;
  const { args, env, scratch, converse } = launcher.prepare(request);
  const [file, words] = commandLineFor(program, args);
  const variables = {
    ...env,
    PREWALK_SCRIPT: '1',
    // On Windows a hook cannot find the host's process id. It uses this one instead, since the host cannot outlive it.
    PREWALK_SCRIPT_PID: String(process.pid),
    // A script that a run's own model starts must not take over that run's session.
    PREWALK_SESSION: undefined,
    ...request.env,
  };
  const result = emptyResult();
  try {
    const job = { program: file, args: words, cwd: project, env: variables };
    const { result: fault, exit } = await withProcess(job, abort, async (running) => {
      if (scratch) running.removeIfOrphaned(scratch);
      listener.onProcess?.(running);
      try {
        await converse(running, listener, result);
        return null;
      } catch (error) {
        if (error instanceof UserError) throw error;
        running.stop();
        return messageOf(error);
      }
    });
    if (exit.unstarted)
      throw new UserError(`Cannot run ${program}: ${exit.unstarted}. Name the executable with --bin.`);
    if (fault)
      result.failure ??= [`${launcher.host.name}: ${fault}`, clip(exit.errors, 600)].filter(Boolean).join(': ');
    return result;
  } finally {
    if (scratch) rmSync(scratch, { recursive: true, force: true });
  }
}
