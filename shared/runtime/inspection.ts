// Reads the files that a run has changed: for the result, for the reviewer, and for a model that takes the work over.

import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { isTestOrSetting, weakenedBy } from '../checks/weakening.ts';
import { builtInPrices, loadPrices, priceOf } from '../cost/prices.ts';
import { isEmptyFile } from '../git/blobs.ts';
import { withPatches } from '../git/diff.ts';
import { pathFrom } from '../git/paths.ts';
import type { Answer, LineCount } from '../machine/events.ts';
import { ownChanges } from '../machine/facts/ownership.ts';
import type { Run } from '../machine/state/run.ts';
import { likelyVendorOf } from '../models.ts';
import { diffSoFar } from '../prompts/briefs.ts';
import { type Changes, NO_CHANGES } from '../prompts/review.ts';
import { piecesOf } from '../prompts/withheld.ts';
import { readText } from '../system/files.ts';
import { count } from '../text/display.ts';
import { type ChangedFile, listChanges, listIgnoredWrites, netChanges } from './changes.ts';
import type { Host } from './host.ts';
import { type PatchedFile, selectChanges, whyWithheld } from './review-files.ts';

/** The result gives the added and removed lines of at most this many files. */
const MOST_COUNTED = 200;
const MOST_REVIEW_CHARS = 400_000;
const FEWEST_REVIEW_CHARS = 20_000;
/** The room for the diff in an executor's or a rescuer's brief. */
const BRIEF_CHARS = 39_000;
const MOST_SEARCHED_BYTES = 8_000_000;
const MOST_RULE_CHARS = 20_000;
const MOST_RULE_FILES = 20;
const EXAMPLES_IN_A_FOLDER = 3;
const MOST_WITHHELD_BYTES = 100_000;
const MOST_WITHHELD_PIECES = 10_000;

const USUAL_WINDOW = 200_000;
const LARGE_WINDOW = 1_000_000;
/** Codex gives a model this window, whatever the model itself could take. */
const CODEX_WINDOW = 272_000;
/** The hosts compact a conversation that fills more than about this share of the window. */
const USABLE_SHARE = 0.8;
const CHARS_PER_TOKEN_OF_DIFF = 3;

type ReviewHost = Pick<Host, 'home' | 'deniedToModels' | 'executorRuleFiles'>;

/** Returns `fallback` if `read` throws. Use it only for facts that the verdict does not depend on. */
function readOr<T>(fallback: T, read: () => T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}

// The result

/** Lists the files that the run changed, with their added and removed lines where those can be counted. */
export function changedFiles(home: string, { files }: Run): LineCount[] {
  const { base, last } = files;
  const own = ownChanges(files);
  const counted = new Set(own.filter((path) => !files.earlier?.includes(path)).slice(0, MOST_COUNTED));
  const counts = readOr([], () => {
    const changes = base && last ? netChanges(home, base, last).filter(({ path }) => counted.has(path)) : [];
    return withPatches(home, changes, (patches) => patches.map(({ path, lines }) => ({ path, lines })));
  });
  return own.map((path) => counts.find((each) => each.path === path) ?? { path, lines: null });
}

/** Finds the tests and test settings that were weakened since the handoff. Any Rust file may hold tests. */
function findWeakened(home: string, { files }: Run, paths: string[]): (Answer & { type: 'inspected' })['weakened'] {
  const wanted = new Set(paths.filter((path) => isTestOrSetting(path) || path.endsWith('.rs')));
  if (!files.handoff || !files.last || wanted.size === 0) return [];
  const changes = netChanges(home, files.handoff, files.last).filter(({ path }) => wanted.has(path));
  return withPatches(home, changes, (patches) =>
    patches.flatMap(({ path, size, lines, read }) => {
      const mayHideLoss = size > MOST_SEARCHED_BYTES && lines?.removed !== 0;
      const how = mayHideLoss ? 'altered' : weakenedBy(path, String(read(MOST_SEARCHED_BYTES)));
      return how ? { path, how } : [];
    }),
  );
}

/** Whether the model that accepted the work has a higher price than the planner. */
function reviewerCostsMore(home: string, { review: { verdict }, planner }: Run): boolean {
  if (verdict?.kind !== 'accepted' || !verdict.by || !planner.model || verdict.by === planner.model) return false;
  const prices = readOr(builtInPrices(), () => loadPrices(home));
  const [reviewers, planners] = [verdict.by, planner.model].map((model) => priceOf(prices, model)?.rates.output);
  return reviewers !== undefined && planners !== undefined && reviewers > planners;
}

/** Performs `inspect`: reads the facts about the changed files that the machine needs to judge the run. */
export function inspectChanges(home: string, run: Run): Answer {
  const changed = run.files.lost
    ? readOr([], () => listChanges(home, run.files, 'handoff').files)
    : listChanges(home, run.files, 'handoff').files;
  const work = changed.filter(({ isByProduct }) => !isByProduct);
  const pathsOf = (files: ChangedFile[]): string[] => [...new Set(files.map(({ path }) => path))];
  return {
    type: 'inspected',
    files: changedFiles(home, run),
    sinceHandoff: pathsOf(work.filter(({ author }) => author !== 'check')),
    weakened: findWeakened(home, run, pathsOf(work)),
    reviewerCostsMore: reviewerCostsMore(home, run),
  };
}

// What a model is shown

/** Returns how many characters of diff fit beside the conversation in the planner's window. */
export function roomForReview({ planner, context_tokens }: Pick<Run, 'planner' | 'context_tokens'>): number {
  const [model, used] = [planner.model ?? '', context_tokens ?? 0];
  const listed = /\[1m\]$/i.test(model) ? LARGE_WINDOW : (priceOf(builtInPrices(), model)?.window ?? USUAL_WINDOW);
  const usual = likelyVendorOf(model) === 'openai' ? Math.min(listed, CODEX_WINDOW) : listed;
  // A conversation that is already longer proves that the window is a large one.
  const window = used > usual ? LARGE_WINDOW : usual;
  const room = (window * USABLE_SHARE - used) * CHARS_PER_TOKEN_OF_DIFF;
  return Math.min(Math.max(room, FEWEST_REVIEW_CHARS), MOST_REVIEW_CHARS);
}

/** Finds the changed files that the user's rules keep from the models, and any file that one was moved to. */
async function findDenied(host: ReviewHost, files: ChangedFile[]): Promise<Set<string>> {
  const denied = new Set(files.length > 0 ? await host.deniedToModels(files.map(({ file }) => file)) : []);
  const versions = files.flatMap(({ file, steps }) => (denied.has(file) ? steps.map(({ before }) => before) : []));
  const contents = new Set(versions.flatMap((version) => (version && !isEmptyFile(version) ? version.id : [])));
  for (const { file, steps } of files) if (steps.some(({ after }) => after && contents.has(after.id))) denied.add(file);
  return denied;
}

function readIfSmall(file: string): string {
  const isSmall = (): boolean => statSync(file).isFile() && statSync(file).size <= MOST_WITHHELD_BYTES;
  return readOr('', () => (isSmall() && readText(file)) || '');
}

/**
 * Returns the text of a file that no model may see: the lines of its patch, and the file as it is now. These are then
 * kept out of the rest of the review, such as a command's output.
 */
function readWithheld({ file, patch }: PatchedFile): string {
  const hunks = String(patch.read(MOST_WITHHELD_BYTES)).replace(/^[^@]*/, '');
  return `${hunks.replace(/^(?:[@\\].*|.)/gm, '')}\n${readIfSmall(file)}`;
}

/** Reads the changes since the handoff, with as many patches as fit in `room` characters. */
async function readChanges(host: ReviewHost, { files: record }: Run, room: number): Promise<Changes> {
  const { files, others, hasGap } = listChanges(host.home, record, 'handoff');
  const denied = await findDenied(host, files);
  const removedUsersWork = files.flatMap(({ path, removedUsersWork }) => (removedUsersWork ? path : []));
  return withPatches(host.home, files, (patches) => {
    const patched = files.map(
      (file, at) => ({ ...file, patch: patches[at], isDenied: denied.has(file.file) }) as PatchedFile,
    );
    const withheld = new Set<string>();
    const deniedFirst = patched.filter(whyWithheld).sort((a, b) => Number(b.isDenied) - Number(a.isDenied));
    for (const file of deniedFirst) {
      if (withheld.size >= MOST_WITHHELD_PIECES) break;
      for (const piece of piecesOf(readWithheld(file))) withheld.add(piece);
    }
    return {
      ...NO_CHANGES,
      ...selectChanges(patched, room),
      others,
      removedUsersWork,
      withheld: [...withheld],
      hasGap,
    };
  });
}

/** Names the ignored files that commands wrote. A folder with many such files is named once, with a few of them. */
async function nameIgnoredWrites(host: ReviewHost, run: Run): Promise<Pick<Changes, 'named' | 'withheld'>> {
  const paths = listIgnoredWrites(host.home, run.files, run.handed_off_at ?? 0).flatMap((writes) =>
    writes.count > writes.files.length
      ? [`${count(writes.count, 'file')} in ${writes.path}/`, ...writes.files.slice(0, EXAMPLES_IN_A_FOLDER)]
      : writes.files,
  );
  const fileAt = (path: string): string => resolve(run.project ?? '', path);
  const denied = paths.length > 0 ? await host.deniedToModels(paths.map(fileAt)) : [];
  return {
    named: paths.map((path) => ({ path, why: denied.includes(fileAt(path)) ? 'denied' : 'ignored' })),
    withheld: denied.flatMap((file) => piecesOf(readIfSmall(file))).slice(0, MOST_WITHHELD_PIECES),
  };
}

async function readRuleFiles(host: ReviewHost, run: Run): Promise<Changes['ruleFiles']> {
  const project = run.project ?? '';
  const files = host.executorRuleFiles(run).map((file) => resolve(project, file));
  const denied = files.length > 0 ? await host.deniedToModels(files) : [];
  return files
    .filter((file) => !denied.includes(file))
    .map((file, at) => {
      const text = readOr(null, () => readText(file)) ?? '';
      const fits = at < MOST_RULE_FILES && text.length <= MOST_RULE_CHARS;
      return { path: pathFrom(project, file), text: fits ? text : '(There is no room for this file. Read it.)' };
    });
}

/** Reads all that the reviewer is shown of the changes since the handoff. Throws if the snapshots cannot be read. */
export async function changesForReview(host: ReviewHost, run: Run): Promise<Changes> {
  const changes = await readChanges(host, run, roomForReview(run));
  const ignored = await nameIgnoredWrites(host, run);
  return {
    ...changes,
    named: [...changes.named, ...ignored.named],
    withheld: [...changes.withheld, ...ignored.withheld],
    ruleFiles: await readRuleFiles(host, run),
  };
}

/** Returns the diff for a model that has not seen the work so far. A diff that cannot be read is left out. */
export async function workSoFar(host: ReviewHost, run: Run): Promise<string | false> {
  const changes = await readChanges(host, run, BRIEF_CHARS).catch(() => NO_CHANGES);
  const { patches, unread, deleted, named } = changes;
  const rest = unread.length + deleted.length + named.length;
  return diffSoFar(`${patches.run}${rest > 0 ? `(${count(rest, 'changed file')} not shown)` : ''}`);
}
