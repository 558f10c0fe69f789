import { counter } from '../machine/files.ts';
import { isActive, type Run } from '../machine/run.ts';
import { diffSoFar } from '../messages/briefs.ts';
import { wordPrompt } from '../messages/prompts.ts';
import { lines } from '../text/display.ts';
import { diffOf } from '../workspace/diff.ts';
import type { Host } from './host.ts';
import type { AgentOrder } from './reply.ts';

/** For a subagent that has not seen what earlier ones did. Without their snapshots it still has the list of files. */
export function workSoFar(home: string, { id, project, files }: Run): string | false {
  if (project === null || !files.changed_since_handoff) return false;
  const spans = files.spans.filter(({ after_handoff }) => after_handoff);
  try {
    return diffSoFar(diffOf(home, { run: id, project, spans, counts: counter(files) }).patch);
  } catch {
    return false;
  }
}

export function agentOrder(host: Host, run: Run | null): AgentOrder | null {
  if (!isActive(run) || !run.shift.executor) return null;
  const { token, executor, effort, context } = run.shift;
  const brief = wordPrompt({ kind: 'brief' }, run, host);
  return {
    token,
    model: executor.model,
    effort,
    inherits: context === 'full',
    brief: lines(brief, workSoFar(host.home, run)),
  };
}
