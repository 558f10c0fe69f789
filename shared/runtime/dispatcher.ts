import type { Input, Look, Prepared } from '../machine/events.ts';
import type { Run } from '../machine/run.ts';
import type { Session, SessionStep } from '../machine/session.ts';
import { IDLE_SESSION } from '../machine/session.ts';
import type { Voice } from '../messages/next.ts';
import type { ModelChoice } from '../models.ts';
import { recordError } from '../store/error-log.ts';
import { appendEntry, isoTime } from '../store/history.ts';
import { appendLine } from '../store/json-lines.ts';
import { traceFile } from '../store/paths.ts';
import { readSession, updateSession } from '../store/store.ts';
import { newToken } from '../text/token.ts';
import { entryOf } from './archive.ts';
import type { Host } from './host.ts';
import { countChanges, lookFor } from './looks.ts';
import { drain } from './loop.ts';
import { withOutput } from './outputs.ts';
import { refusal } from './perform.ts';
import { projectOf } from './project.ts';
import { projectionOf } from './projection.ts';
import type { Reply } from './reply.ts';
import { addTo, emptyReply } from './reply.ts';
import type { World } from './world.ts';
import { awaiting } from './world.ts';

/** Where a hook, the module's process or a script stands. */
export interface Caller {
  host: Host;
  id: string;
  /** The folder that the session was started in. */
  project: string;
  /** The folder that its shell is in now. */
  cwd?: string;
  /** False where the host shows nothing, as inside a subagent: notices then wait for the root. */
  audible?: boolean;
  /** False where the host takes no call until this hook has ended: the model then comes back with the next event. */
  restores?: boolean;
  /** Set for `prewalk run`. */
  headless?: boolean;
}

/** What differs for one dispatch. `late` where the host has gone on, so that a look may show the next call's changes too. */
interface Circumstances {
  cwd?: string;
  late?: boolean;
  /** For an arming that was tried before the session had a name. */
  rehearsed?: { at: number; look: Look | null };
}

/** Runs the loop on the disk and a real host, and gathers the replies to all that one hook reports. */
export class Dispatcher {
  readonly host: Host;
  readonly id: string;
  readonly project: string;
  readonly voice: Voice;
  reply: Reply = emptyReply();
  /** As of the latest read or write. */
  session: Session = IDLE_SESSION;
  private caller: Caller;

  constructor(caller: Caller) {
    ({ host: this.host, id: this.id, project: this.project } = caller);
    this.voice = { prefix: caller.host.prefix, headless: caller.headless ?? false };
    this.caller = caller;
  }

  get run(): Run | null {
    return this.session.run;
  }

  peek(): Session {
    this.session = readSession(this.host.home, this.id);
    return this.session;
  }

  dispatch(...inputs: Input[]): Promise<void> {
    return this.dispatchIn({}, ...inputs);
  }

  async dispatchIn(circumstances: Circumstances, ...inputs: Input[]): Promise<void> {
    const whole = inputs.map((input) => withOutput(this.host.home, () => this.peek().run, input));
    addTo(this.reply, await awaiting(drain(this.world(circumstances), whole)));
  }

  async prepared(run: Run, { model, effort }: ModelChoice): Promise<Prepared> {
    return { offer: await this.host.offer({ model, effort }, run.config), project: projectOf(run, this.project) };
  }

  /** For an adapter whose host has refused the subagent that a reply asked for. */
  async refused(shiftToken: string, reason: string): Promise<void> {
    await this.dispatch(await awaiting(refusal(this.world({}), this.peek().run, shiftToken, reason)));
  }

  private update(decide: (session: Session) => SessionStep, at: number): SessionStep & { repairs: string[] } {
    const { home, prefix } = this.host;
    const result = updateSession(home, this.id, (stored) => {
      const { session, effects } = decide(stored);
      const beforeWrite = (): void => {
        for (const effect of effects)
          if (effect.type === 'archive') appendEntry(home, entryOf(this.id, effect.ending, at));
      };
      return { session, effects, projection: projectionOf(session, prefix), beforeWrite };
    });
    this.session = result.session;
    for (const repair of result.repairs) recordError(home, this.id, repair);
    return result;
  }

  /** A host that has failed once is not asked again by the same hook. */
  private async restore(own: ModelChoice, lent: string[]): Promise<{ lingers: boolean } | null> {
    if (this.caller.restores === false) return null;
    return this.host.restore(own, lent).catch((error: unknown) => {
      this.caller = { ...this.caller, restores: false };
      throw error;
    });
  }

  /** What few events need is loaded on demand, so that hooks start quickly. */
  private world({ cwd = this.caller.cwd ?? this.project, late = false, rehearsed }: Circumstances): World {
    const { host, id, project, voice } = this;
    const { home, prefix, planForm, endsTurns, cache } = host;
    return {
      store: { read: () => this.peek(), update: (decide, at) => this.update(decide, at) },
      snapshots: {
        look: (session, input) => (rehearsed ? rehearsed.look : lookFor({ host, project, cwd, late }, session, input)),
        countChanges: (since) => countChanges(project, cwd, since),
        inspect: async (run, commands) => (await import('./inspection.ts')).inspect(home, run, commands),
        workSoFar: async (run) => (await import('./inspection.ts')).workSoFar(home, run),
        changesForReview: (run) =>
          import('./inspection.ts').then(({ changesForReview }) => changesForReview(home, run)).catch(() => null),
        followRewind: async (run, since) => (await import('./rewind.ts')).followRewind(host, id, run, since),
      },
      host: {
        ...{ prefix, planForm, endsTurns, cache },
        prepared: (run, executor) => this.prepared(run, executor),
        launchCall: (attempt, token) => host.launchCall(attempt, token),
        begin: (effect) => host.begin(effect),
        recallTurn: async () => host.recallTurn(),
        restore: (own, lent) => this.restore(own, lent),
      },
      books: {
        considerAuto: async (session) => (await import('./arming.ts')).considerAuto(host, project, session),
        countStayed: async (reason) =>
          (await import('../store/stayed.ts')).appendStayed(home, { at: isoTime(Date.now()), session_id: id, reason }),
        checkpointNotice: async (run) => (await import('./checkpoint-notice.ts')).checkpointNotice(host, voice, run),
        settleReceipt: async (session, spoken) =>
          (await import('./receipts.ts')).settleReceipt(host, id, session, spoken),
      },
      voice,
      audible: this.caller.audible ?? true,
      now: () => rehearsed?.at ?? Date.now(),
      newToken,
      trace: process.env.PREWALK_TRACE ? (row) => appendLine(traceFile(home), { session: id, ...row }) : undefined,
    };
  }
}
