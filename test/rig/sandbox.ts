// Keeps a test's files and processes apart from the machine's own, and removes them afterwards.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';

export interface Exit {
  code: number | null;
  stdout: string;
  stderr: string;
}

export function writeFiles(folder: string, files: Record<string, string | object>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content, null, 2));
  }
}

export async function exitOf(child: ChildProcessWithoutNullStreams): Promise<Exit> {
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { code, stdout, stderr };
}

/** A throw-away home and project, and processes that inherit nothing from this one's environment. */
export class Sandbox {
  /** Codex will not run its helpers from a home in the system's temporary folder. */
  readonly root: string = realpathSync(mkdtempSync(join(existsSync('/var/tmp') ? '/var/tmp' : tmpdir(), 'pw-')));
  readonly home: string;
  readonly project: string;
  readonly env: Record<string, string>;
  private readonly children = new Set<ChildProcessWithoutNullStreams>();

  constructor(homeName = 'home') {
    this.home = join(this.root, homeName);
    this.project = join(this.home, 'project');
    for (const folder of [this.project, join(this.root, 'bin'), join(this.root, 'tmp')])
      mkdirSync(folder, { recursive: true });
    this.link('node', process.execPath);
    const PATH = `${join(this.root, 'bin')}:/usr/bin:/bin`;
    this.env = { PATH, HOME: this.home, TMPDIR: join(this.root, 'tmp'), LANG: 'C.UTF-8', SHELL: '/bin/bash' };
  }

  /** Puts a program at the front of the PATH. */
  link(name: string, program: string): void {
    symlinkSync(program, join(this.root, 'bin', name));
  }

  start(
    program: string,
    args: string[],
    env: Record<string, string> = {},
    cwd = this.project,
  ): ChildProcessWithoutNullStreams {
    const child = spawn(program, args, { cwd, env: { ...this.env, ...env }, detached: true });
    child.stdin.on('error', () => {});
    this.children.add(child);
    return child;
  }

  run(program: string, args: string[], input = '', env: Record<string, string> = {}): Promise<Exit> {
    const child = this.start(program, args, env);
    child.stdin.end(input);
    return exitOf(child);
  }

  async mustRun(program: string, args: string[]): Promise<string> {
    const { code, stdout, stderr } = await this.run(program, args);
    if (code !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${code}: ${stdout}${stderr}`);
    return stdout;
  }

  async commitAll(folder: string): Promise<void> {
    const git = (...args: string[]): Promise<string> =>
      this.mustRun('git', ['-C', folder, '-c', 'user.name=prewalk', '-c', 'user.email=', ...args]);
    await git('init', '--quiet', '--initial-branch=main');
    await git('add', '--all');
    await git('commit', '--quiet', '--message=Start');
  }

  /** Kills a child that was started here, with its process group. */
  async kill(child: ChildProcessWithoutNullStreams): Promise<void> {
    if (!child.pid || child.exitCode !== null || child.signalCode !== null) return;
    const exited = once(child, 'exit');
    process.kill(-child.pid, 'SIGKILL');
    await exited;
  }

  async close(): Promise<void> {
    await Promise.all([...this.children].map((child) => this.kill(child)));
    // Unlike `rmSync`, this lists the folder again on each try, so a dying hook's last file goes too.
    await rm(this.root, { recursive: true, force: true, maxRetries: 10 });
  }
}
