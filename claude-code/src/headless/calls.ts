import { statSync } from 'node:fs';
import type { JobTimes } from '../../../shared/headless/driver.ts';
import type { Report } from '../../../shared/machine/events.ts';
import { type FinishedCall, jobFileIn, toolCallOf } from '../tool-calls.ts';
import type { Block } from './lines.ts';

type Outcome = Pick<FinishedCall, 'result' | 'error' | 'startedAt'>;

/** The model's tool calls, each reported once: by its hook, or else by the stream. */
export class Calls {
  /** Whether any has left a job running, which keeps the host from exiting. */
  startedJob = false;
  private readonly open = new Map<string, Block & { begunAt: number }>();
  private readonly jobs = new Map<string, { file: string; begunAt: number }>();
  /** Calls that ended with an error and never ran. The turn's result says which of them were denied. */
  private readonly unrun = new Map<string, Report>();

  get areOpen(): boolean {
    return this.open.size > 0;
  }

  begun(call: Block): void {
    this.open.set(call.id ?? '', { ...call, begunAt: Date.now() });
  }

  finished(id: string, outcome: Outcome, cwd: string): Report[] {
    const call = this.open.get(id);
    if (!call) return [];
    this.open.delete(id);
    const facts = toolCallOf({ name: call.name ?? '', input: call.input, ...outcome, cwd });
    const report: Report = { type: 'tool_finished', agent: null, ...facts };
    this.startedJob ||= facts.job !== null;
    const file = jobFileIn(outcome.result);
    if (facts.job && file) this.jobs.set(facts.job, { file, begunAt: call.begunAt });
    if (facts.shell?.status !== 'refused') return [report];
    this.unrun.set(id, report);
    return [];
  }

  timesOf(id: string): JobTimes | null {
    const job = this.jobs.get(id);
    const stat = job && statSync(job.file, { throwIfNoEntry: false });
    return job && stat ? { runMs: Date.now() - job.begunAt, quietMs: Date.now() - stat.mtimeMs } : null;
  }

  denied(ids: (string | undefined)[]): Report[] {
    const reports = ids.flatMap((id = '') => this.unrun.get(id) ?? []);
    this.unrun.clear();
    return reports;
  }
}
