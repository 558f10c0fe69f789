import type { Report } from '../../../shared/machine/events.ts';
import { type FinishedCall, toolCallOf } from '../tool-calls.ts';
import type { Block } from './lines.ts';

type Outcome = Pick<FinishedCall, 'result' | 'error'>;

/** The model's tool calls, each reported once: by its hook, or else by the stream. */
export class Calls {
  /** Whether any has left a job running, which keeps the host from exiting. */
  startedJob = false;
  private readonly open = new Map<string, Block>();
  /** Calls that ended with an error and never ran. The turn's result says which of them were denied. */
  private readonly unrun = new Map<string, Report>();

  get areOpen(): boolean {
    return this.open.size > 0;
  }

  begun(call: Block): void {
    this.open.set(call.id ?? '', call);
  }

  finished(id: string, outcome: Outcome, cwd: string): Report[] {
    const call = this.open.get(id);
    if (!call) return [];
    this.open.delete(id);
    const facts = toolCallOf({ name: call.name ?? '', input: call.input, ...outcome, cwd });
    const report: Report = { type: 'tool_finished', agent: null, ...facts };
    this.startedJob ||= facts.job !== null;
    if (facts.shell?.status !== 'refused') return [report];
    this.unrun.set(id, report);
    return [];
  }

  denied(ids: (string | undefined)[]): Report[] {
    const reports = ids.flatMap((id = '') => this.unrun.get(id) ?? []);
    this.unrun.clear();
    return reports;
  }
}
