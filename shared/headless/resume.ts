// Turns `prewalk run --resume` into what a user would type in the planner's session.
import type { Options } from '../commands/options.ts';
import { waitingFor } from '../machine/facts/view.ts';
import { isActive, type Run } from '../machine/state/run.ts';
import { describeStanding } from '../messages/next.ts';
import type { Dispatcher } from '../runtime/dispatcher.ts';
import { projectOf } from '../runtime/project.ts';
import { proofOfEnd } from '../runtime/proof.ts';
import { UserError } from '../system/errors.ts';
import { type Launcher, loggedRequests } from './session.ts';
import { typeCommand } from './typed-commands.ts';

interface ResumeRequest {
  options: Options;
  words: string;
  say(text: string): void;
}

function checkOptions(run: Run, { options, words, say }: ResumeRequest): void {
  if (options.checks?.some((check) => !run.config.checks.includes(check)))
    throw new UserError("A run's checks are set when it starts, so --resume cannot add one.");
  if (options.skip && !options.now && (run.phase === 'planning' || (words && waitingFor(run) !== 'answer')))
    throw new UserError('--skip needs --now here, since the planner would be next.');
  const { preset, maxTodos, maxCost, at, rescues, review } = options;
  if ([preset, maxTodos, maxCost, at, rescues, review].some((value) => value !== undefined))
    say('Warning: a resumed run keeps the settings that it started with, other than --into and --effort.');
}

/**
 * Checks the executor's other server, and returns whether the run leaves it. The run leaves when `--into` names one of
 * the host's own models. It stays, though, if the preset names that model for the other server too and the server is
 * up.
 */
async function leavesServer(launcher: Launcher, run: Run, { options, say }: ResumeRequest): Promise<boolean> {
  const { config, executor } = run;
  const { into } = options;
  const needsExecutor = into || !('next' in run && ['reviewer', 'finisher'].includes(run.next.role));
  if (!config.executor_provider || !needsExecutor) return false;
  const ownConfig = { ...config, executor_provider: null };
  const isOwn = into !== undefined && (await launcher.host.support({ model: into, effort: null }, ownConfig)).known;
  if (isOwn && ![config.executor.model, ...config.fallback_executors].includes(into ?? '')) return true;
  try {
    const models = [into ?? executor.model, ...config.fallback_executors];
    for (const warning of await launcher.checkProvider(config.executor_provider, models)) say(`Warning: ${warning}`);
    return false;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    if (isOwn) return true;
    throw new UserError(`${error.message}\nTo leave that server, add --into with one of the host's own models.`);
  }
}

/**
 * Returns the prompt that goes on with the run. The user's words get a lead-in, so the host never takes them for a
 * command.
 */
export function resumePrompt(prefix: string, run: Run, options: Options, words: string): string {
  const { into, effort, now, skip } = options;
  const choice = { into, effort, now, skip };
  const isPlain = Object.values(choice).every((value) => value === undefined);
  const isAnswer = waitingFor(run) === 'answer';
  if (run.phase === 'planning' && !now) return words ? `The user says:\n${words}` : typeCommand(prefix, 'pw-go');
  if (words && isAnswer && isPlain) return `The user answers:\n${words}`;
  if (words && !isAnswer && !now) return typeCommand(prefix, 'pw-revise', {}, words);
  return typeCommand(prefix, 'pw-go', choice, words);
}

/** Brings the stored run up to date. The prompt is null when the host's log shows that the run had finished. */
export async function prepareResume(
  launcher: Launcher,
  dispatcher: Dispatcher,
  request: ResumeRequest,
): Promise<{ conversation: string | null; prompt: string | null }> {
  const { host, id, project } = dispatcher;
  const { options, words } = request;
  const { run: stored } = dispatcher.peek();
  if (!stored) throw new UserError(`Cannot resume. ${describeStanding(null)}`);
  if (projectOf(stored, project) !== project)
    throw new UserError(`Resume this run from ${stored.project ?? 'its own project'}.`);
  checkOptions(stored, request);
  const leaves = await leavesServer(launcher, stored, request);
  // A new conversation is started if the host has deleted the planner's log, or saved no answer in it.
  const planners = stored.invocation?.conversation ?? id;
  const conversation = loggedRequests(launcher, planners).length > 0 ? planners : null;

  const proof = proofOfEnd(host, stored);
  if (proof) await dispatcher.dispatch(proof);
  // An attempt that never started has no process whose exit could show that it is over. Holding the lease shows it
  // instead.
  const { run: waiting } = dispatcher;
  if (waiting?.phase === 'starting' && waiting.invocation) {
    const reason = { kind: 'gone', text: 'the run was stopped at its handoff' } as const;
    await dispatcher.dispatch({ type: 'worker_gone', attemptToken: waiting.attempt.token, reason });
  }
  const { run } = dispatcher;
  if (!run) return { conversation, prompt: null };
  if (isActive(run)) throw new UserError(`Cannot resume. ${describeStanding(run)}`);

  const prompt = resumePrompt(host.prefix, run, options, words);
  const config = leaves ? { ...run.config, executor_provider: null } : run.config;
  const wanted = { model: options.into ?? run.executor.model, effort: options.effort ?? run.executor.effort };
  const chosen = (options.into ?? options.effort) ? await host.support(wanted, config) : null;
  if (chosen?.refusal) throw new UserError(chosen.refusal);
  if (leaves) request.say("The run leaves the executor's server, and goes on with the host's own.");
  // If the prompt is `pw-go` with options, the executor is left for it to change. Unless it sees the change itself, it
  // would go back to an unfinished review instead of starting the new executor.
  const executor = chosen && !prompt.startsWith(`${host.prefix}pw-go --`) ? chosen.executor : null;
  const { program, planner, hostArgs } = launcher.options;
  const invocation = { program, planner, host_args: hostArgs, conversation };
  await dispatcher.dispatch({ type: 'invoked', invocation, executor, leavesServer: leaves });
  // In a new conversation the models have to be told the task and the plan again, as after a compaction.
  if (conversation === null) await dispatcher.dispatch({ type: 'compacted', agent: null });
  return { conversation, prompt };
}
