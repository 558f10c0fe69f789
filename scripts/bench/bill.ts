// What one job costs with and without the plugin, through the real Claude Code. The model is scripted: both sides do
// the same work, so this shows what prewalk's own requests and cache misses cost, and nothing of any model's skill.
import { builtInPrices, costOf, priceOf, type Tokens } from '../../shared/cost/prices.ts';
import { promptSize } from '../../shared/model-request.ts';
import { prefixesOf, tokensIn } from '../../test/rig/anthropic-prompt.ts';
import { ClaudeRig } from '../../test/rig/claude-rig.ts';
import { DONE, EDIT_1, EDIT_2, PLAN, READING, TASK, TASK_2, TASK_3 } from '../../test/rig/example.ts';
import type { Rig } from '../../test/rig/rig.ts';
import { writeFiles } from '../../test/rig/sandbox.ts';
import type { Answer, Line, Move, PromptBill, Request } from '../../test/rig/script.ts';
import type { Figure } from './measure.ts';

const PLANNER = 'claude-opus-5-6';
const EXECUTOR = 'claude-haiku-5-5';
const CONTEXT_TOKENS = 44_000;
const LATER_REQUESTS = 23;
const NEW_TOKENS_PER_REQUEST = 1500;
/** A line of `textOf`, as the host numbers it and the server counts it. */
const TOKENS_PER_LINE = 25;
const LINES_WRITTEN = 12;
/** What the blocks of two calls and their results take, without the files' text. */
const FRAME_TOKENS = 100;
const GIVES_UP: Move = { say: 'PREWALK_INCOMPLETE: I cannot get item 2 to pass.' };

/** How far a saving that prewalk claims may be from the difference between the two bills, in percent. */
const RECEIPT_ERROR = 10;
const ESTIMATE_ERROR = 15;

/** One way through the job. */
interface Variant {
  name: string;
  preset: Record<string, unknown>;
  limit?: number;
  expectedMisses?: PromptBill['missed'][];
  /** Who answers what after the first edit. */
  cast(work: Answer[]): { planner: Line[]; executor: Line[] };
}

const handedOver: Variant['cast'] = (work) => ({ planner: [], executor: work });

/** The executor gets item 2 wrong and gives up. The planner mends it, and the executor does the rest. */
const rescued: Variant['cast'] = (work) => {
  const at = work.findIndex((answer) => [answer].flat().includes(EDIT_2));
  const wrong: Answer = [
    { read: sourceFor(at) },
    { write: 'src/page.js', content: 'export const settingsPage = 1;\n' },
  ];
  return {
    planner: [{ read: 'src/page.js' }, ...TASK_2, { say: 'The page is mended.' }],
    executor: [...work.slice(0, at), wrong, ...work.slice(at + 1, at + 2), GIVES_UP, ...work.slice(at + 2)],
  };
};

const SWAP = { preset: { handoff_mode: 'swap' }, expectedMisses: ['beyond the look-back' as const] };

const VARIANTS: Variant[] = [
  { name: 'fork', preset: {}, limit: 0.5, cast: handedOver },
  { name: 'fork with a rescue', preset: {}, cast: rescued },
  { name: 'swap', ...SWAP, cast: handedOver },
  { name: 'swap with a rescue', ...SWAP, cast: rescued },
];

const textOf = (lines: number): string => `${'word '.repeat(19).trim()}\n`.repeat(lines);

const BACKGROUND = ['notes/first.txt', 'notes/second.txt', 'notes/third.txt'];
const sourceFor = (step: number): string => `notes/source-${step}.txt`;

/** Each answer reads a new file and does one thing more. The last says that the job is done. */
function laterWork(): Answer[] {
  const items = [...TASK_2, ...TASK_3];
  const drafts = Array.from(
    { length: LATER_REQUESTS - items.length - 1 },
    (_, step): Move => ({ write: `src/part-${step}.txt`, content: textOf(LINES_WRITTEN) }),
  );
  return [...[...drafts, ...items].map((move, step) => [{ read: sourceFor(step) }, move]), DONE];
}

function writeSources(rig: Rig, backgroundTokens: number): void {
  const linesFor = (tokens: number): number => Math.round(tokens / TOKENS_PER_LINE);
  const source = (answer: Answer): string =>
    textOf(linesFor(NEW_TOKENS_PER_REQUEST - FRAME_TOKENS - tokensIn(JSON.stringify(answer))));
  const background = textOf(linesFor(backgroundTokens / BACKGROUND.length));
  writeFiles(rig.box.project, {
    ...Object.fromEntries(BACKGROUND.map((name) => [name, background])),
    ...Object.fromEntries(laterWork().map((answer, step) => [sourceFor(step), source(answer)])),
  });
}

function tokensOf({ bill, body }: Request): Tokens {
  if (!bill) throw new Error('A request went unanswered.');
  const counts = { input: bill.input, cache_write: bill.cacheWrite, cache_read: bill.cacheRead, output: bill.output };
  return { ...counts, cache_write_1h: body.includes('"ttl":"1h"') ? bill.cacheWrite : 0 };
}

function dollarsFor(requests: Request[]): number {
  const prices = builtInPrices();
  return requests.reduce((sum, request) => {
    const price = priceOf(prices, request.model);
    if (!price) throw new Error(`${request.model} is unpriced.`);
    return sum + costOf(tokensOf(request), price);
  }, 0);
}

async function withRig<T>(variant: Variant | null, use: (rig: Rig) => Promise<T>): Promise<T> {
  const plugin = variant ? { preset: { executor: EXECUTOR, ...variant.preset } } : { marketplace: null };
  const rig = new ClaudeRig({ planner: PLANNER, ...plugin });
  try {
    rig.server.expectedMisses = variant?.expectedMisses ?? [];
    return await use(await rig.start());
  } finally {
    await rig.close();
  }
}

/** The context after the reading that every side does, to which the background files are added. */
async function hostsOwnTokens(rig: Rig): Promise<number> {
  rig.script.planner = [READING];
  const { requests } = await (await rig.open()).send(TASK);
  return prefixesOf(JSON.parse(requests.at(-1)?.body ?? ''), () => true).at(-1)?.tokens ?? NaN;
}

/** The receipt's saving for a run. With no plugin, the estimate's. */
async function claimedSaving(rig: Rig, variant: Variant | null): Promise<number> {
  const command = variant ? ['report'] : ['estimate', '--into', EXECUTOR];
  const { runs, saving_usd } = JSON.parse((await rig.prewalk([...command, '--json'])).stdout);
  if (!variant) return saving_usd;
  if (runs[0].rescues !== Number(variant.cast === rescued)) throw new Error(`The run had ${runs[0].rescues} rescues.`);
  return runs[0].estimated_saving_usd;
}

/** Plays the job and one more prompt. Gives every request that the server billed, and the saving that is claimed. */
async function play(
  rig: Rig,
  variant: Variant | null,
  backgroundTokens: number,
): Promise<{ billed: Request[]; claimed: number }> {
  writeSources(rig, backgroundTokens);
  await rig.box.mustRun('git', ['add', '.']);
  const { planner, executor } = variant?.cast(laterWork()) ?? { planner: laterWork(), executor: [] };
  rig.script.planner = [READING, BACKGROUND.map((read) => ({ read })), [{ plan: PLAN }, EDIT_1], ...planner];
  rig.script.executor = executor;
  const chat = await rig.open();
  const { shown } = await chat.send(variant ? `${rig.prefix}prewalk --fast ${TASK}` : TASK);
  const isPlayed = rig.script.planner.length + rig.script.executor.length === 0 && (await rig.projectPasses());
  if (!isPlayed || (variant && !/Complete on .*, verified/.test(shown)))
    throw new Error(`The job did not finish:\n${shown}`);
  if (rig.requests.filter((request) => rig.script.isReview(request)).length !== (variant ? 1 : 0))
    throw new Error('The review was not one request.');
  // As the run's last line gives it, before the planner has returned.
  const onReceipt = variant && (await claimedSaving(rig, variant));
  const { requests } = await chat.send('What is left to do?');
  if (requests.length !== 1 || !requests.every((request) => rig.script.isPlanner(request)))
    throw new Error('The next prompt did not go to the planner alone.');
  return { billed: rig.server.requests, claimed: onReceipt ?? (await claimedSaving(rig, null)) };
}

export async function billFigures(): Promise<Figure[]> {
  const backgroundTokens = CONTEXT_TOKENS - (await withRig(null, hostsOwnTokens));
  const { billed: alone, claimed: estimated } = await withRig(null, (rig) => play(rig, null, backgroundTokens));
  const sizes = alone.filter(({ kind }) => kind === 'turn').map((request) => promptSize(tokensOf(request)));
  const [atFirstEdit = NaN, atEnd = NaN] = [sizes.at(-LATER_REQUESTS - 2), sizes.at(-2)];
  const figures: Figure[] = [
    ['scripted model, no plugin: tokens at the first edit', atFirstEdit],
    ['scripted model, no plugin: new tokens per later request', (atEnd - atFirstEdit) / LATER_REQUESTS],
    ['scripted model, no plugin: dollars', dollarsFor(alone)],
  ];
  for (const variant of VARIANTS) {
    const { billed, claimed } = await withRig(variant, (rig) => play(rig, variant, backgroundTokens));
    const dollars = dollarsFor(billed);
    const saved = dollarsFor(alone) - dollars;
    const error = (saving: number): number => Math.abs(saving / saved - 1) * 100;
    const name = `scripted model, ${variant.name}`;
    figures.push(
      [`${name}: dollars`, dollars],
      [`${name}: over no plugin`, dollars / dollarsFor(alone), variant.limit],
      [`${name}: cents saved, by the bills`, saved * 100],
      [`${name}: cents saved, by the receipt`, claimed * 100],
      [`${name}: the receipt's error, %`, error(claimed), RECEIPT_ERROR],
    );
    // The estimate takes the default route, and foresees no rescue.
    if (variant === VARIANTS[0])
      figures.push(
        [`${name}: cents saved, by the estimate`, estimated * 100],
        [`${name}: the estimate's error, %`, error(estimated), ESTIMATE_ERROR],
      );
  }
  return figures;
}
