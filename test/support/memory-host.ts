// A host, a store and snapshots in memory, for the real loop to run on.

import { DEFAULT_SETTINGS } from '../../shared/config/defaults.ts';
import type { Effect, Ending } from '../../shared/machine/effects.ts';
import type { Arming, Input, PlannerCache, ShellCall } from '../../shared/machine/events.ts';
import { filesToCompare } from '../../shared/machine/observing.ts';
import type { Offer, RouteOffer } from '../../shared/machine/routes.ts';
import type { Run } from '../../shared/machine/run.ts';
import type { Session, SessionStep, StayReason } from '../../shared/machine/session.ts';
import { IDLE_SESSION } from '../../shared/machine/session.ts';
import type { Settings } from '../../shared/machine/settings.ts';
import type { ModelChoice } from '../../shared/models.ts';
import { drain } from '../../shared/runtime/loop.ts';
import { refusal } from '../../shared/runtime/perform.ts';
import type { Reply } from '../../shared/runtime/reply.ts';
import { textForUser } from '../../shared/runtime/reply.ts';
import type { Task, World } from '../../shared/runtime/world.ts';
import { MemoryProject } from './memory-project.ts';

type Usable = Extract<RouteOffer, { inherits: boolean }>;

export const OFFER: Usable = { unpinned: null, appliesEffort: true, inherits: true };
export const DIRECT: Usable = { ...OFFER, direct: true };
export const OWN: ModelChoice = { model: 'strong', effort: 'high' };

export const offer = (model = 'cheap', changes: Partial<Offer> = {}): Offer => ({
  executor: { model, effort: null, resolved: model },
  refusal: null,
  known: true,
  defaultEffort: null,
  warnings: [],
  swap: OFFER,
  spawn: OFFER,
  reachesProvider: false,
  own: OWN,
  alternative: 'another',
  hostPid: null,
  contextWindow: null,
  ...changes,
});

const MOST_EFFECTS_OF_ONE_ACTION = 200;

/** Nothing in memory has to be waited for. */
function straightThrough<T>(task: Task<T>): T {
  let next = task.next();
  while (!next.done) next = task.next(next.value);
  return next.value;
}

export class MemoryHost {
  session: Session = IDLE_SESSION;
  project = new MemoryProject();
  at = 1000;
  /** The model that the root conversation is on. */
  model = OWN.model;
  stayed: StayReason[] = [];
  /** The lines that the host has run for the gate. */
  ran: string[] = [];
  ending: Ending | null = null;
  /** What the latest action led to: the effects, and the replies to them. */
  effects: Effect[] = [];
  replies: Reply[] = [];

  /** Whether the host can be made to call its own shell tool. */
  runner = true;
  /** What the host's shell does with a line in place of running it. With null it never answers. */
  outcomes: Record<string, ShellCall['status'] | 'withheld' | null> = {};
  /** What a line prints, where a test cares. */
  outputs: Record<string, string> = {};
  offered: Partial<Offer> = {};
  /** Whether a shift waits for the test to start it. */
  holdsShifts = false;
  failsToRestore = false;
  /** Why the host will not start a subagent for the adapter, or will not swap. */
  refusesAgents: string | null = null;
  refusesSwaps: string | null = null;
  keptBecause: string | null = null;
  /** As the host's log has it. */
  lastPrompt = '';
  /** The review's own tests turn it on. */
  presets: Partial<Settings> = { review: false };
  cache: PlannerCache | undefined;
  trace: World['trace'];

  get run(): Run | null {
    return this.session.run;
  }

  get toUser(): string {
    return this.replies
      .flatMap((reply) => textForUser(reply) || [])
      .map((text) => `${text}\n`)
      .join('');
  }

  get toModel(): string {
    const texts = this.replies.flatMap(({ instructions, denial, agent, question }) =>
      [...instructions, denial ?? [], agent?.brief ?? [], question?.prompt ?? []].flat(),
    );
    return texts.map((text) => `${text}\n`).join('');
  }

  offerOf(model = this.run?.executor.model): Offer {
    const own = this.model === OWN.model ? OWN : { model: this.model, effort: null };
    return offer(model, { own, ...this.offered });
  }

  arming(settings: Partial<Settings> = {}): Arming {
    const offered = this.offerOf('cheap');
    const config = { ...DEFAULT_SETTINGS, executor: offered.executor, ...this.presets, ...settings };
    return {
      id: `run-${this.at}`,
      project: '/project',
      config,
      planner: offered.own ?? OWN,
      offer: offered,
      log: null,
    };
  }

  /** Starts the record of effects afresh. */
  act(work: () => void): this {
    Object.assign(this, { effects: [], replies: [] });
    work();
    return this;
  }

  /** Each write to the store. */
  stored({ session, effects }: SessionStep): void {
    this.session = session;
    this.effects.push(...effects);
    for (const effect of effects) if (effect.type === 'archive') this.ending = effect.ending;
    if (this.effects.length > MOST_EFFECTS_OF_ONE_ACTION) throw new Error('The machine is in a loop.');
  }

  world(audible = true): World {
    const { project } = this;
    return {
      store: {
        read: () => this.session,
        update: (decide) => {
          const step = decide(this.session);
          this.stored(step);
          return { ...step, repairs: [] };
        },
      },
      snapshots: {
        look: (session, input) => project.look(filesToCompare(session, input), input, this.at),
        inspect: ({ files }, commands) => ({ type: 'inspected', ...project.inspect(files, commands) }),
        countChanges: (since) => Object.values(project.writtenAt).filter((at) => at >= since).length,
        workSoFar: () => false,
        changesForReview: ({ files }) => project.changesForReview(files),
        followRewind: () => '',
      },
      host: {
        prefix: '/',
        planForm: 'text',
        endsTurns: true,
        cache: this.cache,
        prepared: (_run, { model }) => ({ offer: this.offerOf(model), project: '/project' }),
        recallTurn: () => ({ prompt: this.lastPrompt, read: [] }),
        launchCall: (_attempt, token) => `Launch ${token}`,
        begin: ({ model }) => {
          if (model && this.refusesSwaps) throw new Error(this.refusesSwaps);
          this.model = model?.model ?? this.model;
          return this.holdsShifts ? 'queued' : 'now';
        },
        restore: (own, lent) => {
          if (this.failsToRestore) return null;
          if (lent.includes(this.model)) this.model = own.model;
          return { lingers: false };
        },
      },
      books: {
        considerAuto: () => ({
          answers: [{ type: 'auto_considered', ...this.arming(), keptBecause: this.keptBecause }],
        }),
        countStayed: (reason) => void this.stayed.push(reason),
        checkpointNotice: () => '',
        settleReceipt: () => ({ answers: [{ type: 'receipt_settled', staysOpen: false }] }),
      },
      voice: { prefix: '/', headless: false },
      audible,
      now: () => (this.at += 10),
      newToken: () => `token-${this.at}`,
      trace: this.trace,
    };
  }

  /** Reports an event, and then does what the reply asks, as an adapter or a model would. */
  dispatch(input: Input): void {
    if (input.type === 'user_prompt') this.lastPrompt = input.text;
    const isInSubagent = 'agent' in input && input.agent !== null;
    const reply = straightThrough(drain(this.world(!isInSubagent), [input]));
    this.replies.push(reply);
    if (reply.check) this.runCheck(reply.check.line);
    if (this.holdsShifts) return;
    if (reply.agent) this.startAgent(reply.agent.token);
    const token = /Launch (token-\d+)/.exec(reply.instructions.join())?.[1];
    if (!token) return;
    this.dispatch({ type: 'launch_requested', launchToken: token, call: `call-${token}`, agent: null });
    this.dispatch({ type: 'shift_started', shiftToken: token, agent: `agent-${token}`, turn: null, log: null });
  }

  private startAgent(shiftToken: string): void {
    const started: Input = { type: 'shift_started', shiftToken, agent: `fork-${shiftToken}`, turn: null, log: null };
    const { refusesAgents: reason } = this;
    this.dispatch(reason ? straightThrough(refusal(this.world(), this.run, shiftToken, reason)) : started);
  }

  outputOf(line: string): Pick<ShellCall, 'output' | 'outputFile'> {
    const output = this.outputs[line] ?? `output of ${line}`;
    return { output, ...(output.length > 4000 && { outputFile: '/outputs/1' }) };
  }

  private runCheck(line: string): void {
    const outcome = this.outcomes[line];
    if (outcome === null) return;
    if (outcome === 'withheld') {
      this.dispatch({ type: 'check_withheld' });
      return;
    }
    if (outcome !== 'refused') this.ran.push(line);
    const status = outcome ?? (this.project.passes(line) ? 'passed' : 'failed');
    const job = status === 'running' ? 'check-job' : null;
    this.dispatch({ type: 'check_finished', status, ...this.outputOf(line), job, cwd: '/project' });
  }
}
