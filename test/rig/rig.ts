// Everything that one host test needs: a sandbox, a scripted model, and a real host with the plugin installed.
import { join } from 'node:path';
import { ROOT } from '../../scripts/root.ts';
import type { Status } from '../../shared/messages/status.ts';
import { readText } from '../../shared/system/files.ts';
import type { Conversation } from './conversation.ts';
import { EXAMPLE_FILES } from './example.ts';
import { ModelServer } from './model-server.ts';
import { type Exit, Sandbox, writeFiles } from './sandbox.ts';
import { type Protocol, type Request, Script } from './script.ts';

export const COMMAND_LINE: string = join(ROOT, 'scripts/dist/prewalk.cjs');

export interface RigOptions {
  /** The folder whose node_modules holds the host. */
  hostsIn?: string;
  /** The folder or git URL to install the plugin from. With null, no plugin is installed. */
  marketplace?: string | null;
  homeName?: string;
  planner?: string;
  preset?: Record<string, unknown>;
}

/** A real host from npm, in a sandbox, with the example project and a scripted model. */
export abstract class Rig {
  abstract readonly name: 'claude' | 'codex';
  abstract readonly prefix: string;
  abstract readonly program: string;
  abstract readonly configHome: string;
  /** Arguments that let a headless run edit files and run the example's tests. */
  abstract readonly permissions: string[];
  readonly box: Sandbox;
  readonly script: Script;
  readonly server: ModelServer;
  readonly planner: string;
  protected readonly options: RigOptions;
  private readonly protocol: Protocol;
  private readonly cleanUps: (() => unknown)[] = [];

  constructor(options: RigOptions, planner: string, protocol: (project: string) => Protocol) {
    this.options = options;
    this.box = new Sandbox(options.homeName);
    this.planner = options.planner ?? planner;
    this.script = new Script(this.planner);
    this.protocol = protocol(this.box.project);
    this.server = new ModelServer(this.protocol, this.script);
  }

  protected abstract configure(): void;
  abstract install(marketplace: string): Promise<void>;
  abstract writePreset(preset: Record<string, unknown>): void;
  abstract open(resume?: string): Promise<Conversation>;

  async start(): Promise<this> {
    const { marketplace = ROOT, preset } = this.options;
    await this.server.start();
    this.box.link(this.name, this.program);
    writeFiles(this.box.project, EXAMPLE_FILES);
    this.configure();
    if (preset) this.writePreset(preset);
    await this.box.commitAll(this.box.project);
    if (marketplace) await this.install(marketplace);
    return this;
  }

  /** The conversation's requests, without the host's own housekeeping. */
  get requests(): Request[] {
    return this.server.requests.filter(({ kind }) => kind !== 'housekeeping');
  }

  async secondServer(): Promise<ModelServer> {
    const server = await new ModelServer(this.protocol, this.script).start();
    this.beforeClose(() => server.close());
    return server;
  }

  host(...args: string[]): Promise<string> {
    return this.box.mustRun(this.program, args);
  }

  prewalk(args: string[], input = '', env: Record<string, string> = {}): Promise<Exit> {
    return this.box.run(process.execPath, [COMMAND_LINE, ...args], input, env);
  }

  async status(session?: string): Promise<Status> {
    const { stdout, stderr } = await this.prewalk([
      'status',
      '--host',
      this.name,
      '--json',
      ...(session ? ['--session', session] : []),
    ]);
    if (!stdout) throw new Error(stderr);
    return JSON.parse(stdout);
  }

  readConfig(name: string): string | null {
    return readText(join(this.configHome, name));
  }

  async projectPasses(): Promise<boolean> {
    const tests = Object.keys(EXAMPLE_FILES).filter((name) => name.startsWith('test/'));
    const imports = tests.map((name) => `--import=./${name}`);
    return (await this.box.run(process.execPath, [...imports, '--input-type=module', '--eval', ''])).code === 0;
  }

  beforeClose(cleanUp: () => unknown): void {
    this.cleanUps.unshift(cleanUp);
  }

  async close(): Promise<void> {
    for (const cleanUp of this.cleanUps) await cleanUp();
    this.server.close();
    await this.box.close();
    if (this.server.faults.length > 0) throw this.server.faults[0];
  }
}
