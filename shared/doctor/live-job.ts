// The jobs of `doctor --live`. The models may write only data files, so the one allowed command never runs their code.
import { costOf, NO_TOKENS, type PriceList, priceOf, type Tokens } from '../cost/prices.ts';

export const LIVE_FOLDER = 'locales';
export const LIVE_CHECK = 'node check.mjs';

export const LIVE_FILES: Record<string, string> = {
  [`${LIVE_FOLDER}/en.json`]: '{ "yes": "Yes", "no": "No", "thanks": "Thank you" }\n',
  'check.mjs': `import assert from 'node:assert';
import { readFileSync } from 'node:fs';

const read = (name) => JSON.parse(readFileSync(new URL(\`${LIVE_FOLDER}/\${name}.json\`, import.meta.url), 'utf8'));
const names = process.argv.length > 2 ? process.argv.slice(2) : ['de', 'fr', 'es'];
for (const name of names) {
  assert.deepEqual(Object.keys(read(name)).sort(), Object.keys(read('en')).sort());
  assert.notDeepEqual(read(name), read('en'));
  console.log(\`\${name}: ok\`);
}
`,
};

export const LIVE_TASK: string = `Translate ${LIVE_FOLDER}/en.json into three new files with the same keys: ${LIVE_FOLDER}/de.json, ${LIVE_FOLDER}/fr.json and ${LIVE_FOLDER}/es.json. Their checks are \`${LIVE_CHECK} de\`, \`${LIVE_CHECK} fr\` and \`${LIVE_CHECK} es\`. This job tests the handoff, so it needs a plan, small as it is: one item for each file. Write one file per response, with your file-editing tool. Nothing else needs reading or changing, and there is nobody to ask.`;

/** The follow-up, in automatic mode. It repeats the first job's pattern, so the planner can hand it off with no edit of its own. */
export const LIVE_ROUTINE_TASK: string = `Now add ${LIVE_FOLDER}/it.json in the same way. Its check is \`${LIVE_CHECK} it\`. This tests the handoff of routine work, so make no edit yourself: call the plan tool with one item and "start": "now".`;

/** The job is stopped at the first of these. `costFactor` is a multiple of the estimate. */
export const LIVE_LIMITS = { ms: 5 * 60_000, requests: 40, costFactor: 3 } as const;

/** What one model usually uses. Nearly all of it is the host's own prompt, written to the cache once and then read. */
const USUAL_TOKENS: Tokens = {
  ...NO_TOKENS,
  cache_write: 30_000,
  cache_write_1h: 30_000,
  cache_read: 120_000,
  output: 2500,
};

/** Adds up the cost of these uses of models. Returns null if a model has no price. */
export function costOfAll(prices: PriceList, uses: (Tokens & { model: string })[]): number | null {
  let total = 0;
  for (const use of uses) {
    const price = priceOf(prices, use.model);
    if (!price) return null;
    total += costOf(use, price);
  }
  return total;
}

export const liveEstimate = (prices: PriceList, models: string[]): number | null =>
  costOfAll(
    prices,
    models.map((model) => ({ ...USUAL_TOKENS, model })),
  );
