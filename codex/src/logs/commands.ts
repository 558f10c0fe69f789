// A hook's payload has neither a command's exit code nor its folder. The rollout has both by the time PostToolUse runs.
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as z from 'zod/mini';
import type { ShellCall } from '../../../shared/machine/events.ts';
import { type Log, latest, maybeText, threadFacts } from './rollout.ts';

export type Execution = Pick<ShellCall, 'folder' | 'status' | 'startedAt'> & { read: string[] };

export function executionOf(file: Log, call: string, cwd: string): Execution {
  const parsed_cmd = z.optional(z.array(z.object({ type: z.string(), path: maybeText })));
  const item = z.object({ id: z.literal(call), exit_code: z.number(), cwd: z.string(), parsed_cmd });
  const schema = z.object({ payload: z.object({ item, started_at_ms: z.optional(z.number()) }) });
  const logged = latest(file, [call], schema)?.payload;
  // Where commands are logged at all, only a failure that looks like the sandbox's doing is left out.
  if (!logged)
    return { folder: cwd, status: threadFacts(file).history_mode === 'paginated' ? 'failed' : 'unreported', read: [] };
  const { exit_code, cwd: place, parsed_cmd: parts = [] } = logged.item;
  const folder = place.startsWith('file:') ? fileURLToPath(place) : place;
  const read = parts.flatMap(({ type, path }) => (type === 'read' && path ? path : []));
  return {
    folder,
    status: exit_code === 0 ? 'passed' : 'failed',
    startedAt: logged.started_at_ms,
    read: folder === cwd ? read : read.map((path) => resolve(folder, path)),
  };
}
