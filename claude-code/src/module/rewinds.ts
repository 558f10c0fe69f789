// Rewinds and branches. The host keeps a bookmark with the conversation: a rewind puts back the one that stood there,
// and a branch inherits its parent's.
import type { Bookmark, Engine, LoadInput, LoadResult, Next } from './api.ts';
import { forward, show } from './bridge.ts';
import { noteFile, readNote } from './note.ts';
import { state } from './state.ts';

/** Anyone may have edited the transcript, and an older host keeps no such value. */
async function readBookmark($: Engine): Promise<Bookmark | null> {
  const kept = await $.state.get({ plugin: 'prewalk', key: 'bookmark' }).catch(() => null);
  const { session, at } = kept?.value ?? {};
  return typeof session === 'string' && /^[\w-]+$/.test(session) && typeof at === 'number' ? { session, at } : null;
}

async function writeBookmark($: Engine): Promise<void> {
  const bookmark = { session: state.session, at: Date.now() };
  await $.state.set({ plugin: 'prewalk', key: 'bookmark' }, bookmark, { lasts: 'transcript' }).catch(() => {});
}

/** A session that has never used prewalk gets no bookmark, so its rewinds start no process. */
export async function markTurnEnd($: Engine): Promise<void> {
  if (state.usesPrewalk) await writeBookmark($);
}

export async function followParent($: Engine): Promise<void> {
  const bookmark = await readBookmark($);
  if (!bookmark) return;
  await readNote($);
  if (!state.session) return;
  state.usesPrewalk = true;
  if (bookmark.session === state.session) return;
  await writeBookmark($);
  if (await $.fs.exists(await noteFile($, bookmark.session)))
    show($, await forward($, { hook_event_name: 'ModuleBranched', source: bookmark.session, since: bookmark.at }));
}

export async function onLoad($: Engine, e: LoadInput, next: Next<LoadInput, Promise<LoadResult>>): Promise<LoadResult> {
  await state.pending.turnEnd;
  const isRewind = e.id !== undefined && e.messages !== undefined;
  // The bookmark is not read before the swap, since all reads of one hook give the same value.
  const result = await next(e);
  if (result.skip !== undefined) return result;
  if (!isRewind) await followParent($);
  else if (state.usesPrewalk) {
    const since = (await readBookmark($))?.at ?? 0;
    state.withNextPrompt = show($, await forward($, { hook_event_name: 'ModuleRewound', since })).instructions;
    // Or the next rewind would take the same turns back again.
    await writeBookmark($);
  }
  return result;
}
