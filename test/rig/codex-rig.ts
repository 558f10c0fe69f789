// The rig for Codex.
import { readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'smol-toml';
import { rpcOverStdio } from '../../codex/src/app-server/stdio.ts';
import { ROOT } from '../../scripts/root.ts';
import { PLANNER_KEY } from './claude-rig.ts';
import { CodexConversation, Daemon } from './codex-conversation.ts';
import type { Exchange } from './conversation.ts';
import { responsesApi } from './responses-api.ts';
import { Rig, type RigOptions } from './rig.ts';
import { writeFiles } from './sandbox.ts';

export const providerAt = (url: string, env_key?: string): object => ({
  name: 'scripted',
  base_url: `${url}/v1`,
  wire_api: 'responses',
  request_max_retries: 0,
  stream_max_retries: 0,
  ...(env_key && { env_key }),
});

export class CodexRig extends Rig {
  readonly name = 'codex';
  readonly prefix = '$prewalk:';
  program: string = join(this.options.hostsIn ?? ROOT, 'node_modules/@openai/codex/bin/codex.js');
  readonly configHome: string = join(this.box.home, '.codex');
  readonly permissions: string[] = ['--sandbox', 'workspace-write'];
  private daemon: Daemon | undefined;

  constructor(options: RigOptions = {}) {
    super(options, 'gpt-6.3-astra', () => responsesApi);
  }

  protected configure(): void {
    Object.assign(this.box.env, { CODEX_HOME: this.configHome, SCRIPTED_API_KEY: PLANNER_KEY });
    this.changeConfig({
      model: this.planner,
      model_provider: 'scripted',
      check_for_update_on_startup: false,
      analytics: { enabled: false },
      model_providers: { scripted: providerAt(this.server.url, 'SCRIPTED_API_KEY') },
      projects: { [this.box.project]: { trust_level: 'trusted' } },
    });
    // The terminal UI would otherwise leave an updater running.
    writeFiles(this.configHome, { 'app-server-daemon/settings.json': { updater: { autoUpdateEnabled: false } } });
  }

  changeConfig(config: object): void {
    writeFiles(this.configHome, {
      'config.toml': stringify({ ...parse(this.readConfig('config.toml') ?? ''), ...config }),
    });
  }

  /** Points Codex's built-in provider at the scripted server, to test what Codex does only with that provider. */
  useBuiltInProvider(): void {
    this.changeConfig({ model_provider: 'openai', openai_base_url: `${this.server.url}/v1` });
    writeFiles(this.configHome, { 'auth.json': { auth_mode: 'apikey', OPENAI_API_KEY: PLANNER_KEY } });
  }

  /** Leaves only a shell and git on the PATH, and starts Codex without its launcher, which needs Node. */
  loseNode(): void {
    const bin = join(this.box.root, 'bin');
    const vendor = join(ROOT, `node_modules/@openai/codex-${process.platform}-${process.arch}/vendor`);
    rmSync(join(bin, 'node'));
    for (const name of ['sh', 'bash', 'cat', 'git']) symlinkSync(join('/usr/bin', name), join(bin, name));
    this.box.env.PATH = bin;
    this.program = join(vendor, readdirSync(vendor)[0] ?? '', 'bin/codex');
  }

  async addPlugin(marketplace: string): Promise<void> {
    await this.host('plugin', 'marketplace', 'add', marketplace);
    await this.host('plugin', 'add', 'prewalk@prewalk-marketplace');
  }

  /** Trusts every hook, as the user does on Codex's review screen. */
  async trustHooks(): Promise<void> {
    const server = this.box.start(this.program, ['app-server']);
    const rpc = rpcOverStdio(server);
    await rpc.initialize();
    const listing = (await rpc.call('hooks/list', { cwds: [this.box.project] })) as {
      data: { hooks: { key: string; currentHash: string }[] }[];
    };
    const state = listing.data
      .flatMap(({ hooks }) => hooks)
      .map(({ key, currentHash }) => [key, { trusted_hash: currentHash }]);
    const edit = { keyPath: 'hooks.state', value: Object.fromEntries(state), mergeStrategy: 'upsert' };
    await rpc.call('config/batchWrite', { edits: [edit] });
    await this.box.kill(server);
  }

  /** Turns one hook off, as under /hooks. `event` is its name in snake case. */
  disableHook(event: string): void {
    const { hooks } = parse(this.readConfig('config.toml') ?? '') as { hooks: { state: Record<string, object> } };
    for (const [key, state] of Object.entries(hooks.state))
      if (key.includes(`:${event}:`)) Object.assign(state, { enabled: false });
    this.changeConfig({ hooks });
  }

  async install(marketplace: string): Promise<void> {
    await this.addPlugin(marketplace);
    await this.trustHooks();
  }

  writePreset(preset: Record<string, unknown>): void {
    writeFiles(this.configHome, { 'prewalk-presets.toml': stringify({ presets: { test: preset } }) });
  }

  open(resume?: string): Promise<CodexConversation> {
    if (!this.daemon?.isRunning) this.daemon = new Daemon(this);
    return new CodexConversation(this, this.daemon).connect(resume);
  }

  subagentRollouts(): string[] {
    const names = readdirSync(join(this.configHome, 'sessions'), { recursive: true, encoding: 'utf8' });
    const rollouts = names
      .filter((name) => name.endsWith('.jsonl'))
      .map((name) => this.readConfig(`sessions/${name}`) ?? '');
    return rollouts.filter((rollout) => rollout.includes('"source":{"subagent":{"thread_spawn"'));
  }

  /** Runs one turn in a `codex exec` process of its own. */
  async exec(prompt: string, resume?: string, args: string[] = []): Promise<Exchange & { id: string }> {
    const before = this.requests.length;
    const { stdout, stderr } = await this.box.run(this.program, [
      'exec',
      ...this.permissions,
      ...args,
      ...(resume ? ['resume', resume] : []),
      '--',
      prompt,
    ]);
    return { id: /session id: (\S+)/.exec(stderr)?.[1] ?? '', shown: stdout, requests: this.requests.slice(before) };
  }
}
