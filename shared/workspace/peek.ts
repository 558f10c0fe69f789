// What has changed in a project that has no snapshot. Only names and times are read, and nothing is stored.

import { join } from 'node:path';
import { checkoutOf } from './checkouts.ts';
import { MAX_HOME_FILES } from './limits.ts';
import { listByWalking, listWithGit } from './listing.ts';
import { isWithin, pathFrom } from './names.ts';
import { isHomeFolder } from './snapshot.ts';
import { hasChangedSince } from './times.ts';

export function changedSince(project: string, since: number): string[] {
  const root = checkoutOf(project);
  const isHidden = (path: string): boolean => path.startsWith('.');
  const inGit = root !== null && !isHomeFolder(root);
  const top = inGit ? root : project;
  const { changed, untracked } = inGit ? listWithGit(top) : listByWalking(top, '', MAX_HOME_FILES, isHidden);
  return [...changed.keys(), ...untracked]
    .map((path) => join(top, path))
    .filter((file) => isWithin(project, file) && hasChangedSince(file, top, since))
    .map((file) => pathFrom(project, file));
}
