// The one loop: event -> transition -> effects -> perform -> more events ... -> reply.

import type { Effect } from '../machine/effects.ts';
import type { Input } from '../machine/events.ts';
import { wantsLook } from '../machine/observing.ts';
import { isActive } from '../machine/run.ts';
import type { Session, SessionStep } from '../machine/session.ts';
import { IDLE_SESSION } from '../machine/session.ts';
import { transition } from '../machine/transition.ts';
import { perform } from './perform.ts';
import type { Reply } from './reply.ts';
import { addTo, emptyReply } from './reply.ts';
import type { Task, World } from './world.ts';

/** These start no shift and change nothing that a look depends on, so they can share a write with the event after them. */
const MERE_NEWS: Input['type'][] = ['log_opened', 'model_seen', 'request_finished', 'tool_requested', 'tool_finished'];

/** Takes the events for one write off the queue. Only the last of them may need a look. */
function takeBatch(queue: Input[], session: Session): Input[] {
  const last = queue.findIndex((input) => !MERE_NEWS.includes(input.type) || wantsLook(session, input));
  return queue.splice(0, last < 0 ? queue.length : last + 1);
}

const phaseOf = ({ run }: Session): string =>
  isActive(run) ? `${run.phase} ${run.shift.role}` : (run?.phase ?? 'idle');

function kindOf(effect: Effect): string {
  const words = 'notice' in effect ? effect.notice : 'prompt' in effect && effect.prompt;
  return words ? `${effect.type} ${words.kind}` : effect.type;
}

/** The files are looked at outside the lock, since that can be slow. */
function decideOn(world: World, queue: Input[]): SessionStep & { repairs: string[] } {
  const before = world.store.read();
  const batch = takeBatch(queue, before);
  const last = batch.at(-1) as Input;
  const look = wantsLook(before, last) ? world.snapshots.look(before, last) : null;
  const at = world.now();
  const after = ({ session, effects }: SessionStep, input: Input): SessionStep => {
    const moment = {
      at,
      token: MERE_NEWS.includes(input.type) ? '' : world.newToken(),
      audible: world.audible,
      cache: world.host.cache,
      look: input === last ? look : null,
    };
    const next = transition(session, { ...input, ...moment });
    const [from, to] = [phaseOf(session), phaseOf(next.session)];
    world.trace?.({ at, event: input.type, from, to, effects: next.effects.map(kindOf) });
    return { session: next.session, effects: [...effects, ...next.effects] };
  };
  return world.store.update((session) => batch.reduce(after, { session, effects: [] }), at);
}

/** An effect's answers go to the front of the queue, so each effect is over before the next begins. */
export function* drain(world: World, inputs: Input[]): Task<Reply> {
  const reply = emptyReply();
  const queue: ({ inputs: Input[] } | { effect: Effect })[] = [{ inputs: [...inputs] }];
  let session = IDLE_SESSION;
  for (let next = queue[0]; next; next = queue[0]) {
    if ('effect' in next) {
      const { answers = [], ...part } = yield* perform(world, session, next.effect);
      addTo(reply, part);
      queue[0] = { inputs: answers };
    } else if (next.inputs.length > 0) {
      const decided = decideOn(world, next.inputs);
      session = decided.session;
      addTo(reply, { notices: decided.repairs });
      queue.unshift(...decided.effects.map((effect) => ({ effect })));
    } else queue.shift();
  }
  return reply;
}
