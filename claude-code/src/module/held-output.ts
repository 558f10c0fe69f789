// Of a long failure the host hands over two pieces from its first 30,000 characters, and deletes the file that it was
// printed to. A file that is open outlives that. Running checks as background jobs would keep it too, but each job's
// notification would join the conversation.
import type { Child, Engine } from './api.ts';
import { isWindows } from './node.ts';
import { state } from './state.ts';

interface Held {
  /** Gives a file with the whole of a failure that the host has cut, if it could be had. */
  release(failure: string): Promise<string | undefined>;
}

const CUT = /^\.\.\. \[\d+ characters truncated\] \.\.\.$/m;

/** Opens each new file in the session's folder of tasks. When asked, it puts back the only one that was deleted. */
const HOLDER = `
const fs = require('fs'), { env, argv, stdin } = process;
const folders = [env.CLAUDE_CODE_TMPDIR, require('os').tmpdir(), '/tmp'].filter(Boolean)
  .map((base) => base + '/claude-' + process.getuid() + '/' + argv[1] + '/tasks/');
const listed = () => folders.filter((at) => fs.existsSync(at)).flatMap((at) => fs.readdirSync(at).map((name) => at + name));
const old = new Set(listed()), held = new Map();
setInterval(() => {
  for (const file of listed()) if (!old.has(file) && !held.has(file)) try { held.set(file, fs.openSync(file, 'r')); } catch {}
}, 10).unref();
stdin.once('data', async () => {
  const [only, other] = [...held].filter(([file]) => !fs.existsSync(file));
  if (!only || other) process.exit();
  await fs.promises.writeFile(only[0], fs.createReadStream('', { fd: only[1] }), { flag: 'wx', mode: 0o600 });
  console.log(only[0]);
});
console.log('ready');`;

async function answerOf($: Engine, holder: Child): Promise<string | undefined> {
  const { stream, text } = await $.process.read(holder);
  return stream === 'stdout' ? text?.trim() : undefined;
}

async function opened($: Engine): Promise<Child | null> {
  const session = /([^/]+\/[^/]+)\.jsonl$/.exec(state.transcript ?? '')?.[1];
  if (!session || (await isWindows($))) return null;
  const holder = { token: (await $.process.open({ argv: ['node', '-e', HOLDER, '--', session] })).token };
  await answerOf($, holder);
  return holder;
}

async function restored($: Engine, holder: Child): Promise<string | undefined> {
  await $.process.send({ ...holder, text: '\n' });
  return answerOf($, holder);
}

async function released($: Engine, holder: Child, failure: string): Promise<string | undefined> {
  const file = CUT.test(failure) ? await restored($, holder).catch(() => undefined) : undefined;
  void $.process.close(holder).catch(() => {});
  return file;
}

/** To be called just before the host runs a command. */
export async function holdOutput($: Engine): Promise<Held> {
  const holder = await opened($).catch(() => null);
  return { release: async (failure) => (holder ? released($, holder, failure) : undefined) };
}
