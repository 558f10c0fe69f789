import { messageOf } from '../errors.ts';
import type { Effect, Launch } from '../machine/effects.ts';
import type { Occurrence } from '../machine/events.ts';
import { isActive, type Run } from '../machine/run.ts';
import { transition } from '../machine/transition.ts';
import { launchPrompt } from '../prompts/plumbing.ts';
import type { Host } from '../runtime/host.ts';
import { recordError } from '../store/error-log.ts';
import { recordEnding } from '../store/history.ts';
import { EMPTY_NOTE, type Note } from '../store/note.ts';
import { readSlot, type Slot, updateSlot } from '../store/store.ts';
import { projected, swapInForce } from './projection.ts';

/** Everything that a hook has to say; the adapter puts it in the host's format. */
export interface Reply {
  notices: string[];
  /** Takes the place of a model request. */
  answer: string | null;
  instruction: string | null;
  denial: string | null;
  launch: Launch | null;
  halt: boolean;
  /** Whether the root has another turn coming that prewalk asked for. */
  continues: boolean;
  /** Whether the root has nothing to do but wait for its executor. */
  awaitsSubagent?: boolean;
}

export function emptyReply(): Reply {
  return { notices: [], answer: null, instruction: null, denial: null, launch: null, halt: false, continues: false };
}

/** One hook's dealings with one session: events go through the state machine under the lock, then effects are run. */
export class Session {
  readonly host: Host;
  readonly id: string;
  readonly cwd: string;
  reply: Reply = emptyReply();
  /** The state after the latest read or write. */
  slot: Slot = { run: null, note: EMPTY_NOTE };
  /** Set where the host shows nothing, as inside a subagent: messages then wait for the root's next stop. */
  unheard = false;
  /** Set where the host takes no call until this hook has ended: the model then comes back with the next event. */
  hostIsBusy = false;

  constructor(host: Host, id: string, cwd: string) {
    this.host = host;
    this.id = id;
    this.cwd = cwd;
  }

  peek(): Run | null {
    this.slot = readSlot(this.host.home, this.id);
    return this.slot.run;
  }

  amendNote(change: (note: Note) => Partial<Note>): void {
    this.slot = updateSlot(this.host.home, this.id, ({ run, note }) => ({ run, note: { ...note, ...change(note) } }));
  }

  dispatch(...occurrences: Occurrence[]): Promise<void> {
    return this.dispatchAt(Date.now(), occurrences);
  }

  async dispatchAt(at: number, occurrences: Occurrence[]): Promise<void> {
    const { home, prefix } = this.host;
    const { run, note, effects, repairs } = updateSlot(home, this.id, (slot) => {
      let { run } = slot;
      const effects: Effect[] = [];
      for (const occurrence of occurrences) {
        const step = transition(run, { ...occurrence, at, prefix });
        run = step.run;
        effects.push(...step.effects);
      }
      const beforeWrite = (): void => {
        for (const effect of effects) if (effect.type === 'archive') recordEnding(home, this.id, effect.ending, at);
      };
      const note = effects.reduce((owed, effect) => this.withDebt(owed, effect), slot.note);
      return { run, note: projected(note, run, prefix), effects, beforeWrite };
    });
    this.slot = { run, note };
    for (const repair of repairs) recordError(home, this.id, repair);
    this.reply.notices.push(...repairs);
    await this.restoreModel();
    for (const effect of effects) {
      if (effect.type !== 'swap') await this.perform(effect);
      // What follows a refused swap describes a handoff that did not happen.
      else if (!(await this.swap(effect))) break;
    }
  }

  /** What has to outlive this process is noted in the same write as the transition that caused it. */
  private withDebt(note: Note, effect: Effect): Note {
    if (effect.type === 'restore') return { ...note, swapped: { own: effect.own, from: effect.from } };
    if (effect.type === 'archive') return { ...note, open_receipt: { id: effect.ending.run.id, shown: false } };
    if (effect.type === 'review' && this.unheard) return { ...note, review: effect.text };
    if (effect.type === 'notify' && this.unheard) return { ...note, held: [...note.held, effect.text].slice(-10) };
    return note;
  }

  /** A failure keeps the debt, so the next event tries again. */
  private async restoreModel(): Promise<void> {
    const { swapped } = this.slot.note;
    if (!swapped || swapInForce(this.slot.run) || this.hostIsBusy) return;
    try {
      await this.host.restore(swapped.own, swapped.from);
      this.amendNote(() => ({ swapped: swapInForce(this.slot.run) }));
    } catch (error) {
      this.reply.notices.push(
        `The session is still on ${swapped.from}: ${messageOf(error)}. Use /model ${swapped.own.model}`,
      );
    }
  }

  instruct(text: string | null): void {
    if (text === null) return;
    this.reply.instruction = this.reply.instruction ? `${this.reply.instruction}\n\n${text}` : text;
    this.reply.continues = true;
  }

  private async swap(effect: Effect & { type: 'swap' }): Promise<boolean> {
    try {
      this.instruct(await this.host.swap(effect));
      this.reply.continues = true;
      return true;
    } catch (error) {
      const { run } = this.slot;
      if (!isActive(run)) return false;
      const offer = await this.host.offer(effect.executor, run.settings);
      await this.dispatch({ type: 'swap_refused', token: effect.token, reason: messageOf(error), offer });
      return false;
    }
  }

  private async perform(effect: Effect): Promise<void> {
    const { reply, host } = this;
    switch (effect.type) {
      case 'notify':
        if (!this.unheard) reply.notices.push(effect.text);
        break;
      case 'answer':
        reply.answer = effect.text;
        break;
      case 'instruct':
        this.instruct(effect.text);
        break;
      case 'deny':
        reply.denial = effect.reason;
        break;
      case 'halt':
        reply.halt = true;
        break;
      case 'launch':
        reply.launch = effect.launch;
        break;
      case 'request_launch':
        this.instruct(launchPrompt(await host.launchCall(effect.attempt, effect.token)));
        break;
      case 'review':
        if (this.unheard) break;
        this.instruct(await host.promptAfterSwap(effect.text));
        reply.continues = true;
        break;
      case 'announce_checkpoint':
        reply.notices.push(await (await import('./checkpoint-notice.ts')).checkpointNotice(host, this.slot.run));
        break;
    }
  }
}
