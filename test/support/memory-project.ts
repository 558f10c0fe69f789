import { weakenedBy } from '../../shared/checks/weakening.ts';
import type { Answer, Input } from '../../shared/machine/events.ts';
import { type Change, countsFor, type Files, type SnapshotReport } from '../../shared/machine/facts/files.ts';
import { type Changes, NO_CHANGES } from '../../shared/prompts/review.ts';

export const [STORE, PAGE, ALL] = ['node --test test/store.test.js', 'node --test test/page.test.js', 'node --test'];
export const A_TEST = "test('one', () => assert.ok(one()));\ntest('two', () => assert.ok(two()));\n";

type Tree = Record<string, string>;

const COMMITTED: Tree = {
  'package.json': '{ "scripts": { "test": "node --test" } }',
  'src/home.js': 'works',
  'test/store.test.js': A_TEST,
  'test/page.test.js': A_TEST,
};

/** A check that passes when each of these modules is there and works. */
export const needs =
  (...names: string[]) =>
  (files: Tree) =>
    names.every((name) => files[`src/${name}.js`]?.startsWith('works'));

const changesOf = (before: Tree, after: Tree): Change[] =>
  [...new Set([...Object.keys(before), ...Object.keys(after)])]
    .filter((path) => before[path] !== after[path] && !path.startsWith('node_modules/'))
    .sort()
    .map((path) => ({
      path,
      content: after[path] ?? null,
      added: !(path in before),
      outside: path.startsWith('../'),
    }));

/** A repository in memory, with its snapshots and a shell that knows only its checks. */
export class MemoryProject {
  files = { ...COMMITTED };
  /** Each takes the files, which it may change, and says whether it passes. Any other command exits 0. */
  checks: Record<string, (files: Tree) => boolean | undefined> = {
    [STORE]: needs('store'),
    [PAGE]: needs('page'),
    [ALL]: needs('home', 'store', 'page', 'routes'),
  };
  /** What looks say, other than the changes. */
  facts = { root: '/project', exact: true, gitFault: null, lost: false, staged: false };
  fault: string | null = null;
  /** What a reviewer is told beside the patch, and whether its model is dearer than the planner. */
  forReview: Partial<Changes> = {};
  reviewerCostsMore = false;
  /** What a snapshot also says of a file's change, such as `{ pulled: 'all' }`. */
  changeFacts: Record<string, Partial<Change>> = {};
  /** Kept by whoever writes, for what is counted with no snapshot. */
  writtenAt: Record<string, number> = {};
  /** Runs before each look, as a dev server would. */
  background = (_files: Tree): unknown => null;

  /** Null deletes a file. */
  write(changes: Record<string, string | null>): void {
    for (const [path, content] of Object.entries(changes)) {
      if (content === null) delete this.files[path];
      else this.files[path] = content;
    }
  }

  passes(line: string): boolean | undefined {
    if (this.checks[line]) return this.checks[line](this.files);
    if (line.includes(' | ')) return [this.passes(line.split(' | ')[0] ?? ''), true][1];
    if (line.includes('; '))
      return line
        .split('; ')
        .map((command) => this.passes(command))
        .at(-1);
    const steps = line.replace(/^rtk | 2>&1$/g, '').split(' && ');
    return steps.every((command) => this.checks[command]?.(this.files) ?? true);
  }

  /** A snapshot's id is its content. */
  snapshot({ base, last, handoff, earlier }: Files, input: Input, now: number): SnapshotReport {
    if (this.fault) return { fault: this.fault };
    this.background(this.files);
    const since = (id: string | null): Change[] =>
      id && base !== null && !this.facts.lost ? changesOf(JSON.parse(id), this.files) : [];
    return {
      ...this.facts,
      id: JSON.stringify(this.files),
      sinceLast: since(last).map((change) => ({ ...change, changedAt: now, ...this.changeFacts[change.path] })),
      named: 'wrote' in input ? input.wrote.map((file) => file.replace('/project/', '')) : [],
      sinceStart: since(base),
      sinceHandoff: since(handoff),
      uncommitted: earlier === null ? changesOf(COMMITTED, this.files).map(({ path }) => path) : [],
    };
  }

  changesForReview({ handoff, last }: Files): Changes {
    const changes = changesOf(JSON.parse(handoff ?? '{}'), JSON.parse(last ?? '{}'));
    const run = changes.map(({ path, content }) => `+++ ${path}\n${content}\n`).join('');
    return { ...NO_CHANGES, patches: { ...NO_CHANGES.patches, run }, ...this.forReview };
  }

  inspect(files: Files): Omit<Answer & { type: 'inspected' }, 'type'> {
    const [before, after] = [files.handoff || files.last, files.last].map((id) => JSON.parse(id ?? '{}'));
    const counted = changesOf(before, after).filter(countsFor(files));
    const weakened = counted.flatMap(({ path, content }) => {
      const hunk = `${(before[path] ?? '').replace(/^/gm, '-')}\n${(content ?? '').replace(/^/gm, '+')}`;
      const how = weakenedBy(path, `${content === null ? '+++ /dev/null' : ''}\n@@ \n${hunk}`);
      return how ? { path, how } : [];
    });
    return {
      sinceHandoff: counted.map(({ path }) => path),
      weakened,
      files: files.changed.map((path) => ({ path, lines: null })),
      reviewerCostsMore: this.reviewerCostsMore,
    };
  }
}
