// Measures what jobs cost with and without the plugin in the real hosts. The model is scripted and both sides do the
// same work, so this shows the cost of prewalk's own requests and cache misses. It says nothing about a model's skill.
import type { PricedRun } from '../../shared/cost/report.ts';
import { promptSize } from '../../shared/model-request.ts';
import { sleep } from '../../shared/system/wait.ts';
import { EDIT_1, READING, TASK } from '../../test/rig/example.ts';
import type { Rig, RigOptions } from '../../test/rig/rig.ts';
import type { Answer, Line, Request } from '../../test/rig/script.ts';
import {
  backgroundFiles,
  CONTEXT_TOKENS,
  EARLIER_TURN,
  type Job,
  LARGE_JOB,
  ONE_LINE_FIX,
  PLAIN_QUESTION,
  RESCUED_JOB,
  SEARCH,
  shortJob,
} from './bill-jobs.ts';
import { BilledSession, dollarsFor, type HostName, tokensOf, withSession } from './bill-session.ts';
import type { Figure } from './measure.ts';

const NO_PLUGIN: RigOptions = { marketplace: null };
const AUTOMATIC: RigOptions = { preset: { auto: 'on' } };

const FIVE_MINUTES_MS = 5 * 60_000;
const SLOW_JOB_MS = 7 * 60_000;
/** While the slow executor works, time passes this many times faster for the server and for prewalk's module. */
const SPEED = 25;

/** The requests of a job and of the prompt after it, and the job's run if it had one. */
interface Played {
  job: Request[];
  nextPrompt: Request[];
  run: PricedRun | undefined;
}

const totalOf = ({ job, nextPrompt }: Played): number => dollarsFor([...job, ...nextPrompt]);
const percentOff = (value: number | null | undefined, truth: number): number =>
  Math.abs((value ?? NaN) / truth - 1) * 100;

const FIRST_EDIT = LARGE_JOB.answers.findIndex((answer) => [answer].flat().includes(EDIT_1));
const tokensAtFirstEdit = ({ job }: Played): number => promptSize(tokensOf(job[FIRST_EDIT] as Request));

/** Makes the project's files, with enough background reading to bring this host's conversation to its size. */
async function projectFilesFor(host: HostName): Promise<Record<string, string>> {
  const hostsOwnTokens = await withSession(new BilledSession(host, NO_PLUGIN, {}), async ({ rig }) => {
    rig.script.planner = [READING];
    const last = (await (await rig.open()).send(TASK)).requests.at(-1);
    return last ? promptSize(tokensOf(last)) : NaN;
  });
  return { ...LARGE_JOB.files, ...SEARCH.files, ...backgroundFiles(CONTEXT_TOKENS - hostsOwnTokens) };
}

/** Plays a job and one more prompt, since a handoff can make the planner's next request dearer or cheaper. */
async function playWithNextPrompt(session: BilledSession, job: Parameters<BilledSession['play']>[0]): Promise<Played> {
  const requests = await session.play(job);
  const run = await session.lastRun();
  const nextPrompt = await session.play(PLAIN_QUESTION);
  if (nextPrompt.length !== 1 || !nextPrompt.every((request) => session.rig.script.isPlanner(request)))
    throw new Error('The next prompt did not go to the planner alone.');
  return { job: requests, nextPrompt, run };
}

function confirmVerified({ run }: Played, rescues = 0): void {
  if (run?.evidence !== 'verified' || run.rescues !== rescues)
    throw new Error(`Expected a verified run with ${rescues} rescues, but got ${JSON.stringify(run)}.`);
}

/**
 * Compares the bills without and with the plugin, and checks the receipt against them. `limits.bill` is the highest
 * ratio of the two bills, and `limits.receipt` is how many percent the receipt's saving may be off.
 */
function compare(name: string, alone: Played, played: Played, limits: { bill?: number; receipt?: number }): Figure[] {
  const saved = totalOf(alone) - totalOf(played);
  const figures: Figure[] = [
    [`${name}: cents with no plugin`, totalOf(alone) * 100],
    [`${name}: over no plugin`, totalOf(played) / totalOf(alone), limits.bill],
  ];
  const { run } = played;
  if (!run) return [...figures, [`${name}: handoffs`, 0]];
  const claimed = run.estimated_saving_usd ?? NaN;
  // A percentage of a saving near zero means nothing, so this row is shown only for the jobs that set a limit.
  const savingError: Figure = [`${name}: error in the receipt's saving, %`, percentOff(claimed, saved), limits.receipt];
  return [
    ...figures,
    [`${name}: cents saved, by the bills`, saved * 100],
    [`${name}: cents saved, by the receipt`, claimed * 100],
    [`${name}: error in the receipt's cost, %`, percentOff(run.cost_usd, dollarsFor(played.job)), 0.01],
    ...(limits.receipt ? [savingError] : []),
    [`${name}: losses shown as a saving`, Number(saved < 0 && claimed > 0), 0],
  ];
}

/** Spreads the large job's answers after the first edit over seven minutes of the server's time. */
function slowAnswers({ server }: Rig): Line[] {
  const { answers } = LARGE_JOB;
  const first = FIRST_EDIT + 1;
  let startedAt = 0;
  return answers.map((answer, at) => async (): Promise<Answer> => {
    if (at < first) return answer;
    if (at === first) {
      server.clock.setSpeed(SPEED);
      startedAt = server.clock.now();
    }
    const dueAt = startedAt + (SLOW_JOB_MS * (at - first + 1)) / (answers.length - first);
    await sleep(Math.max(0, dueAt - server.clock.now()) / SPEED);
    if (at === answers.length - 1) server.clock.setSpeed(1);
    return answer;
  });
}

const withPrewalkCommand = (job: Job): Job => ({ ...job, prompt: `/prewalk:prewalk --fast ${job.prompt}` });

async function claudeLargeJob(files: Record<string, string>): Promise<Figure[]> {
  const { alone, estimated } = await withSession(new BilledSession('claude', NO_PLUGIN, files), async (session) => ({
    alone: await playWithNextPrompt(session, LARGE_JOB),
    estimated: JSON.parse((await session.rig.prewalk(['estimate', '--json'])).stdout).saving_usd,
  }));
  const play = (job: Job): Promise<Played> =>
    withSession(new BilledSession('claude', {}, files), (session) =>
      playWithNextPrompt(session, withPrewalkCommand(job)),
    );
  const [plain, rescued] = await Promise.all([play(LARGE_JOB), play(RESCUED_JOB)]);
  const slow = await withSession(new BilledSession('claude', {}, files), (session) => {
    session.rig.box.env.PREWALK_CACHE_LIFE_MS = String(FIVE_MINUTES_MS / SPEED);
    return playWithNextPrompt(session, { ...withPrewalkCommand(LARGE_JOB), answers: slowAnswers(session.rig) });
  });
  confirmVerified(plain);
  confirmVerified(slow);
  const refreshes = slow.job.filter(({ kind }) => kind === 'refresh').length;
  confirmVerified(rescued, 1);
  return [
    ['large job: tokens at the first edit', tokensAtFirstEdit(alone)],
    ...compare('large job', alone, plain, { bill: 0.5, receipt: 5 }),
    ["large job: error in the estimate's saving, %", percentOff(estimated, totalOf(alone) - totalOf(plain)), 15],
    ...compare('seven-minute job', alone, slow, { bill: 0.5, receipt: 5 }),
    ['seven-minute job: cache refreshes', refreshes],
    ...compare('job with a rescue', alone, rescued, { receipt: 10 }),
  ];
}

/** Plays small prompts in automatic mode. The earlier turn, which makes the conversation long, is in neither bill. */
async function claudeRoutineWork(files: Record<string, string>): Promise<Figure[]> {
  const playAll = (options: RigOptions): Promise<{ question: number; fix: number; search: Played }> =>
    withSession(new BilledSession('claude', options, files), async (session) => {
      await session.play(EARLIER_TURN);
      const question = dollarsFor(await session.play(PLAIN_QUESTION));
      const fix = dollarsFor(await session.play(ONE_LINE_FIX));
      return { question, fix, search: await playWithNextPrompt(session, SEARCH) };
    });
  const [alone, automatic] = await Promise.all([playAll(NO_PLUGIN), playAll(AUTOMATIC)]);
  if (!automatic.search.run?.routine) throw new Error('The search was not handed off as routine work.');
  return [
    ['plain question: over no plugin', automatic.question / alone.question, 1.03],
    ['one-line fix: over no plugin', automatic.fix / alone.fix, 1.03],
    ...compare('search', alone.search, automatic.search, { bill: 0.4, receipt: 10 }),
  ];
}

export async function claudeBillFigures(): Promise<Figure[]> {
  const files = await projectFilesFor('claude');
  return [...(await claudeLargeJob(files)), ...(await claudeRoutineWork(files))];
}

/** Plays each job through the terminal UI, in automatic mode. */
export async function codexBillFigures(): Promise<Figure[]> {
  const files = await projectFilesFor('codex');
  const play = (job: Job, options: RigOptions): Promise<Played> =>
    withSession(new BilledSession('codex', options, files), (session) => playWithNextPrompt(session, job));
  const playBoth = (job: Job): Promise<[Played, Played]> => Promise.all([play(job, NO_PLUGIN), play(job, AUTOMATIC)]);
  const large = await playBoth(LARGE_JOB);
  confirmVerified(large[1]);
  return [
    ['large job: tokens at the first edit', tokensAtFirstEdit(large[0])],
    ...compare('large job', ...large, { bill: 0.6, receipt: 10 }),
    ...compare('five patches', ...(await playBoth(shortJob('long'))), { bill: 1.03 }),
    ...compare('five patches, new conversation', ...(await playBoth(shortJob('new'))), { bill: 1.03 }),
  ];
}
