// Turns `--resume` into what a user would type in a session.
import { existsSync } from 'node:fs';
import { handOff } from '../commands/handoff.ts';
import type { Options } from '../commands/options.ts';
import { UserError } from '../errors.ts';
import { isActive, type PlanningRun, type Run } from '../machine/run.ts';
import { waitingFor } from '../machine/view.ts';
import { standing } from '../messages/next.ts';
import { TAG } from '../messages/tag.ts';
import type { Dispatcher } from '../runtime/dispatcher.ts';
import { projectOf } from '../runtime/project.ts';
import { catchUp, prompted, turnEnded } from '../runtime/turns.ts';
import type { Driver } from './driver.ts';
import { checkServer, invocationOf, type Say } from './rehearsal.ts';

const GO_ON = 'Go on from where you stopped.';

interface Request {
  options: Options;
  words: string;
  say: Say;
}

/** None when the host saved no answer or has deleted its log, so that a new conversation has to start. */
export function savedLogs({ host }: Driver, { logs }: Run): string[] {
  const present = logs.filter((log) => existsSync(log));
  return host.requestsIn(present, { from: 0, to: Infinity }).length > 0 ? present : [];
}

/** Before the host's own server gets the conversation back. It has not seen what goes, so its history stays as it was. */
export function returnFromServer(driver: Driver, run: Run): void {
  const log = run.config.executor_provider && savedLogs(driver, run).at(-1);
  if (!log) return;
  const spans = run.shifts.flatMap(({ role, started_at, ended_at }) =>
    role === 'executor' && started_at !== null ? { from: started_at, to: ended_at } : [],
  );
  driver.dropReasoning?.(log, spans);
}

function checkOptions({ config }: Run, { options, say }: Request): void {
  if (options.checks?.some((check) => !config.checks.includes(check)))
    throw new UserError("A run's checks are set when it starts, so --resume cannot add one.");
  const { preset, maxTodos, at, rescues, review } = options;
  if ([preset, maxTodos, at, rescues, review].some((value) => value !== undefined))
    say('Warning: a resumed run keeps the settings that it started with, other than --into and --effort.');
}

/** A model of the host's own is meant on the host's own server, unless the preset names it for the other, and that is up. */
async function leavesServer(
  driver: Driver,
  { host }: Dispatcher,
  run: Run,
  { options, say }: Request,
): Promise<boolean> {
  const { config, executor } = run;
  const { into } = options;
  const needsExecutor = into || !('next' in run && ['reviewer', 'finisher'].includes(run.next.role));
  if (!config.executor_provider || !needsExecutor) return false;
  const ownConfig = { ...config, executor_provider: null };
  const isOwn = into !== undefined && (await host.offer({ model: into, effort: null }, ownConfig)).known;
  if (isOwn && ![config.executor.model, ...config.fallback_executors].includes(into ?? '')) return true;
  try {
    await checkServer(driver, config.executor_provider, [into ?? executor.model, ...config.fallback_executors], say);
    return false;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    if (isOwn) return true;
    throw new UserError(`${error.message}\nTo leave that server, add --into with one of the host's own models.`);
  }
}

/** Words are tagged, so that the host never takes them for a command of its own. */
async function toPlanner(dispatcher: Dispatcher, run: PlanningRun, words: string): Promise<void> {
  if (!run.plan && waitingFor(run) !== 'answer' && !run.work.needs_brief)
    return dispatcher.dispatch({ type: 'revise', changes: words || GO_ON });
  await prompted(dispatcher, words || GO_ON);
  dispatcher.reply.instructions.push(`${TAG} ${words ? `The user says:\n${words}` : GO_ON}`);
}

async function goOn(dispatcher: Dispatcher, run: Run, { options, words }: Request): Promise<void> {
  const { into, effort, now, skip } = options;
  const choice = { into, effort, now, skip };
  const isPlain = Object.values(choice).every((value) => value === undefined);
  if (run.phase === 'planning' && !now) return toPlanner(dispatcher, run, words);
  const isAnswer = waitingFor(run) === 'answer';
  if (words && isAnswer && isPlain) return prompted(dispatcher, words);
  if (words && !isAnswer && !now) return dispatcher.dispatch({ type: 'revise', changes: words });
  if (run.phase === 'due' && isPlain) return turnEnded(dispatcher);
  return handOff(dispatcher, choice, words);
}

/** Leaves the next turn's prompt in the dispatcher's reply. */
export async function pickUp(driver: Driver, dispatcher: Dispatcher, request: Request): Promise<void> {
  const { host, id, project, reply } = dispatcher;
  const { run: stored } = dispatcher.peek();
  if (!stored) throw new UserError(`Cannot resume. ${standing(null)}`);
  if (projectOf(stored, project) !== project)
    throw new UserError(`Resume this run from ${stored.project ?? 'its own project'}.`);
  const { into, effort, now, skip } = request.options;
  if (skip && !now && (stored.phase === 'planning' || (request.words && waitingFor(stored) !== 'answer')))
    throw new UserError('--skip needs --now here, since the planner would be next.');
  checkOptions(stored, request);
  const leaves = await leavesServer(driver, dispatcher, stored, request);

  const log = stored.logs.length === 0 && driver.logOf(id);
  if (log) await dispatcher.dispatch({ type: 'log_opened', log });
  await catchUp(dispatcher);
  const { run } = dispatcher;
  // The host's log may show that the last turn finished the run.
  if (!run) return turnEnded(dispatcher);
  if (isActive(run)) throw new UserError(`Cannot resume. ${standing(run)}`);

  const config = leaves ? { ...run.config, executor_provider: null } : run.config;
  const wanted = { model: into ?? run.executor.model, effort: effort ?? run.executor.effort };
  const offer = (into ?? effort) ? await host.offer(wanted, config) : null;
  if (offer?.refusal) throw new UserError(offer.refusal);
  if (leaves) {
    request.say("The run leaves the executor's server, and goes on with the host's own.");
    returnFromServer(driver, run);
  }
  // A retry has to see that the executor changes, or it would go back to a review that fell short.
  const isRetry = run.phase !== 'planning' && (!request.words || now || waitingFor(run) === 'answer');
  const executor = offer && !isRetry ? offer.executor : null;
  await dispatcher.dispatch({ type: 'invoked', invocation: invocationOf(driver), executor, leavesServer: leaves });
  if (savedLogs(driver, run).length === 0) await dispatcher.dispatch({ type: 'compacted', agent: null });
  await goOn(dispatcher, dispatcher.run ?? run, request);
  if (reply.answer) throw new UserError(reply.answer);
}
