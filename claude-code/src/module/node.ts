// Talks to the Node process that runs the machine. The process starts when it is first needed, and ends with the turn.
import type { Reply } from '../../../shared/runtime/reply.ts';
import type { Call, Child, Engine, Permission, Timer } from './api.ts';
import { type Message, type NodeMessage, SERVES_MODULE } from './protocol.ts';
import { state } from './state.ts';

const LONGEST_ACTION_MS = 120_000;
const LONGEST_COUNTED_WAIT_MS = 1000;

/**
 * Returns the Node program to start. On Windows it is a full path, since a bare name could match a file in the project.
 */
export async function findNode($: Engine): Promise<string> {
  if (!/^(?:[a-z]:|\\\\)/i.test($.plugin.root)) return 'node';
  for (const entry of ((await $.env.get('PATH')) ?? '').split(';')) {
    const program = `${entry.replaceAll('"', '').replace(/[\\/]$/, '')}\\node.exe`;
    if (/^(?:[a-z]:[\\/]|\\\\)/i.test(program) && (await $.fs.exists(program))) return program;
  }
  throw new Error('node.exe is not on the PATH');
}

export async function closeNode($: Engine): Promise<void> {
  const { node } = state;
  state.node = null;
  if (node) await $.process.close(node).catch(() => {});
}

async function openIdleProcess($: Engine): Promise<Child> {
  const idle = { token: (await $.process.open({ argv: [await findNode($), '-e', 'process.stdin.resume()'] })).token };
  $.process.read(idle).catch(() => {});
  return idle;
}

/**
 * Waits for `work`, however long it takes. The host drops a hook that has run for ten seconds, even inside a tool, but
 * does not count time spent reading from a process. So after a second this opens a process that prints nothing, and
 * reads from it.
 */
export async function waitWithoutLimit<T>($: Engine, work: Promise<T>): Promise<T> {
  let timer: Timer | undefined;
  const isLong = await Promise.race([
    work.then(() => false),
    new Promise<boolean>((resolve) => {
      timer = $.clock.after(LONGEST_COUNTED_WAIT_MS, () => resolve(true));
    }),
  ]).finally(() => timer?.cancel());
  const idle = isLong ? await openIdleProcess($).catch(() => null) : null;
  try {
    return await work;
  } finally {
    if (idle) await $.process.close(idle).catch(() => {});
  }
}

/** Returns what the user's rules say of each call. A tool that the session does not have counts as denied. */
export async function checkCalls($: Engine, calls: Call[]): Promise<Permission[]> {
  const tools = (await $.tool.list()).map(({ name }) => name);
  const { rules = [] } = (await $.state.get({ plugin: 'engine', key: 'rules' })).value ?? {};
  const denials = rules.flatMap(({ behavior, rule }) => (behavior === 'deny' ? rule : []));
  const permissions: Permission[] = [];
  for (const call of calls) {
    // The host applies a rule about a type of subagent only as it starts one, so `$.tool.check` does not show it.
    const type = call.input.subagent_type;
    const typeRule = denials.find((each) => [`Agent(${type})`, `Task(${type})`].includes(each));
    const rule = tools.includes(call.tool) ? typeRule : call.tool;
    permissions.push(rule ? { decision: 'deny', rule } : await $.tool.check(call));
  }
  return permissions;
}

async function readLine($: Engine, node: Child): Promise<NodeMessage> {
  let line = '';
  while (!line.endsWith('\n')) {
    const piece = await $.process.read(node);
    if (piece.exit) throw new Error('its Node.js process has ended');
    if (piece.stream === 'stdout') line += piece.text;
  }
  return JSON.parse(line);
}

/**
 * Sends one message and returns the reply, answering any questions that Node asks about the user's rules on the way.
 * After a failure the next message starts a new process.
 */
export async function askNode($: Engine, message: Message): Promise<Reply> {
  const limit = $.clock.after(LONGEST_ACTION_MS, () => void closeNode($));
  try {
    if (!state.node) {
      const argv = [await findNode($), `${$.plugin.root}/dist/start.cjs`, '', SERVES_MODULE];
      state.node = { token: (await $.process.open({ argv })).token };
    }
    const { node } = state;
    for (let line: object = message; ; ) {
      await $.process.send({ ...node, text: `${JSON.stringify(line)}\n` });
      const answer = await readLine($, node);
      if ('reply' in answer) return answer.reply;
      line = await checkCalls($, answer.check);
    }
  } catch (error) {
    await closeNode($);
    throw error;
  } finally {
    limit.cancel();
  }
}
