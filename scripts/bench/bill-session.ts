// Plays the bill benchmark's jobs through a real host, and adds up what the scripted server billed.
import { builtInPrices, costOf, priceOf, type Tokens } from '../../shared/cost/prices.ts';
import { type Receipt, receiptLine } from '../../shared/cost/receipt.ts';
import type { PricedRun } from '../../shared/cost/report.ts';
import { ClaudeRig } from '../../test/rig/claude-rig.ts';
import { CodexRig } from '../../test/rig/codex-rig.ts';
import { until } from '../../test/rig/conversation.ts';
import { ASKED } from '../../test/rig/example.ts';
import type { Rig, RigOptions } from '../../test/rig/rig.ts';
import { writeFiles } from '../../test/rig/sandbox.ts';
import type { Line, Request } from '../../test/rig/script.ts';
import { Terminal } from '../../test/rig/terminal.ts';
import type { Job } from './bill-jobs.ts';

export type HostName = 'claude' | 'codex';

/** A model that has said it is done may be asked to run the checks, and then says so again. */
const AFTER_THE_JOB: Line[] = [ASKED, ASKED, ASKED, ASKED];

export function tokensOf({ bill, body }: Request): Tokens {
  if (!bill) throw new Error('A request went unanswered.');
  const counts = { input: bill.input, cache_write: bill.cacheWrite, cache_read: bill.cacheRead, output: bill.output };
  return { ...counts, cache_write_1h: body.includes('"ttl":"1h"') ? bill.cacheWrite : 0 };
}

export function dollarsFor(requests: Request[]): number {
  const prices = builtInPrices();
  return requests.reduce((sum, request) => {
    const price = priceOf(prices, request.model);
    if (!price) throw new Error(`${request.model} is unpriced.`);
    return sum + costOf(tokensOf(request), price);
  }, 0);
}

/** Types a prompt, waits for its turn to end, and gives what the user was shown. */
type Send = (prompt: string) => Promise<string>;

/**
 * Waits until the job's last answer has been given. Only a pause between two requests counts against the time limit.
 */
async function waitForLastAnswer(rig: Rig, shown: () => string): Promise<void> {
  const isPlayed = (): boolean => rig.script.planner.length <= AFTER_THE_JOB.length;
  while (!isPlayed()) {
    const made = rig.requests.length;
    await until('the next request', () => isPlayed() || rig.requests.length > made, shown);
  }
}

async function openStream(rig: Rig): Promise<Send> {
  const chat = await rig.open();
  return async (prompt) => {
    const from = chat.shown.length;
    const shown = (): string => chat.shown.slice(from).join('\n');
    await chat.type(prompt);
    await waitForLastAnswer(rig, shown);
    await chat.quiet();
    return shown();
  };
}

async function openCodexTerminal(rig: Rig): Promise<Send> {
  const terminal = new Terminal(rig);
  const shown = (): string => terminal.screen();
  await terminal.waitFor(/ · ~\/project/);
  return async (prompt) => {
    await terminal.submit(prompt);
    await waitForLastAnswer(rig, shown);
    // The line that says the host is working disappears briefly between steps, so it has to stay away for a second.
    let workingAt = Date.now();
    const hasEnded = (): boolean => {
      if (/esc to interrupt/i.test(shown())) workingAt = Date.now();
      return Date.now() - workingAt > 1000;
    };
    await until('the turn to end', hasEnded, shown);
    return shown();
  };
}

/** One conversation, with the default pair of models. */
export class BilledSession {
  readonly rig: Rig;
  private readonly hasPlugin: boolean;
  private send: Send | undefined;
  private shown = '';

  constructor(host: HostName, options: RigOptions, files: Record<string, string>) {
    this.rig = host === 'claude' ? new ClaudeRig({ planner: 'claude-opus-5-6', ...options }) : new CodexRig(options);
    this.hasPlugin = options.marketplace !== null;
    writeFiles(this.rig.box.project, files);
  }

  /** Plays one job, and gives the requests that it took. The planner and the executor answer from the same list. */
  async play({ prompt, answers, handoff }: Omit<Job, 'answers'> & { answers: Line[] }): Promise<Request[]> {
    const { rig } = this;
    this.send ??= await (rig.name === 'claude' ? openStream(rig) : openCodexTerminal(rig));
    const lines = [...(handoff && this.hasPlugin ? [handoff] : []), ...answers, ...AFTER_THE_JOB];
    [rig.script.planner, rig.script.executor] = [lines, lines];
    const made = rig.requests.length;
    this.shown = await this.send(prompt);
    return rig.requests.slice(made);
  }

  /** The last job's run as `prewalk report` has it, if it had one. Throws unless the user was shown that receipt. */
  async lastRun(): Promise<PricedRun | undefined> {
    const { runs }: { runs: PricedRun[] } = JSON.parse((await this.rig.prewalk(['report', '--json'])).stdout);
    const run = runs.findLast(({ handed_off_at }) => handed_off_at);
    if (run) this.confirmShown(run);
    return run;
  }

  private confirmShown(receipt: Receipt): void {
    const unwrapped = (text: string): string => text.replace(/\s+/g, '');
    for (const line of receiptLine(receipt).split('\n'))
      if (!unwrapped(this.shown).includes(unwrapped(line)))
        throw new Error(`The report says "${line}", but the user was shown:\n${this.shown}`);
  }
}

/** Starts the session, calls `use`, and closes it. Closing throws if there was a needless cache miss or a refusal. */
export async function withSession<T>(session: BilledSession, use: (session: BilledSession) => Promise<T>): Promise<T> {
  try {
    await session.rig.start();
    return await use(session);
  } finally {
    await session.rig.close();
  }
}
