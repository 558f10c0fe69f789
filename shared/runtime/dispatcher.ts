// The loop that connects an adapter to the machine. Each event goes to the machine under the lock. Then its effects are
// performed, which may lead to more events. Everything for the host is gathered in one reply.

import type { Effect } from '../machine/effects.ts';
import type { Event, Input } from '../machine/events.ts';
import { needsSnapshot } from '../machine/facts/snapshots.ts';
import { isActive, type Run } from '../machine/state/run.ts';
import { IDLE_SESSION, type Session } from '../machine/state/session.ts';
import { transition } from '../machine/transition.ts';
import type { Voice } from '../messages/next.ts';
import { recordError } from '../store/error-log.ts';
import { appendEntry } from '../store/history.ts';
import { appendLine } from '../store/json-lines.ts';
import { traceFile } from '../store/paths.ts';
import { readSession, updateSession } from '../store/store.ts';
import { once } from '../system/once.ts';
import { newToken } from '../text/token.ts';
import { historyEntryOf } from './archive.ts';
import type { Host, Situation } from './host.ts';
import { noteFactsOf } from './note.ts';
import { withCheckOutput } from './outputs.ts';
import { performEffect } from './perform.ts';
import { addToReply, emptyReply, type Reply } from './reply.ts';
import { snapshotFor } from './snapshots.ts';

/** Names the session that a hook, the module's process or a script works on. */
interface Caller {
  host: Host;
  id: string;
  /** The folder that the session was started in. */
  project: string;
  /** The folder that the session's shell is in now. */
  cwd?: string;
  /** False where the user would not see a notice, as in a subagent. Notices then wait for the root's next event. */
  audible?: boolean;
  /** Set for `prewalk run`. */
  headless?: boolean;
}

/** Stands for the session until it has been read. */
const UNREAD: Session = { ...IDLE_SESSION };

const phaseOf = ({ run }: Session): string =>
  isActive(run) ? `${run.phase} ${run.attempt.role}` : (run?.phase ?? 'idle');

/** Names an effect for the trace, as in "notify finished". */
function kindOf(effect: Effect): string {
  const content = 'notice' in effect ? effect.notice : 'prompt' in effect && effect.prompt;
  return content ? `${effect.type} ${content.kind}` : effect.type;
}

/** Few events use their token, and loading Node's source of randomness is slow, so it is made when it is first read. */
function eventFor(input: Input, snapshot: Event['snapshot'], audible: boolean): Event {
  const makeToken = once(newToken);
  return {
    ...input,
    snapshot,
    audible,
    at: Date.now(),
    get token(): string {
      return makeToken();
    },
  };
}

export class Dispatcher implements Situation {
  readonly host: Host;
  readonly id: string;
  readonly project: string;
  readonly cwd: string;
  readonly voice: Voice;
  reply: Reply = emptyReply();
  /** The session as of the latest read or write. */
  session: Session = UNREAD;
  private readonly audible: boolean;

  constructor({ host, id, project, cwd = project, audible = true, headless = false }: Caller) {
    this.host = host;
    this.id = id;
    this.project = project;
    this.cwd = cwd;
    this.audible = audible;
    this.voice = { prefix: host.prefix, headless, watchHint: host.watchHint };
  }

  get run(): Run | null {
    return this.session.run;
  }

  /** Reads the session without the lock. */
  peek(): Session {
    this.session = readSession(this.host.home, this.id);
    return this.session;
  }

  /** Handles each input in turn. An effect and the events that answer it are over before the next effect begins. */
  async dispatch(...inputs: Input[]): Promise<void> {
    for (const input of inputs) {
      for (const effect of this.decide(input)) {
        const { answers = [], ...replyPart } = await performEffect(this, effect);
        addToReply(this.reply, replyPart);
        await this.dispatch(...answers);
      }
    }
  }

  /**
   * Gives one input to the machine, stores the new session and returns the effects. The snapshot is taken before the
   * lock, since it can be slow.
   */
  private decide(given: Input): Effect[] {
    const { host, id, project, cwd, audible } = this;
    const before = this.session === UNREAD ? this.peek() : this.session;
    const input = withCheckOutput(host.home, before.run, given);
    const snapshotIfNeeded = (session: Session): Event['snapshot'] =>
      needsSnapshot(session, input) ? snapshotFor({ host, project, cwd }, session, input) : null;
    const event = eventFor(input, snapshotIfNeeded(before), audible);
    const { session, effects, repairs } = updateSession(host.home, id, (stored) => {
      // Another hook may have stored a newer snapshot since the session was read, which this one then has to build on.
      const isOvertaken = stored.run?.files.last !== before.run?.files.last;
      const next = transition(stored, isOvertaken ? eventFor(input, snapshotIfNeeded(stored), audible) : event);
      const beforeWrite = (): void => {
        for (const effect of next.effects)
          if (effect.type === 'archive') appendEntry(host.home, historyEntryOf(id, effect.ending, event.at, host));
      };
      return { ...next, noteFacts: noteFactsOf(next.session, host.prefix), beforeWrite };
    });
    this.session = session;
    for (const repair of repairs) recordError(host.home, id, repair);
    addToReply(this.reply, { notices: repairs });
    if (process.env.PREWALK_TRACE) {
      // The trace holds only kinds and phases, so it never contains what a user or a model wrote.
      const row = { at: event.at, event: input.type, from: phaseOf(before), to: phaseOf(session) };
      appendLine(traceFile(host.home), { session: id, ...row, effects: effects.map(kindOf) });
    }
    return effects;
  }
}
