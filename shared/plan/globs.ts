// Matches paths against globs such as `src/**/*.{js,ts}`.

/**
 * Whether a pattern matches a whole subject. Both are lists of pieces, which are either the segments of a path or the
 * characters of a name. The piece `wild` stands for any number of pieces.
 */
export function matches(
  pattern: string[],
  subject: string[],
  wild: string,
  same: (a: string, b: string) => boolean,
): boolean {
  // `reached[n]` says whether the pattern so far can match the first n pieces of the subject.
  let reached = [true, ...subject.map(() => false)];
  for (const piece of pattern) {
    const first = reached.indexOf(true);
    if (first < 0) return false;
    reached = reached.map((_, at, last) =>
      piece === wild ? at >= first : last[at - 1] === true && same(piece, subject[at - 1] ?? ''),
    );
  }
  return reached.at(-1) === true;
}

/** Compares one segment of a path with a pattern that may hold `*` or `?`. A plain name matches in any letter case. */
export function sameSegment(pattern: string, segment: string): boolean {
  if (!/[*?]/.test(pattern)) return pattern.toLowerCase() === segment.toLowerCase();
  return matches([...pattern], [...segment], '*', (a, b) => a === '?' || a === b);
}

/** Splits `a.{js,ts}x` into `a.`, `js,ts` and `x`. */
const BRACES = /^([^{]*)\{([^}]*)\}(.*)$/;

/** Expands the first pair of braces, so that `a.{js,ts}` gives `a.js` and `a.ts`. */
export function alternativesOf(name: string): string[] {
  const [, before, choices, after] = BRACES.exec(name) ?? [];
  return choices ? choices.split(',').map((choice) => `${before}${choice}${after}`) : [name];
}

/** Splits a glob into segments. As in .gitignore, a glob with no slash except at its end matches at any depth. */
function piecesOf(glob: string): string[] {
  const pieces = glob
    .normalize()
    .split('/')
    .filter((piece) => piece !== '' && piece !== '.');
  return /\/./.test(glob) ? pieces : ['**', ...pieces];
}

/** Whether the glob matches the path, or a folder above it. */
export const matchesGlob = (glob: string, path: string): boolean =>
  alternativesOf(glob).some((each) =>
    matches([...piecesOf(each), '**'], path.normalize().split('/'), '**', sameSegment),
  );

/**
 * Rewrites a glob from the top of a repository for use inside one of its folders. Within `apps/web`, for example,
 * `apps/web/db` becomes `/db`. The list is empty if the glob matches nothing there.
 */
export function globsWithin(folder: string, glob: string): string[] {
  const above = folder.split('/').filter(Boolean);
  if (above.length === 0) return [glob];
  if (matchesGlob(glob, folder)) return ['**'];
  return alternativesOf(glob).flatMap((each) => {
    const pieces = piecesOf(each);
    return pieces.flatMap((piece, at) => {
      const startsWithFolder = matches(pieces.slice(0, piece === '**' ? at + 1 : at), above, '**', sameSegment);
      return startsWithFolder ? `/${pieces.slice(at).join('/')}` : [];
    });
  });
}
