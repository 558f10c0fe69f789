/** Starts everything that prewalk says to a model, so that skills and hooks can tell it from the user's words. */
export const TAG = '[prewalk]';

/** How the two instructions that ask for a plan begin, so that a host can keep them from the executor. */
export const PLANNER_OPENING = `${TAG} You are the planner for the user's task.`;
export const STANDING_OPENING = `${TAG} Standing instruction.`;
