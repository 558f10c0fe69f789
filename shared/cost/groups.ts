/** What `prewalk report --by` can add runs up by. */
export const GROUPINGS = ['day', 'month', 'project'] as const;
export type Grouping = (typeof GROUPINGS)[number];
