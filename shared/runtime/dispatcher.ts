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
const START_NO_SHIFT: Input['type'][] = ['model_seen', 'request_finished', 'said', 'tool_requested', 'tool_finished'];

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

  /** Inputs that need no look share one write. A look is taken outside the lock, since it can be slow. */
  async dispatch(...inputs: Input[]): Promise<void> {
    for (let rest = inputs; rest.length > 0; ) {
      const session = this.peek();
      const at = rest.findIndex((input) => wantsLook(session, input));
      const [first] = rest;
      const size = at < 0 ? rest.length : Math.max(at, 1);
      await this.apply(rest.slice(0, size), first && at === 0 ? lookFor(this, first) : null);
      rest = rest.slice(size);
    }
  }

  /** One write, for inputs whose look has been taken. */
  async apply(inputs: Input[], look: Look | null, at = Date.now()): Promise<void> {
    const { home, prefix } = this.host;
    const { session, effects, repairs } = updateSession(home, this.id, (stored) => {
      let session = stored;
      const effects: Effect[] = [];
      for (const input of inputs) {
        const token = START_NO_SHIFT.includes(input.type) ? '' : newToken();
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
