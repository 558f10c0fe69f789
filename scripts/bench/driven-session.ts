import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Rig } from '../../test/rig/rig.ts';
import type { Answer, Line } from '../../test/rig/script.ts';

const PATIENCE_MS = 60_000;
/** A call may be reported after the request that follows it. */
const LATE_REPORT_MS = 500;

/** A real host in the middle of a turn, whose model answers only when told to. */
export class DrivenSession {
  readonly rig: Rig;
  private reply: (answer: Answer) => void = () => {};
  private onRequest: () => void = () => {};

  constructor(rig: Rig) {
    this.rig = rig;
  }

  private waitingLine(lines: Line[]): Line {
    return (): Promise<Answer> =>
      new Promise((resolve) => {
        lines.push(this.waitingLine(lines));
        this.reply = resolve;
        this.onRequest();
      });
  }

  private nextRequest(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.onRequest = resolve;
      AbortSignal.timeout(PATIENCE_MS).onabort = (): void => reject(new Error(`${this.rig.name} made no request.`));
    });
  }

  /** Takes over from the end of `lines`, once `begin` has brought the model there. */
  async takeOver(lines: Line[], begin: () => Promise<void>): Promise<this> {
    lines.push(this.waitingLine(lines));
    await Promise.all([this.nextRequest(), begin()]);
    return this;
  }

  /** Answers the waiting request, and returns when the host makes its next one. */
  step(answer: Answer): Promise<void> {
    this.reply(answer);
    return this.nextRequest();
  }

  async millisecondsFor(answers: Answer[]): Promise<number> {
    const start = performance.now();
    for (const answer of answers) await this.step(answer);
    return performance.now() - start;
  }

  /** How many Node processes the plugin starts for each answer. Counting slows them, so no timing may follow. */
  async processesPer(answers: Answer[]): Promise<number> {
    const [node, tally] = [join(this.rig.box.root, 'bin/node'), join(this.rig.box.root, 'tally')];
    await setTimeout(LATE_REPORT_MS);
    rmSync(node);
    const script = `#!/bin/sh\n[ "$*" = '-e 0' ] || echo >>'${tally}'\nexec '${process.execPath}' "$@"\n`;
    writeFileSync(node, script, { mode: 0o755 });
    writeFileSync(tally, '');
    await this.millisecondsFor(answers);
    await setTimeout(LATE_REPORT_MS);
    return readFileSync(tally).length / answers.length;
  }
}
