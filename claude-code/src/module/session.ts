// Follows the conversation through starts, /clear, resumes, branches and rewinds. To tell these apart, the module saves
// a bookmark (a session id and a time) in the conversation after each turn. A rewind brings back the bookmark of the
// turn that it returns to, and a branch starts with its parent's.
import { isAtLeast } from '../../../shared/system/versions.ts';
import { MEASURED_VERSION } from '../names.ts';
import type { Bookmark, Engine, LoadInput, Next } from './api.ts';
import { releaseNode, reportEvents, sendAction, showLines, takeNotices } from './machine.ts';
import { waitWithoutLimit } from './node.ts';
import { addTools, noteFile, readNote, removeTools } from './note.ts';
import { state } from './state.ts';

/** Returns the bookmark if it is well formed. Anyone may have edited the transcript that holds it. */
async function readBookmark($: Engine): Promise<Bookmark | null> {
  const { session, at } = (await $.state.get({ plugin: 'prewalk', key: 'bookmark' })).value ?? {};
  return typeof session === 'string' && /^[\w-]+$/.test(session) && typeof at === 'number' ? { session, at } : null;
}

/** Saves the bookmark. A conversation that has never used prewalk gets none, so its rewinds start no Node process. */
export async function writeBookmark($: Engine): Promise<void> {
  if (!state.usesPrewalk) return;
  const bookmark = { session: await $.session.id(), at: Date.now() };
  await $.state.set({ plugin: 'prewalk', key: 'bookmark' }, bookmark, { lasts: 'transcript' });
}

async function hasNote($: Engine, session: string): Promise<boolean> {
  return $.fs.exists(await noteFile($, session));
}

/** Reads the note of a conversation that has just been opened. If it is a branch, its parent's run follows it. */
async function openConversation($: Engine): Promise<void> {
  const bookmark = await readBookmark($);
  state.usesPrewalk = bookmark !== null;
  state.threads.delete(null);
  state.cache.readAt = null;
  await readNote($);
  const isBranch = bookmark !== null && bookmark.session !== (await $.session.id());
  if (isBranch && (await hasNote($, bookmark.session)))
    await sendAction($, { type: 'branched', from: bookmark.session, since: bookmark.at });
  // No turn has begun, so the next one will have the tools from its start.
  state.hasUnlistedTools = false;
  // A turn that a crash cut short has left no bookmark.
  if (isBranch || state.note) await writeBookmark($);
}

/**
 * Decides whether the module serves this session. It leaves it to the command hooks if the host is too old, or if a
 * rule keeps out the `work` tool.
 */
export async function startSession($: Engine): Promise<void> {
  if (!isAtLeast((await $.session.version()).version, MEASURED_VERSION)) return;
  state.isUsable = await addTools($).catch(() => false);
  await removeTools();
  if (!state.isUsable) return;
  await openConversation($);
  showLines($, takeNotices());
  releaseNode($);
}

/**
 * Silences the command hooks by naming the session in a variable that they inherit. It is first called at the first
 * prompt or command, so the SessionStart command hook still reports the start of every session.
 */
export async function takeOverSession($: Engine): Promise<void> {
  await waitWithoutLimit($, state.pending.turnEnd);
  const session = await $.session.id();
  if (session !== state.session) await $.env.set('PREWALK_MODULE_SESSION', session);
  state.session = session;
  // During a run the note is not read here. If someone has deleted it, events must still reach Node, which rewrites it.
  if (state.note?.hears !== 'run') await readNote($);
}

async function reportRewind($: Engine): Promise<void> {
  state.threads.delete(null);
  if (!state.usesPrewalk) return;
  const since = (await readBookmark($))?.at ?? 0;
  state.forNextPrompt = (await reportEvents($, { type: 'rewound', since })).instructions;
  // Without a new bookmark, the next rewind would take the same turns back again.
  await writeBookmark($);
}

/** Runs when the host replaces the conversation: at a rewind, /clear, a resume or a branch. */
export async function onLoad(
  $: Engine,
  load: LoadInput,
  next: Next<LoadInput, Promise<{ skip?: string }>>,
): Promise<{ skip?: string }> {
  if (!state.isUsable) return next(load);
  await waitWithoutLimit($, state.pending.turnEnd);
  const before = await $.session.id();
  const result = await next(load);
  if (result.skip !== undefined) return result;
  if (load.id !== undefined && load.messages !== undefined) await reportRewind($);
  else {
    state.forNextPrompt = [];
    state.clearedFrom = load.messages?.length === 0 ? before : null;
    if (state.clearedFrom) await removeTools();
    if (state.clearedFrom && (await hasNote($, before))) await sendAction($, { type: 'cleared', from: before });
    await openConversation($);
  }
  showLines($, takeNotices());
  releaseNode($);
  return result;
}
