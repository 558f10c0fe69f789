import * as z from 'zod/mini';
import { parseJson } from '../../shared/files.ts';
import { outputOf } from '../../shared/programs.ts';

const maybeText = z.nullish(z.string());

const modelSchema = z.object({
  slug: z.string(),
  visibility: maybeText,
  default_reasoning_level: maybeText,
  supported_reasoning_levels: z.array(z.object({ effort: z.string() })),
  context_window: z.nullish(z.number()),
  effective_context_window_percent: z.nullish(z.number()),
  /** Models that differ in this cannot share a history without a compaction. */
  comp_hash: maybeText,
  multi_agent_version: maybeText,
});

export type CatalogModel = z.infer<typeof modelSchema>;

const catalogs = new Map<string, CatalogModel[] | null>();

/** The models that this Codex lists, or null when it would not say. */
export function catalogOf(program: string): CatalogModel[] | null {
  if (!catalogs.has(program)) {
    const listing = z
      .object({ models: z.array(modelSchema) })
      .safeParse(parseJson(outputOf(program, ['debug', 'models'])));
    catalogs.set(program, listing.data?.models ?? null);
  }
  return catalogs.get(program) ?? null;
}

export function catalogEntry(program: string, model: string | null): CatalogModel | undefined {
  return catalogOf(program)?.find(({ slug }) => slug === model);
}

export const effortsOf = (model: CatalogModel): string[] =>
  model.supported_reasoning_levels.map(({ effort }) => effort);
