// Finds the plan that a model proposed in Codex's Plan mode. It is never parsed: the planner is asked to restate it.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { NOTES_FOLDER } from '../../../shared/store/paths.ts';
import { fieldOf } from '../../../shared/system/files.ts';
import type { Log } from './rollout.ts';
import { payloadOf, rowsBackTo } from './rows.ts';

const PROPOSAL = /<proposed_plan>(.*)<\/proposed_plan>/s;
const THREAD_IN_NAME = /([\da-f-]{36})\.jsonl$/;

/** Returns the plan that the thread's last answer proposes, if it proposes one. */
export function proposedPlan(file: Log): string | null {
  for (const row of rowsBackTo(file, 0)) {
    const { role, content } = row.kind === 'message' ? payloadOf(row) : {};
    if (role !== 'assistant' || !Array.isArray(content)) continue;
    return PROPOSAL.exec(content.map((part) => fieldOf(part, 'text')).join(''))?.[1]?.trim() || null;
  }
  return null;
}

const namesIn = (folder: string): string[] =>
  existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];

/**
 * Finds the thread that "clear context and implement" came from, since the new thread does not name it. Of the threads
 * in which prewalk is active, it is the latest whose proposed plan appears in `text`.
 */
export function threadThatProposed(home: string, text: string): string | null {
  const active = new Set(namesIn(join(home, NOTES_FOLDER)));
  const threads = namesIn(join(home, 'sessions')).flatMap((name) => {
    const file = join(home, 'sessions', name);
    const id = THREAD_IN_NAME.exec(name)?.[1] ?? '';
    return active.has(id) ? { id, file, changedAt: statSync(file).mtimeMs } : [];
  });
  const proposes = ({ file }: { file: string }): boolean => {
    const plan = proposedPlan(file);
    return plan !== null && text.includes(plan);
  };
  return threads.sort((a, b) => b.changedAt - a.changedAt).find(proposes)?.id ?? null;
}
