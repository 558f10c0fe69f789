// The module's way to the machine: it reads the session's note in-process, and starts Node only to report.

import { answersAs } from '../../../shared/models.ts';
import type { Note } from '../../../shared/store/note.ts';
import type { Engine, Forwarded, ModuleReply, Queued } from './api.ts';
import { HOOK_LIMIT_MS, REPORTS, runNode } from './node.ts';
import { followPin } from './pin.ts';

type Fields = { hook_event_name: string };

const MOST_QUEUED = 500;
const LONGEST_TIMEOUT_MS = 600_000;

/** What the module remembers between its hooks. */
export const seen: {
  session: string;
  cleared?: string;
  queued: Queued[];
  transcript?: string;
  effort?: string;
  hasRun?: boolean;
  /** Within a turn only the module's own calls change it, so requests and tool calls need not read it again. */
  note: Note | null;
} = { session: '', queued: [], note: null };

let lastCall: Promise<unknown> = Promise.resolve();

let accountHome: string | undefined;

/** On Windows the host goes by USERPROFILE, whatever HOME says. With neither, only Node can find the home. */
async function userHome($: Engine): Promise<string> {
  const isWindows = (await $.env.get('OS')) === 'Windows_NT';
  const named = (!isWindows && (await $.env.get('HOME'))) || (await $.env.get('USERPROFILE'));
  if (named) return named;
  accountHome ??= await $.process.run(['node', '-p', 'os.homedir()'], { stdin: '', timeoutMs: HOOK_LIMIT_MS }).then(
    ({ stdout }) => stdout.trim(),
    () => '',
  );
  return accountHome;
}

export async function homeFolder($: Engine): Promise<string> {
  return (await $.env.get('CLAUDE_CONFIG_DIR')) || `${await userHome($)}/.claude`;
}

export async function noteFile($: Engine, session: string): Promise<string> {
  return `${await homeFolder($)}/prewalk-active/${session}`;
}

/** Null in a session that needs nothing. Naming the session in the environment silences the command hooks. */
export async function readNote($: Engine): Promise<Note | null> {
  const session = await $.session.id();
  if (session !== seen.session && (await $.env.get('PREWALK_HEADLESS'))) return null;
  if (session !== seen.session) {
    Object.assign(seen, {
      session,
      cleared: seen.session || undefined,
      queued: [],
      transcript: undefined,
      hasRun: false,
    });
    await $.env.set('PREWALK_MODULE_SESSION', session);
  }
  const file = await noteFile($, session);
  let note: Note | null = null;
  try {
    note = seen.hasRun || (await $.fs.exists(file)) ? JSON.parse(await $.fs.read(file)) : null;
  } catch {
    // A damaged or lost note is written afresh by the next event that reaches Node.
    note = { hears: 'run' } as Note;
  }
  seen.hasRun = note?.hears === 'run';
  seen.note = note;
  await followPin($, note);
  return note;
}

/** Claude Code resumes a session on the model that answered last, and only the user can change a session's model. */
export function ownModel(note: Note | null, sessionModel: string): string {
  const home = note?.home;
  const isLent = home?.lent.some((name) => answersAs(name, sessionModel)) && !answersAs(home.own.model, sessionModel);
  return home && isLent ? home.own.model : sessionModel;
}

export function queue(...reports: Queued[]): void {
  seen.queued = [...seen.queued, ...reports].slice(-MOST_QUEUED);
}

export async function shellTool($: Engine): Promise<string | undefined> {
  const names = (await $.tool.list().catch(() => [])).map(({ name }) => name);
  return ['Bash', 'PowerShell'].find((name) => names.includes(name));
}

async function shellOf($: Engine): Promise<Pick<Forwarded, 'runner' | 'shell'>> {
  const tool = await shellTool($);
  const timeouts = [await $.env.get('BASH_MAX_TIMEOUT_MS'), await $.env.get('BASH_DEFAULT_TIMEOUT_MS')].map(Number);
  const timeout_ms = Math.max(timeouts[0] || LONGEST_TIMEOUT_MS, timeouts[1] || 0);
  return { runner: tool ? { timeout_ms } : null, shell: tool === 'PowerShell' ? 'powershell' : 'posix' };
}

export async function permissionMode($: Engine): Promise<string | undefined> {
  return (await $.state.get({ plugin: 'engine', key: 'mode' })).value;
}

async function callNode($: Engine, fields: Fields, kind: string): Promise<ModuleReply> {
  const note = await readNote($);
  const module: Forwarded = {
    ...(fields.hook_event_name.endsWith('Stop') && (await shellOf($))),
    project: await $.session.root(),
    model: ownModel(note, await $.session.model()),
    effort: seen.effort,
    cleared: seen.cleared,
    queued: seen.queued.splice(0),
  };
  const context = {
    session_id: seen.session,
    cwd: await $.session.cwd(),
    transcript_path: seen.transcript,
    permission_mode: await permissionMode($),
  };
  const stdout = await runNode($, kind, JSON.stringify({ ...context, ...fields, module }));
  seen.hasRun = false;
  await readNote($);
  const reply: ModuleReply = JSON.parse(stdout);
  // A plan that could not be stored, as on a full disk, goes with the next report.
  if (reply.failed) seen.queued.unshift(...module.queued.filter(({ type }) => type === 'said'));
  return reply;
}

/** One call at a time, so that the machine hears of things in the order in which they happened. */
export function forward<F extends Fields>($: Engine, fields: F, kind = fields.hook_event_name): Promise<ModuleReply> {
  const call = lastCall.then(() => callNode($, fields, kind));
  lastCall = call.catch(() => {});
  return call;
}

export function log($: Engine, text: string): void {
  for (const line of text.split('\n').filter(Boolean)) $.ui.log(line);
}

export function show($: Engine, reply: ModuleReply): ModuleReply {
  log($, reply.text);
  return reply;
}

// The host follows `$` only into function declarations, and the bundler turns `const` into `var`.
export function flush($: Engine, agent: string | null): Promise<ModuleReply> {
  return forward($, { hook_event_name: 'ModuleReports', agent_id: agent ?? undefined }, REPORTS);
}
