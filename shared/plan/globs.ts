// Matches paths against globs such as `src/**/*.{js,ts}`.

/** Whether the pattern's pieces match the subject's in full, where a wild piece stands for any number of them. */
export function matches(
  pattern: string[],
  subject: string[],
  wild: string,
  same: (a: string, b: string) => boolean,
): boolean {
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

export function sameSegment(pattern: string, segment: string): boolean {
  if (!/[*?]/.test(pattern)) return pattern.toLowerCase() === segment.toLowerCase();
  return matches([...pattern], [...segment], '*', (a, b) => a === '?' || a === b);
}

export function alternativesOf(name: string): string[] {
  const [, before, choices, after] = /^([^{]*)\{([^}]*)\}(.*)$/.exec(name) ?? [];
  return choices ? choices.split(',').map((choice) => `${before}${choice}${after}`) : [name];
}

/** As in .gitignore: a glob with no inner slash matches at any depth. */
function piecesOf(glob: string): string[] {
  const pieces = glob
    .normalize()
    .split('/')
    .filter((piece) => piece !== '' && piece !== '.');
  return /\/./.test(glob) ? pieces : ['**', ...pieces];
}

/** A folder's glob matches all that is in it. */
export const matchesGlob = (glob: string, path: string): boolean =>
  alternativesOf(glob).some((each) =>
    matches([...piecesOf(each), '**'], path.normalize().split('/'), '**', sameSegment),
  );

/** What a glob from the top of a repository comes to inside one of its folders. */
export function globsWithin(folder: string, glob: string): string[] {
  const above = folder.split('/').filter(Boolean);
  if (above.length === 0) return [glob];
  if (matchesGlob(glob, folder)) return ['**'];
  return alternativesOf(glob).flatMap((each) => {
    const pieces = piecesOf(each);
    return pieces.flatMap((piece, at) => {
      const isHead = matches(pieces.slice(0, piece === '**' ? at + 1 : at), above, '**', sameSegment);
      return isHead ? `/${pieces.slice(at).join('/')}` : [];
    });
  });
}
