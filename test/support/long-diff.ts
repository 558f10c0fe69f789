/** Just within what a review request shows, and far past what a host passes on from a hook unasked. */
export const LONG_FILE = {
  write: 'src/values.js',
  content: Array.from({ length: 1500 }, (_, at) => `export const value${at} = ${at};\n`).join(''),
};

/** In the last review request: one that was interrupted stays in the history before it. */
export const valuesIn = ({ latest }) =>
  latest
    .split('You planned this job')
    .at(-1)
    .match(/^\+export const value(\d+) = \1;$/gm)?.length ?? 0;

/** A file whose diff is taller than a terminal shows of a hook's message. */
export const WIDE_FILE = {
  write: 'src/values.js',
  content: Array.from({ length: 100 }, (_, at) => `export const value${at} = '${'x'.repeat(80)}';\n`).join(''),
};
