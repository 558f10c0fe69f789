// Codex reads through its shell, so most of its hooks are for reads. This is asked before the bundle is loaded.
import { readFileSync } from 'node:fs';
import { isReadOnly } from '../../../shared/checks/read-only.ts';
import type { Note } from '../../../shared/store/note.ts';
import { noteFile } from '../../../shared/store/paths.ts';
import type { Payload } from './payload.ts';

/** The usual checks and builds. The shell parser is compiled afresh here, so it is spared what is plainly no read. */
const RUNS_CODE = /^(?:npm|npx|pnpm|yarn|bun|node|make|cargo|go|python3?|pytest|uv) /;

/** Whether a finished call is a read that the note lets go unheard. The next hook finds its request in the rollout. */
export function isIdleRead(home: string, readPayload: () => unknown): boolean {
  try {
    const { session_id, agent_id = null, model, tool_name, tool_input } = readPayload() as Payload;
    const { pin, skips_reads }: Note = JSON.parse(readFileSync(noteFile(home, session_id), 'utf8'));
    const isExecutor = pin?.agent === agent_id && pin?.confirmed === model;
    const { command } = tool_input as { command: string };
    return skips_reads && isExecutor && tool_name === 'Bash' && !RUNS_CODE.test(command) && isReadOnly(command);
  } catch {
    // The bundle names the fault.
    return false;
  }
}
