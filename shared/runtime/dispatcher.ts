import type { Effect } from '../machine/effects.ts';
import type { Input, Look } from '../machine/events.ts';
import { wantsLook } from '../machine/observing.ts';
import type { Run } from '../machine/run.ts';
import { IDLE_SESSION, type Session } from '../machine/session.ts';
import { transition } from '../machine/transition.ts';
import type { Voice } from '../messages/next.ts';
import { recordError } from '../store/error-log.ts';
import { appendEntry } from '../store/history.ts';
import { readSession, updateSession } from '../store/store.ts';
import { newToken } from '../text/token.ts';
import { entryOf } from './archive.ts';
import type { Host } from './host.ts';
import { lookFor } from './looks.ts';
import { perform } from './perform.ts';
import { projectionOf } from './projection.ts';
import { emptyReply, type Reply } from './reply.ts';

/** What a tool call's hook reports. A token needs node:crypto, which is slow to load. */
const START_NO_SHIFT: Input['type'][] = [
  'log_opened',
  'model_seen',
  'request_finished',
  'said',
  'plan_called',
  'tool_requested',
  'tool_finished',
];

const startsNoShift = ({ type }: Input): boolean => START_NO_SHIFT.includes(type);

/**
 * The one way into the machine, for hooks, the module and headless runs alike: looks at the files where an input
 * needs that, stores each transition under the lock, performs its effects, and feeds their answers back.
 */
export class Dispatcher {
  readonly host: Host;
  readonly id: string;
  /** The folder that the session was started in. */
  readonly project: string;
  /** The folder that its shell is in now. */
  cwd: string;
  reply: Reply = emptyReply();
  /** As of the latest read or write. */
  session: Session = IDLE_SESSION;
  /** False where the host shows nothing, as inside a subagent: notices then wait for the root. */
  audible = true;
  /** Set where the host takes no call until this hook has ended: the model then comes back with the next event. */
  hostIsBusy = false;
  /** Set while the host does not wait for prewalk, so that a look may show the next call's changes too. */
  looksLate = false;
  /** Set for `prewalk run`. */
  headless = false;
  /** Whether giving the model back has failed in this process, which then does not try again. */
  restoreFailed = false;

  constructor(host: Host, id: string, project: string) {
    this.host = host;
    this.id = id;
    this.project = project;
    this.cwd = project;
  }

  get run(): Run | null {
    return this.session.run;
  }

  get voice(): Voice {
    return { prefix: this.host.prefix, headless: this.headless };
  }

  peek(): Session {
    this.session = readSession(this.host.home, this.id);
    return this.session;
  }

  /** A look is taken outside the lock, since it can be slow. Inputs share one write as far as they can. */
  async dispatch(...inputs: Input[]): Promise<void> {
    for (let rest = inputs; rest.length > 0; ) {
      const session = this.peek();
      const at = rest.findIndex((input) => wantsLook(session, input));
      const looker = rest.slice(0, at).every(startsNoShift) ? rest[at] : undefined;
      const size = at < 0 ? rest.length : at + Number(looker !== undefined);
      await this.apply(rest.slice(0, size), looker ? lookFor(this, looker) : null);
      rest = rest.slice(size);
    }
  }

  /** One write. The look is for the last input. */
  async apply(inputs: Input[], lastLook: Look | null, at = Date.now()): Promise<void> {
    const { home, prefix } = this.host;
    const { session, effects, repairs } = updateSession(home, this.id, (stored) => {
      let session = stored;
      const effects: Effect[] = [];
      for (const [index, input] of inputs.entries()) {
        const token = startsNoShift(input) ? '' : newToken();
        const look = index === inputs.length - 1 ? lastLook : null;
        const next = transition(session, { ...input, at, look, token, audible: this.audible });
        session = next.session;
        effects.push(...next.effects);
      }
      const beforeWrite = (): void => {
        for (const effect of effects)
          if (effect.type === 'archive') appendEntry(home, entryOf(this.id, effect.ending, at));
      };
      return { session, projection: projectionOf(session, prefix), effects, beforeWrite };
    });
    this.session = session;
    for (const repair of repairs) recordError(home, this.id, repair);
    this.reply.notices.push(...repairs);
    for (const effect of effects) {
      // What follows a refused swap describes a handoff that did not happen.
      if ((await perform(this, effect)) === 'refused') break;
    }
  }
}
