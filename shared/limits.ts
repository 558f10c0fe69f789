// The fixed limits of prewalk. Those that a user can change are in the settings.

// Input

export const MAX_TASK_CHARS = 100_000;
export const MAX_PACKET_CHARS = 200_000;
/** A hook ignores a larger payload. */
export const MAX_PAYLOAD_BYTES = 64 * 1024 * 1024;
/** No setting can allow a plan more items than this. */
export const MAX_TODOS_CAP = 1000;

// Models

/** How often a faulty plan or packet is sent back to the planner. */
export const MAX_PACKET_REJECTIONS = 3;
/** How often a model is reminded of something that it left undone, such as a marker or a failing check. */
export const MAX_REMINDERS = 2;
/** How often a review may send the work back to the executor. */
export const MAX_REWORKS = 2;
/** The planner is told to wrap up its planning after more requests than this. */
export const PLANNER_TURN_BUDGET = 12;
/** The planner is also told to wrap up after this many edits since its first check. */
export const PLANNER_EDITS_AFTER_CHECK = 8;
/** The planner is asked to finish a rescue within this many requests. */
export const RESCUE_REQUESTS = 8;
/** A rescue is ended after this many requests. */
export const RESCUE_REQUESTS_AT_MOST = 10;
export const MAX_REVIEW_REQUESTS = 15;
/** An executor is warned once it has made the same call, with the same result, this many times. */
export const REPEATS_TO_WARN = 5;
/** An executor is stopped once it has made the same call, with the same result, this many times. */
export const REPEATS_TO_STOP = 8;
/** A model's turn is ended by force once more calls than this have been denied in a row. */
export const MAX_DENIALS_IN_A_ROW = 3;
/** How often a model is asked to fetch a text that the host could not carry. */
export const MAX_REQUESTS_TO_FETCH = 3;
/** After this many questions in a row from the executor, the user is asked in place of the planner. */
export const MAX_QUESTIONS_TO_PLANNER = 3;
/** How often the planner's cache is refreshed while the executor works. */
export const MAX_CACHE_REFRESHES = 12;
/** After this long, a model that has stopped to wait for a background job is asked to go on. */
export const LONGEST_JOB_WAIT_MS = 10 * 60_000;

// Checks

/** In one attempt, the checks are asked for on at most this many different states of the files. */
export const MAX_ROUNDS_OF_CHECKS = 8;
/** The host's longest timeout for a command, unless the user has changed it. */
export const USUAL_TIMEOUT_MS = 600_000;
/**
 * Prewalk gives up on a check that has run for `runMs` and has printed nothing for `quietMs`. So a test runner that was
 * left in watch mode holds a run up for less than ten minutes.
 */
export const CHECK_PATIENCE = { runMs: 570_000, quietMs: 300_000 };
/** The output of a failed check is saved in a file if it is longer than this. */
export const LONG_OUTPUT_CHARS = 4000;
/** How much is read from each end of a file of output. */
export const OUTPUT_END_BYTES = 512 * 1024;

// Stored state

export const MAX_REMEMBERED_COMMANDS = 200;
export const MAX_REMEMBERED_FILES = 200;
/** How many of the user's latest messages a run keeps. */
export const MAX_REMEMBERED_WORDS = 10;
export const MAX_TRACKED_PATHS = 2000;
/** How many notices are kept until the host can show them. */
export const MAX_HELD_NOTICES = 10;
/** A run that has not changed for this long counts as abandoned. */
export const ABANDONED_AFTER_DAYS = 30;
