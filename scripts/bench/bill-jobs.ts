// The jobs of the bill benchmark. Their sizes are those of a typical real session.
import { tokensIn } from '../../test/rig/anthropic-prompt.ts';
import { DONE, EDIT_1, EDIT_2, EDIT_3, PLAN, READING, TASK, TASK_2, TASK_3 } from '../../test/rig/example.ts';
import type { Answer, Move } from '../../test/rig/script.ts';

export const CONTEXT_TOKENS = 44_000;
const LATER_REQUESTS = 23;
const NEW_TOKENS_PER_REQUEST = 1500;
/** The tokens that two tool calls and their results take, without the text of the files. */
const FRAME_TOKENS = 100;
/** The tokens in one line of `textOf`, as the server counts them. */
const TOKENS_PER_LINE = 25;
const LINES_WRITTEN = 12;
const FILES_SEARCHED = 12;
const FILES_PER_REQUEST = 3;

/**
 * What a model does for one prompt. The same answers are given with and without prewalk, by whichever model is asked.
 */
export interface Job {
  prompt: string;
  answers: Answer[];
  /** The files that the answers read. */
  files: Record<string, string>;
  /** The answer with which the planner hands routine work off. Without prewalk it is left out. */
  handoff?: Answer;
}

const textOf = (tokens: number): string =>
  `${'word '.repeat(19).trim()}\n`.repeat(Math.max(0, Math.round(tokens / TOKENS_PER_LINE)));

const reads = (files: string[]): Move[] => files.map((read) => ({ read }));
const sourceFor = (step: number): string => `notes/source-${step}.txt`;
const draftFor = (step: number): Move => ({
  write: `src/part-${step}.txt`,
  content: textOf(LINES_WRITTEN * TOKENS_PER_LINE),
});

/** Each is read in a request of its own, because Codex cuts a result short at 10,000 tokens. */
const BACKGROUND = Array.from({ length: 4 }, (_, index) => `notes/background-${index}.txt`);

export const backgroundFiles = (tokens: number): Record<string, string> =>
  Object.fromEntries(BACKGROUND.map((name) => [name, textOf(tokens / BACKGROUND.length)]));

/** The reading that brings a new conversation to `CONTEXT_TOKENS`. */
const LONG_READING: Answer[] = [READING, ...reads(BACKGROUND)];

/** An earlier turn, for the jobs that begin in a long conversation. */
export const EARLIER_TURN: Job = {
  prompt: 'Read the notes',
  answers: [...LONG_READING, { say: 'I have read them.' }],
  files: {},
};

export const PLAIN_QUESTION: Job = {
  prompt: 'What does homePage return?',
  answers: [{ say: 'It returns a heading.' }],
  files: {},
};

export const ONE_LINE_FIX: Job = {
  prompt: 'The home page should say Welcome',
  answers: [
    { write: 'src/home.js', content: "export const homePage = () => '<h1>Welcome</h1>';\n" },
    { say: 'It says Welcome now.' },
  ],
  files: {},
};

/** After the first edit, each answer reads a new file and does one thing more. */
function largeJob(): Job {
  const items = [...TASK_2, ...TASK_3];
  const drafts = Array.from({ length: LATER_REQUESTS - items.length - 1 }, (_, step) => draftFor(step));
  const later = [...drafts, ...items].map((move, step) => [{ read: sourceFor(step) }, move]);
  const sourceOf = (answer: Answer): string =>
    textOf(NEW_TOKENS_PER_REQUEST - FRAME_TOKENS - tokensIn(JSON.stringify(answer)));
  return {
    prompt: TASK,
    answers: [...LONG_READING, [{ plan: PLAN }, EDIT_1], ...later, DONE],
    files: Object.fromEntries(later.map((answer, step) => [sourceFor(step), sourceOf(answer)])),
  };
}

export const LARGE_JOB: Job = largeJob();

/** The executor gets item 2 wrong and gives up, and the planner mends it. The executor then does the rest. */
export const RESCUED_JOB: Job = {
  ...LARGE_JOB,
  answers: LARGE_JOB.answers.flatMap((answer, at, all): Answer[] => {
    const hasEdit = (each: Answer | undefined): boolean => [each].flat().includes(EDIT_2);
    const wrong = { write: 'src/page.js', content: 'export const settingsPage = 1;\n' };
    if (hasEdit(answer)) return [[answer].flat().map((move) => (move === EDIT_2 ? wrong : move))];
    if (!hasEdit(all[at - 1])) return [answer];
    const givesUp = { say: 'PREWALK_INCOMPLETE: I cannot get item 2 to pass.' };
    return [answer, givesUp, { read: 'src/page.js' }, ...TASK_2, { say: 'The page is mended.' }];
  }),
};

/** Five items, each done with one patch. One run of the tests follows. */
export function shortJob(context: 'long' | 'new'): Job {
  const items = ['store.js', 'page.js', 'routes.js', 'part-0.txt', 'part-1.txt'];
  const plan = items.map((name, at) => `${at + 1}. [ ] Add src/${name} - verify: \`node --test\``).join('\n');
  const reading = context === 'long' ? LONG_READING : [READING];
  const later = [EDIT_2, EDIT_3, draftFor(0), draftFor(1), { shell: 'node --test' }];
  return { prompt: TASK, answers: [...reading, [{ plan }, EDIT_1], ...later, DONE], files: {} };
}

/** One grep, and then the files that it names, three to a request. */
function search(): Job {
  const names = Array.from({ length: FILES_SEARCHED }, (_, step) => sourceFor(step));
  const batches = Array.from({ length: FILES_SEARCHED / FILES_PER_REQUEST }, (_, batch) =>
    reads(names.slice(batch * FILES_PER_REQUEST, (batch + 1) * FILES_PER_REQUEST)),
  );
  const text = 'Read notes/source-*.txt, and report each one that mentions a theme, with the line.';
  return {
    prompt: 'Which of the source notes mention a theme?',
    handoff: { tool: 'mcp__prewalk__plan', input: { start: 'now', items: [{ text }] } },
    answers: [
      { shell: 'grep -l word notes/source-*.txt' },
      ...batches,
      { say: 'None of the twelve mentions a theme.\n\nPREWALK_COMPLETE' },
    ],
    files: Object.fromEntries(names.map((name) => [name, textOf(NEW_TOKENS_PER_REQUEST)])),
  };
}

export const SEARCH: Job = search();
