// `doctor --live` on Codex: an app-server of its own, which the installed hooks steer as they do the terminal's daemon.
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import * as z from 'zod/mini';
import { version } from '../../../package.json';
import { secretsIn } from '../../../shared/doctor/redact.ts';
import { UserError } from '../../../shared/errors.ts';
import { parseJson } from '../../../shared/files.ts';
import type { DriverOptions } from '../../../shared/headless/driver.ts';
import type { KeptProcess } from '../../../shared/headless/kept-process.ts';
import type { Heard, LiveHost, LivePlace } from '../../../shared/headless/live.ts';
import { isActive } from '../../../shared/machine/run.ts';
import { readSession } from '../../../shared/store/store.ts';
import { isAtLeast } from '../../../shared/versions.ts';
import { sleep, waitUntil } from '../../../shared/wait.ts';
import { catalogOf } from '../catalog.ts';
import { type CodexConfig, readConfig } from '../config.ts';
import { connectTo, liveSocket } from '../daemon/daemon.ts';
import { Rpc } from '../daemon/rpc.ts';
import { readableError } from '../logs/rollout.ts';
import { CodexDriver } from './driver.ts';
import { withAppServer } from './stdio-rpc.ts';

const START_LIMIT_MS = 60_000;
/** A turn that a hook has queued starts well within this. */
const QUIET_MS = 1500;
const POLL_MS = 100;

/** The shell writes in the project alone, and nothing is ever approved beyond that. */
const PERMISSIONS = {
  sandbox: 'workspace-write',
  approvalPolicy: 'never',
  config: {
    sandbox_workspace_write: {
      writable_roots: [],
      network_access: false,
      exclude_slash_tmp: true,
      exclude_tmpdir_env_var: true,
    },
  },
};

const noticeSchema = z.object({
  method: z.string(),
  params: z.partial(
    z.object({
      threadId: z.string(),
      error: z.object({ message: z.string(), additionalDetails: z.nullish(z.string()) }),
      fromModel: z.string(),
      toModel: z.string(),
      run: z.object({ entries: z.array(z.object({ kind: z.string(), text: z.string() })) }),
    }),
  ),
});

/** Notes what a message of the app-server tells. Returns its method, if it is about the job's own thread. */
export function note(message: string, heard: Heard): string | null {
  const notice = noticeSchema.safeParse(parseJson(message)).data;
  if (!notice) return null;
  const { threadId, error, fromModel: from, toModel: to, run } = notice.params;
  // An error that will be tried again says only "Reconnecting", and has its cause in the details.
  if (notice.method === 'error' && error) heard.refusals.push(readableError(error.additionalDetails || error.message));
  if (from && to) heard.reroutes.push({ from, to });
  heard.shown = run?.entries.findLast(({ kind }) => kind !== 'context')?.text ?? heard.shown;
  return threadId === heard.session ? notice.method : null;
}

/** On Windows no hook can reach a daemon, so there the run takes the route that it takes in the terminal: spawn. */
const hasSocket = (): boolean => process.platform !== 'win32';

async function follow(
  host: KeptProcess,
  prompt: string,
  { home }: LivePlace,
  heard: Heard,
  model: string | null,
): Promise<void> {
  const thread = { isGone: false, isBusy: true, activeAt: Date.now() };
  const hear = (message: string): void => {
    const method = note(message, heard);
    if (method === 'turn/started' || method === 'turn/completed') thread.isBusy = method === 'turn/started';
  };
  let rpc = new Rpc((message) => host.write(`${message}\n`), START_LIMIT_MS);
  void (async () => {
    for await (const line of host.lines) {
      rpc.receive(line);
      hear(line);
    }
    thread.isGone = true;
    rpc.failAll(new Error('the app-server has gone'));
  })();
  if (hasSocket()) {
    await waitUntil(() => thread.isGone || existsSync(liveSocket(home)), START_LIMIT_MS);
    const connection = connectTo(liveSocket(home), START_LIMIT_MS);
    ({ rpc } = connection);
    await once(
      connection.socket.on('message', (data) => hear(String(data))),
      'open',
    );
  }
  await rpc.initialize();
  // Given a `cwd`, Codex would list it in config.toml as a trusted project.
  const started = await rpc.call('thread/start', { model, ...PERMISSIONS });
  const { id } = z.object({ thread: z.object({ id: z.string() }) }).parse(started).thread;
  heard.session = id;
  await rpc.call('turn/start', { threadId: id, input: [{ type: 'text', text: prompt }] });
  for (thread.activeAt = Date.now(); !thread.isGone && Date.now() - thread.activeAt < QUIET_MS; await sleep(POLL_MS)) {
    const { run } = readSession(home, id);
    if (thread.isBusy || isActive(run) || run?.phase === 'due') thread.activeAt = Date.now();
  }
}

/** An older plugin would keep the job's run among the user's own. */
function installedVersion(home: string, { plugins = {} }: CodexConfig): string {
  const marketplace =
    Object.keys(plugins)
      .find((id) => id.startsWith('prewalk@'))
      ?.split('@')[1] ?? '';
  const folder = join(home, 'plugins', 'cache', marketplace, 'prewalk');
  const found = (existsSync(folder) ? readdirSync(folder) : []).find(
    (name) => /^\d/.test(name) && isAtLeast(name, version),
  );
  if (found) return found;
  throw new UserError(`This needs the plugin, ${version} or later: codex plugin add prewalk@prewalk-marketplace`);
}

export function codexLive(options: DriverOptions): LiveHost {
  const { program, planner } = options;
  const driver = new CodexDriver(options);
  const config = readConfig();
  return {
    driver,
    frontEnd: 'codex app-server',
    plugin: `${installedVersion(driver.host.home, config)}, installed`,
    planner: planner ?? config.model ?? catalogOf(program)?.[0]?.slug ?? 'unknown',
    secrets: Object.values(config.model_providers ?? {})
      .flatMap(({ env_key = '', experimental_bearer_token, http_headers = {}, env_http_headers = {} }) => [
        ...[experimental_bearer_token, ...Object.values(http_headers)],
        ...[env_key, ...Object.values(env_http_headers)].map((name) => process.env[name]),
      ])
      .flatMap((value) => secretsIn({ key: value ?? '' })),
    presetText: stringify,
    args: ({ home }) => ['app-server', ...(hasSocket() ? ['--listen', `unix://${liveSocket(home)}`] : [])],
    follow: (host, prompt, place, heard) => follow(host, prompt, place, heard, planner),
    forget: (threadId) => withAppServer(program, async (rpc) => void (await rpc.call('thread/delete', { threadId }))),
  };
}
