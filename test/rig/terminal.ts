// Drives a host's real terminal UI through tmux.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { sleep } from '../../shared/system/wait.ts';
import { until } from './conversation.ts';
import type { Rig } from './rig.ts';

/** A host's terminal UI, in a tmux server of its own. */
export class Terminal {
  private readonly rig: Rig;

  constructor(rig: Rig, args: string[] = [], program: string = rig.program) {
    this.rig = rig;
    this.tmux('new-session', '-d', '-x', '120', '-y', '150', '-c', rig.box.project, '--', 'env', program, ...args);
    rig.beforeClose(async () => {
      this.tmux('kill-server');
      if (rig.name === 'codex') await rig.box.run(rig.program, ['app-server', 'daemon', 'stop']);
      await sleep(500);
    });
  }

  private tmux(...args: string[]): string {
    const { root, env } = this.rig.box;
    return spawnSync('tmux', ['-u', '-S', join(root, 'tmux'), ...args], { env, encoding: 'utf8' }).stdout;
  }

  screen(): string {
    return this.tmux('capture-pane', '-p', '-J', '-S', '-500')
      .replace(/ +$/gm, '')
      .replace(/\n{3,}/g, '\n\n');
  }

  /** Returns the visible screen, with the escape codes for its colours. */
  colouredScreen(): string {
    return this.tmux('capture-pane', '-p', '-e');
  }

  setWidth(columns: number): void {
    this.tmux('resize-window', '-x', String(columns));
  }

  press(...keys: string[]): void {
    this.tmux('send-keys', ...keys);
  }

  async waitFor(pattern: RegExp): Promise<string> {
    await until(
      String(pattern),
      () => pattern.test(this.screen()),
      () => this.screen(),
    );
    return this.screen();
  }

  /** Types a prompt and presses Enter. A space closes the command picker, and a pause keeps Enter out of the paste. */
  async submit(text: string): Promise<void> {
    await sleep(500);
    this.press('-l', '--', `${text} `);
    await sleep(700);
    this.press('Enter');
  }
}
