import type { Report } from '../../../shared/machine/events.ts';
import { isAtWork } from '../../../shared/machine/view.ts';
import type { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { requestReports } from '../../../shared/runtime/requests.ts';
import { requestsAmong, textsIn } from '../logs/progress.ts';
import { rowsOfTurn } from '../logs/rows.ts';
import { ownLog, type Payload } from './payload.ts';

/** Automatic mode marks no place. This covers some twenty requests, and each hook has heard the ones before. */
const WATCHED_ROWS = 150;

/** The requests and texts that the machine has not heard of. A request's id is its time, and so marks the place. */
export function progressReports(dispatcher: Dispatcher, payload: Payload): Report[] {
  const { agent_id: agent = null, model = '', cwd, last_assistant_message: lastMessage } = payload;
  const { run, watch } = dispatcher.peek();
  if (run ? !isAtWork(run, agent) : !watch || watch.kept || agent !== null) return [];
  const since = Number(run?.last_request) || 0;
  const rows = rowsOfTurn(ownLog(payload), since, run ? Infinity : WATCHED_ROWS);
  const requests = requestsAmong(rows, model).filter(({ at }) => at > since);
  const texts = textsIn(rows.filter(({ at }) => at > since)).filter((text) => text !== lastMessage);
  return [
    ...requests.flatMap((request) => requestReports(request, agent)),
    ...texts.map((text): Report => ({ type: 'said', text, cwd, agent })),
  ];
}
