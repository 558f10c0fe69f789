// Works out which paths the models may not read, from the permission profile that Codex logs with each turn.
import { tmpdir } from 'node:os';
import { resolve, sep } from 'node:path';
import * as z from 'zod/mini';
import { isWithin } from '../../shared/git/paths.ts';
import { matchesGlob } from '../../shared/plan/globs.ts';
import { type Log, latest, maybeText } from './logs/rollout.ts';

const entrySchema = z.object({
  access: z.string(),
  path: z.object({
    path: maybeText,
    pattern: maybeText,
    value: z.optional(z.object({ kind: z.string(), subpath: maybeText })),
  }),
});

type Entry = z.infer<typeof entrySchema>;

const turnSchema = z.object({
  type: z.literal('turn_context'),
  payload: z.object({
    cwd: z.string(),
    permission_profile: z.nullish(
      z.object({ file_system: z.nullish(z.object({ entries: z.optional(z.array(entrySchema)) })) }),
    ),
  }),
});

const isDenial = ({ access }: Entry): boolean => access !== 'read' && access !== 'write';

/** Returns the file or folder that an entry covers, or null if the entry is a glob pattern or of an unknown kind. */
function placeOf({ path: { path, value } }: Entry, cwd: string): string | null {
  if (!value) return path ?? null;
  const places: Record<string, string> = { root: sep, slash_tmp: '/tmp', tmpdir: tmpdir(), project_roots: cwd };
  const place = places[value.kind];
  return place ? resolve(place, value.subpath ?? '') : null;
}

const withSlashes = (path: string): string => path.replaceAll(sep, '/').replace(/^\//, '');

/**
 * Returns those of `paths` that the models may not read. A denying pattern always wins. Otherwise the entry for the
 * nearest enclosing folder decides, and a path that no entry covers is denied.
 */
export function deniedPaths(log: Log, paths: string[]): string[] {
  const turn = latest(log, ['"turn_context"'], turnSchema)?.payload;
  const entries = turn?.permission_profile?.file_system?.entries;
  if (!turn || !entries) return [];
  const patterns = entries.filter(isDenial).flatMap(({ path }) => path.pattern ?? []);
  const nearestFirst = entries
    .flatMap((entry) => {
      const place = placeOf(entry, turn.cwd);
      return place === null ? [] : { place, denies: isDenial(entry) };
    })
    .sort((a, b) => b.place.length - a.place.length || Number(b.denies) - Number(a.denies));
  return paths.filter(
    (path) =>
      patterns.some((pattern) => matchesGlob(withSlashes(resolve(turn.cwd, pattern)), withSlashes(path))) ||
      (nearestFirst.find(({ place }) => isWithin(place, path))?.denies ?? true),
  );
}
