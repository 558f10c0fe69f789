// Tells which of a trail's states a file is in now.
import type { BigIntStats } from 'node:fs';
import { isFileOrLink, modeOf, obstacleAbove, rawBytes, statId, statOf } from './disk.ts';
import { MAX_COMMITTED_BYTES, MAX_FILE_BYTES } from './limits.ts';
import { isUnread, sameEntry } from './manifest.ts';
import { hasId } from './store.ts';
import type { Version } from './views.ts';
import type { Trail } from './work.ts';

const versionsOf = ({ steps }: Trail): Version[] =>
  steps.flatMap(({ before, after }) => [before, after]).filter((version) => version !== null);

/** Undefined if the file is in none of the trail's states. */
export function stateOnDisk(trail: Trail, stat: BigIntStats): Version | undefined {
  const versions = versionsOf(trail).filter(({ mode }) => mode === modeOf(stat));
  const untouched = versions.find(({ id }) => id === statId(stat));
  if (untouched || versions.length === 0) return untouched;
  const limit = versions.some(({ blob }) => blob) ? MAX_COMMITTED_BYTES : MAX_FILE_BYTES;
  const bytes = stat.size <= limit ? rawBytes(trail.file, '', stat) : null;
  if (!bytes) return undefined;
  return versions.findLast((version) => {
    const id = isUnread(version) ? version.blob : version.id;
    return id !== undefined && hasId(bytes, id);
  });
}

/** Whether the file is as the trail's last step left it. */
export function isAtEnd(trail: Trail): boolean {
  const stat = obstacleAbove(trail.top, trail.file) ? null : statOf(trail.file, '');
  const state = isFileOrLink(stat) ? stateOnDisk(trail, stat) : null;
  return state !== undefined && sameEntry(state, trail.steps.at(-1)?.after ?? null);
}

/** Whether the file is as it was before the trail's first step. */
export function isAtStart(trail: Trail): boolean {
  const steps = trail.steps.map(({ before, after }) => ({ before: after, after: before })).reverse();
  return isAtEnd({ ...trail, steps });
}
