import type { Report } from '../machine/events.ts';
import { patienceUnder } from '../machine/gate.ts';
import type { Run } from '../machine/run.ts';
import { waitingFor } from '../machine/view.ts';
import { itemLine, itemsInPlay } from '../messages/lists.ts';
import type { Dispatcher } from '../runtime/dispatcher.ts';
import { emptyReply, textForModel, textForUser } from '../runtime/reply.ts';
import { turnEnded } from '../runtime/turns.ts';
import { lines, printable } from '../text/display.ts';
import type { Ending, HeldCall, Stop, Verdict, Wish } from './driver.ts';
import type { Say } from './rehearsal.ts';

/** A wait for nothing but checks ends when the gate would have given up on them all. */
export function waitOn(run: Run, running: string[]): Wish & { kind: 'wait' } {
  const jobs = ('work' in run ? run.work.jobs : []).filter(({ id, kind }) => running.includes(id) && kind !== 'server');
  return {
    kind: 'wait',
    ms: run.config.stale_after_minutes * 60_000,
    isInVain(timesOf, timeoutMs) {
      const { runMs, quietMs } = patienceUnder(timeoutMs);
      return jobs.every(({ id, kind }) => {
        const times = kind === 'check' && timesOf(id);
        return times && times.runMs >= runMs && times.quietMs >= quietMs;
      });
    },
  };
}

/** Stands where a session has its hooks: reports what the host does, and turns the replies into wishes. */
export class Supervisor {
  readonly dispatcher: Dispatcher;
  /** The model's last words. */
  message = '';
  /** The model's latest stop, until it is at work again. */
  private lastStop: Stop | null = null;
  /** The folder that the model's shell is in. */
  private cwd: string;
  private readonly abort: AbortSignal;
  private readonly say: Say;

  constructor(dispatcher: Dispatcher, abort: AbortSignal, say: Say) {
    this.dispatcher = dispatcher;
    this.cwd = dispatcher.project;
    this.abort = abort;
    this.say = say;
  }

  showNotices(): void {
    const { reply } = this.dispatcher;
    const text = textForUser(reply);
    Object.assign(reply, { notices: [], answer: null });
    if (text) this.say(text);
  }

  /** The next turn's prompt, or null when the run has no more for a model to do. */
  takePrompt(): string | null {
    this.showNotices();
    const prompt = textForModel(this.dispatcher.reply);
    this.message = this.dispatcher.reply.lastWords ?? this.message;
    this.dispatcher.reply = emptyReply();
    this.lastStop = null;
    return this.abort.aborted ? null : prompt;
  }

  async heard(reports: Report[], { cwd, late }: { cwd: string; late: boolean }): Promise<void> {
    if (reports.some(({ type }) => type === 'tool_finished')) this.lastStop = null;
    this.cwd = cwd;
    await this.dispatcher.dispatchIn({ cwd, late }, ...reports);
    this.showNotices();
  }

  async asked(call: HeldCall): Promise<Verdict> {
    const { dispatcher } = this;
    const { reply } = dispatcher;
    const [owed, listed] = [reply.instructions.length, this.planAsListed()];
    await dispatcher.dispatchIn({ cwd: this.cwd }, call);
    const verdict = { denial: reply.denial, text: reply.instructions.splice(owed).join('\n\n') };
    reply.denial = null;
    if (this.planAsListed() !== listed) this.say(this.planAsListed());
    this.showNotices();
    return verdict;
  }

  private planAsListed(): string {
    const { run } = this.dispatcher;
    return printable(lines('  Plan:', ...(run ? itemsInPlay(run) : []).map((item) => `    ${itemLine(item)}`)));
  }

  async stopped(stop: Stop, late = false): Promise<void> {
    const { reply } = this.dispatcher;
    // What the model could not be told in time matters only if it is sent back to work.
    const untold = reply.instructions.splice(0);
    reply.endsTurn = false;
    const gate = { planMode: false, runner: null, isLast: false };
    await this.heard([{ type: 'stopped', agent: null, ...stop, ...gate }], { cwd: stop.cwd, late });
    if (reply.instructions.length > 0 && !reply.begins) reply.instructions.unshift(...untold);
    this.message = stop.message || this.message;
    this.lastStop = stop;
  }

  wish(): Wish {
    const { reply, run } = this.dispatcher;
    if (this.abort.aborted || reply.halts || reply.endsTurn || reply.begins) return { kind: 'stop' };
    const text = textForModel(reply);
    const told = (): void => {
      reply.instructions = [];
      this.lastStop = null;
    };
    if (text) return { kind: 'tell', text, told };
    if (!this.lastStop) return { kind: 'go_on' };
    return run && waitingFor(run) === 'background' ? waitOn(run, this.lastStop.jobs) : { kind: 'stop' };
  }

  /** A call that was cut off may have changed files unreported, hence the late look. */
  private stoppedForIt(): Promise<void> {
    const { project: cwd, run } = this.dispatcher;
    return this.stopped({ message: '', cwd, jobs: [], shell: run?.shell.kind ?? 'posix' }, true);
  }

  private brokeOff(kind: 'error' | 'interrupt', text: string): Promise<void> {
    const { cwd } = this;
    const { reply } = this.dispatcher;
    reply.instructions = [];
    return this.heard([{ type: 'broke_off', agent: null, reason: { kind, text } }], { cwd, late: false });
  }

  /** Reports how the turn ended, unless the model's own stop has, and lets whatever is due begin. */
  async hostExited({ failure, cut }: Ending): Promise<void> {
    const { dispatcher, lastStop, abort } = this;
    const { reply } = dispatcher;
    if (abort.aborted && dispatcher.run) return this.brokeOff('interrupt', 'you interrupted the run');
    if (lastStop) {
      // Its jobs have gone with the host.
      if (waitingFor(dispatcher.run) === 'background') await this.stoppedForIt();
    } else if (reply.endsTurn || reply.halts) await this.stoppedForIt();
    else if (failure || !cut) await this.brokeOff('error', failure ?? `${dispatcher.host.name} ended with no result`);
    await turnEnded(dispatcher);
  }
}
