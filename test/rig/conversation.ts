// What a test can do in a session of either host: type, wait, interrupt, and read what was shown.
import { waitUntil } from '../../shared/system/wait.ts';
import type { Request } from './script.ts';

const QUIET_MS = 400;
const PATIENCE_MS = 60_000;
/** Some conditions read a whole screen or every process, so they are not tried more often than this. */
const POLL_MS = 100;

export interface Exchange {
  /** Everything that the user was shown, other than tool calls. */
  shown: string;
  requests: Request[];
}

export async function until(what: string, holds: () => boolean, detail: () => string = () => ''): Promise<void> {
  if (!(await waitUntil(holds, PATIENCE_MS, POLL_MS))) throw new Error(`Timed out waiting for ${what}.\n${detail()}`);
}

/** A session of a real host, driven through its programmatic interface as a user would drive its terminal. */
export abstract class Conversation {
  id = '';
  readonly shown: string[] = [];
  /** The tools that the host asked the user's permission for. */
  readonly permissionsAsked: string[] = [];
  protected turnsEnded = 0;
  protected busy = false;
  protected lastEventAt = 0;
  private readonly allRequests: () => Request[];

  constructor(allRequests: () => Request[]) {
    this.allRequests = allRequests;
  }

  /** Sends a prompt without waiting for its turn. */
  abstract type(prompt: string): Promise<void>;
  abstract interrupt(): Promise<void>;
  abstract switchModel(model: string): Promise<void>;
  abstract compact(): Promise<void>;
  /** Kills the host, as a closed laptop or a crash would. */
  abstract kill(): Promise<void>;

  protected isWorking(): boolean {
    return this.busy;
  }

  quiet(): Promise<void> {
    return until(
      'the host to fall quiet',
      () => !this.isWorking() && Date.now() - this.lastEventAt > QUIET_MS,
      () => this.shown.join('\n'),
    );
  }

  /** Performs `action`, then waits for a turn to end and for no other to follow it. */
  protected async exchange(action: () => Promise<void>): Promise<Exchange> {
    const [shown, requests, turns] = [this.shown.length, this.allRequests().length, this.turnsEnded];
    await action();
    await until(
      'the turn to end',
      () => this.turnsEnded > turns,
      () => this.shown.join('\n'),
    );
    await this.quiet();
    return { shown: this.shown.slice(shown).join('\n'), requests: this.allRequests().slice(requests) };
  }

  send(prompt: string): Promise<Exchange> {
    return this.exchange(() => this.type(prompt));
  }

  pressEscape(): Promise<Exchange> {
    return this.exchange(() => this.interrupt());
  }
}
