export const MAX_TASK_CHARS = 100_000;
export const MAX_PACKET_CHARS = 200_000;
export const MAX_PAYLOAD_BYTES = 64 * 1024 * 1024;
export const MAX_TODOS_CAP = 1000;

export const MAX_PACKET_REJECTIONS = 3;
export const MAX_REMINDERS = 2;
export const MAX_REWORKS = 2;
export const PLANNER_TURN_BUDGET = 12;
export const PLANNER_EDITS_AFTER_CHECK = 8;
export const RESCUE_REQUESTS = 8;
export const RESCUE_REQUESTS_AT_MOST = 10;

export const MAX_REVIEW_REQUESTS = 15;
/** An executor that makes the same call with the same result is told at the first count, and stopped at the second. */
export const REPEATS_TO_WARN = 5;
export const REPEATS_TO_STOP = 8;
/** After this many questions in a row, the user is asked in place of the planner. */
export const MAX_QUESTIONS_TO_PLANNER = 3;
export const MAX_CACHE_REFRESHES = 12;

/** In one attempt the checks are asked for on this many states of the files at most. */
export const MAX_ROUNDS_OF_CHECKS = 8;
export const MAX_OUTPUT_CHARS = 2000;

/** The host's longest timeout, where the user has not changed it. */
export const USUAL_TIMEOUT_MS = 600_000;
/** A check is given up once it has run for the first time and printed nothing for the second: a watcher, in ten minutes. */
export const CHECK_PATIENCE = { runMs: 570_000, quietMs: 300_000 };

/** A failure that prints more is kept in a file. */
export const LONG_OUTPUT_CHARS = 4000;
/** How much is read from each end of a file of output. */
export const OUTPUT_END_BYTES = 512 * 1024;

export const MAX_REMEMBERED_COMMANDS = 200;
export const MAX_REMEMBERED_FILES = 200;
export const MAX_REMEMBERED_WORDS = 10;
export const MAX_TRACKED_PATHS = 2000;
export const MAX_HELD_NOTICES = 10;
export const ABANDONED_AFTER_DAYS = 30;
/** After this long, a model that has stopped to wait for a background job is asked to go on. */
export const LONGEST_JOB_WAIT_MS = 10 * 60_000;
