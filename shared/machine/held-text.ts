// Keeps a text that the host could not carry to a model, until it can. For example, Codex escapes what a Stop hook says,
// which would spoil a diff. The adapter then reports `text_held`, and asks the model for a harmless call or for the end
// of its turn. The text is given again at whichever comes first.

import { MAX_REQUESTS_TO_FETCH } from '../limits.ts';
import { instruct } from './effects.ts';
import type { Event, EventOf } from './events.ts';
import { isActive } from './state/run.ts';
import { type Session, type SessionStep, sessionStep } from './state/session.ts';

type Held = Session['held'][number];

/** Names the run and the attempt that a text is about. The text is dropped once they are over. */
const subjectOf = ({ run }: Session): string => `${run?.id} ${isActive(run) ? run.attempt.token : ''}`;

const heldFor = ({ held }: Session, agent: string | null): Held | undefined =>
  held.find((each) => each.agent === agent);

const withHeld = (session: Session, agent: string | null, ...next: Held[]): Session => ({
  ...session,
  held: [...session.held.filter((each) => each.agent !== agent), ...next],
});

export function holdText(session: Session, { agent, text }: EventOf<'text_held'>): SessionStep {
  const earlier = heldFor(session, agent);
  const held = {
    agent,
    text: [earlier?.text, text].filter(Boolean).join('\n\n'),
    about: subjectOf(session),
    times_asked: earlier?.times_asked ?? 1,
  };
  return sessionStep(withHeld(session, agent, held));
}

/**
 * Handles a model that stops without having read its text. Its last message is no answer to that text, so it must not
 * count, least of all as a verdict. The text is given again, and in the end the stop is replaced by an error.
 */
export function interceptStop(session: Session, event: Event): { step: SessionStep } | { event: Event } {
  const held = event.type === 'stopped' ? heldFor(session, event.agent) : undefined;
  if (event.type !== 'stopped' || !held?.text) return { event };
  if (event.isLast || held.times_asked >= MAX_REQUESTS_TO_FETCH) {
    const reason = { kind: 'error', text: 'the model did not fetch its instructions' } as const;
    return { event: { ...event, type: 'broke_off', reason } };
  }
  // The count is kept without the text, in case the host cannot carry it this time either.
  const given = withHeld(session, held.agent, { ...held, text: '', times_asked: held.times_asked + 1 });
  return { step: sessionStep(given, instruct({ kind: 'text', text: held.text })) };
}

/** Gives a model its text with the result of a call, and drops any text that is out of date. */
export function releaseHeldText({ session: before, effects }: SessionStep, event: Event): SessionStep {
  const session = { ...before, held: before.held.filter(({ about }) => about === subjectOf(before)) };
  if (event.type === 'stopped' || event.type === 'broke_off')
    return sessionStep(withHeld(session, event.agent), ...effects);
  // A call that was refused is found in the log later on, when there may be no way to tell the model anything.
  const hasResult = event.type === 'root_free' || (event.type === 'tool_finished' && event.shell?.status !== 'refused');
  const held = hasResult ? heldFor(session, 'agent' in event ? event.agent : null) : undefined;
  if (!held) return sessionStep(session, ...effects);
  const given = held.text ? [instruct({ kind: 'text', text: held.text })] : [];
  return sessionStep(withHeld(session, held.agent), ...given, ...effects);
}
