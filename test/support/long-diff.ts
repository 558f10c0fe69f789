/** Just within what a review request shows, and far past what a host passes on from a hook unasked. */
export const LONG_FILE = {
  write: 'src/values.js',
  content: Array.from({ length: 1500 }, (_, at) => `export const value${at} = ${at};\n`).join(''),
};

export const valuesIn = ({ latest }) => latest.match(/^\+export const value(\d+) = \1;$/gm)?.length ?? 0;
