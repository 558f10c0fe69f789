// Claude Code resumes a session on whichever model answered last, which after a swap is the executor, and only the
// user can change a session's model. So the note remembers both, and the hooks module sends those requests home.
import type { Session } from '../../shared/session/session.ts';
import type { Payload } from './hooks/payload.ts';

export function forgetComeback(session: Session): void {
  session.amendNote(() => ({ comeback: null }));
}

/** Called for each of the root's requests. */
export function trackComeback(session: Session, { routed, model = '', own_model: own = '' }: Payload): void {
  const { comeback } = session.slot.note;
  if (routed === undefined && comeback) forgetComeback(session);
  if (routed !== 'swap' || own.startsWith(model) || comeback?.from.includes(model)) return;
  session.amendNote(() => ({ comeback: { own, from: [...(comeback?.from ?? []), model] } }));
}

export function comebackNotice({ slot }: Session): string[] {
  const own = slot.note.comeback?.own;
  return own
    ? [`Claude Code may show the executor as this session's model; requests go to ${own}. /model settles it.`]
    : [];
}
