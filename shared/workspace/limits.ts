const MEGABYTE = 1 << 20;

export const MAX_FILE_BYTES = 16 * MEGABYTE;
/** A larger file than `MAX_FILE_BYTES` can still come back from a commit, through memory. */
export const MAX_COMMITTED_BYTES = 128 * MEGABYTE;
/** What one snapshot may read of new or changed files. */
export const MAX_READ_BYTES = 256 * MEGABYTE;
export const MAX_STORE_BYTES = 1024 * MEGABYTE;
export const MAX_UNTRACKED_FILES = 10_000;
export const MAX_HOME_FILES = 1_000;
export const MAX_REPOSITORIES = 32;
export const KEPT_DAYS = 7;
