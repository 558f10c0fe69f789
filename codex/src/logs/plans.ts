// The plans that a model proposes in Codex's plan mode. No hook carries one.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { NOTES_FOLDER } from '../../../shared/store/paths.ts';
import { textsIn } from './progress.ts';
import type { Log } from './rollout.ts';
import { rowsBackTo } from './rows.ts';

const PROPOSAL = /<proposed_plan>(.*)<\/proposed_plan>/s;
const THREAD_IN_NAME = /([\da-f-]{36})\.jsonl$/;

/** The plan that the thread's last message proposes. */
export function proposedPlan(file: Log): string | null {
  for (const row of rowsBackTo(file, 0)) {
    const [text] = textsIn([row]);
    if (text !== undefined) return PROPOSAL.exec(text)?.[1]?.trim() || null;
  }
  return null;
}

const namesIn = (folder: string): string[] =>
  existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];

/** Of the threads that prewalk follows, the latest whose proposal is in `text`. A fresh thread names no forerunner. */
export function threadThatProposed(home: string, text: string): string | null {
  const followed = new Set(namesIn(join(home, NOTES_FOLDER)));
  const threads = namesIn(join(home, 'sessions')).flatMap((name) => {
    const [file, id = ''] = [join(home, 'sessions', name), THREAD_IN_NAME.exec(name)?.[1]];
    return followed.has(id) ? { id, file, changedAt: statSync(file).mtimeMs } : [];
  });
  const proposes = ({ file }: { file: string }): boolean => {
    const plan = proposedPlan(file);
    return plan !== null && text.includes(plan);
  };
  return threads.sort((a, b) => b.changedAt - a.changedAt).find(proposes)?.id ?? null;
}
