import { parseJson } from '../../../shared/files.ts';
import { recentLinesOf } from '../../../shared/store/json-lines.ts';
import { waitUntil } from '../../../shared/wait.ts';
import { headOf } from './usage-rows.ts';

const LONGEST_WAIT_MS = 1500;

/** An answer's tokens are logged after its text. */
function isCounted(rollout: string): boolean {
  for (const line of recentLinesOf(rollout)) {
    const kind = headOf(line, () => parseJson(line.toString()))?.kind;
    if (kind === 'token_usage_record' || kind === 'token_count') return true;
    if (kind === 'message' && line.includes('"role":"assistant"')) return false;
  }
  return true;
}

export const answersCounted = (rollouts: string[]): Promise<boolean> =>
  waitUntil(() => rollouts.every(isCounted), LONGEST_WAIT_MS);
