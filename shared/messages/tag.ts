/** Starts everything that prewalk says to a model, so that skills and hooks can tell it from the user's words. */
export const TAG = '[prewalk]';
