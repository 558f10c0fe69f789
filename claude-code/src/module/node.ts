// Runs the hook bundle. During a run one process serves the whole turn, so that a tool call does not wait for a start.
import { heldOpenArguments } from '../../../shared/hooks/arguments.ts';
import type { Child, Engine } from './api.ts';
import { state } from './state.ts';

const LIMIT_MS = 120_000;

export async function isWindows($: Engine): Promise<boolean> {
  return (await $.env.get('OS')) === 'Windows_NT';
}

/** Windows would look for a bare name in the project first. */
async function nodeProgram($: Engine): Promise<string> {
  if (!/^(?:[a-z]:|\\\\)/i.test($.plugin.root)) return 'node';
  for (const entry of ((await $.env.get('PATH')) ?? '').split(';')) {
    const program = `${entry.replaceAll('"', '').replace(/[\\/]$/, '')}\\node.exe`;
    if (/^(?:[a-z]:[\\/]|\\\\)/i.test(program) && (await $.fs.exists(program))) return program;
  }
  throw new Error('node.exe is not on the PATH');
}

export async function runNode($: Engine, args: string[], stdin = ''): Promise<string> {
  return (await $.process.run([await nodeProgram($), ...args], { stdin, timeoutMs: LIMIT_MS })).stdout;
}

async function openNode($: Engine, args: string[]): Promise<Child> {
  return { token: (await $.process.open({ argv: [await nodeProgram($), ...args] })).token };
}

async function close($: Engine, child: Child): Promise<void> {
  await $.process.close(child).catch(() => {});
}

export async function releaseNode($: Engine): Promise<void> {
  const { node } = state;
  state.node = null;
  if (node) await close($, node);
}

async function lineFrom($: Engine, child: Child): Promise<string> {
  let output = '';
  while (!output.endsWith('\n')) {
    const piece = await $.process.read(child);
    if (piece.exit) throw new Error("prewalk's process has ended");
    if (piece.stream === 'stdout') output += piece.text;
  }
  return output;
}

/** Null where the host cannot hold a process open, or where that process has gone and so has heard nothing. */
async function sentToHeld($: Engine, payload: string): Promise<Child | null> {
  try {
    state.node ??= await openNode($, heldOpenArguments(`${$.plugin.root}/dist/start.cjs`));
    await $.process.send({ ...state.node, text: `${payload}\n` });
    return state.node;
  } catch {
    await releaseNode($);
    return null;
  }
}

/** `holds` keeps the process until the turn ends. */
export async function askNode($: Engine, payload: string, holds: boolean): Promise<string> {
  const child = holds ? await sentToHeld($, payload) : null;
  if (!child) return runNode($, [`${$.plugin.root}/dist/start.cjs`, '', 'module'], payload);
  const limit = $.clock.after(LIMIT_MS, () => void releaseNode($));
  try {
    return await lineFrom($, child);
  } catch (error) {
    await releaseNode($);
    throw error;
  } finally {
    limit.cancel();
  }
}

/**
 * Waits for as long as it takes, or gives null on Esc. The host ends a hook after ten seconds of its own time, but
 * does not count the time in which it is reading from a process, so an idle one is read meanwhile.
 */
export async function waitFor<T>($: Engine, outcome: Promise<T>, signal: AbortSignal): Promise<T | null> {
  const idle = await openNode($, ['-e', 'process.stdin.resume()']);
  $.process.read(idle).catch(() => {});
  const escaped = new Promise<null>((resolve) => {
    if (signal.aborted) resolve(null);
    signal.addEventListener('abort', () => resolve(null), { once: true });
  });
  return Promise.race([escaped, outcome]).finally(() => close($, idle));
}
