import { describe, expect, onTestFinished } from 'vitest';
import { storedRuns } from '../../shared/runtime/stored-runs.ts';
import { lastEntry } from '../../shared/store/history.ts';
import { ClaudeRig } from '../rig/claude-rig.ts';
import { CodexRig } from '../rig/codex-rig.ts';
import { until } from '../rig/conversation.ts';
import { finishing, planning, TASK } from '../rig/example.ts';
import { isIsolated } from '../rig/isolation.ts';
import { installPlugin } from './install.ts';

export const CLAUDE = {
  name: 'claude',
  Rig: ClaudeRig,
  cheap: 'haiku',
  cheapId: 'claude-haiku-5-5',
  other: 'sonnet',
  third: 'fable',
};
export const CODEX = {
  name: 'codex',
  Rig: CodexRig,
  cheap: 'gpt-6.1-terra',
  cheapId: 'gpt-6.1-terra',
  other: 'gpt-6-luna',
  third: 'gpt-6-sol',
};

/** Real hosts and our own command line run only where the network is cut off. */
export const isolated = describe.skipIf(!isIsolated());
export const onBothHosts = (title, suite) => isolated.each([CLAUDE, CODEX])(`${title} on $name`, suite);

/** A started rig whose model plays a run that goes well, unless told otherwise. */
export async function start(host, { plan = planning(), work = finishing(), ...options } = {}) {
  const rig = new host.Rig({ marketplace: null, ...options });
  onTestFinished(() => rig.close());
  await rig.start();
  if (!('marketplace' in options)) await installPlugin(rig);
  Object.assign(rig.script, { planner: plan, executor: work });
  return rig;
}

const storedRun = (rig, chat) => JSON.parse(rig.readConfig('prewalk-state.json') ?? '{}')[chat.id];

export async function converse(rig, resume?, args?) {
  const chat = await rig.open(resume, args);
  return Object.assign(chat, {
    command: (text) => chat.send(`${rig.prefix}${text}`),
    /** As `finish`, for plain words. */
    say: (words) => chat.finish(words, ''),
    /** Types the command that status names, which must be enough. */
    typeNext: async () => chat.send((await rig.status(chat.id || resume)).next),
    /** Types a command and waits until no attempt is under way, since a subagent can outlive the turn. */
    async finish(text, prefix = rig.prefix) {
      const [requests, shown] = [rig.requests.length, chat.shown.length];
      await chat.send(`${prefix}${text}`);
      const isUnderWay = () => {
        const run = storedRun(rig, chat);
        return run && (run.phase === 'due' || (run.attempt && run.attempt.launch?.kind !== 'manual-model'));
      };
      // A note is written after the state, so it may still speak of a run that has ended.
      const isOwed = () => {
        const hasEnded = !storedRun(rig, chat);
        const note = rig.readConfig(`prewalk-active/${chat.id}`) ?? '';
        const isBehind = hasEnded && note.includes('"hears":"run"');
        return isBehind || (rig.name === 'claude' && /"shown":false|"outbox":\[\{/.test(note));
      };
      await until(
        'the attempt to end',
        () => !isUnderWay() && !isOwed(),
        () => chat.shown.join('\n'),
      );
      await chat.quiet();
      return { requests: rig.requests.slice(requests), shown: chat.shown.slice(shown).join('\n') };
    },
  });
}

export async function atCheckpoint(host, { flags = '', ...options } = {}) {
  const rig = await start(host, options);
  const chat = await converse(rig);
  const armed = await chat.command(`prewalk ${flags} ${TASK}`);
  expect(storedRun(rig, chat)?.phase, armed.shown).toBe('waiting');
  return { rig, chat, armed };
}

/** Hands off to an executor whose script ends in a hang, and waits until it gets there. */
export async function untilExecutorHangs(rig, chat, command = 'pw-go') {
  await chat.type(`${rig.prefix}${command}`);
  await until(
    'the executor to hang',
    () => rig.script.executor.length === 0,
    () => chat.shown.join('\n'),
  );
}

export async function expectComplete(rig, evidence = 'verified') {
  expect(storedRuns(rig.configHome)).toEqual([]);
  expect(lastEntry(rig.configHome, null)).toMatchObject({ outcome: 'complete', evidence });
  expect(rig.readConfig('prewalk-errors.jsonl')).toBeNull();
  expect(await rig.projectPasses()).toBe(true);
}

export async function expectOwnModel(rig, chat) {
  const { requests } = await chat.send('What time is it?');
  expect(requests.map((request) => rig.script.isPlanner(request))).toEqual([true]);
  return requests[0];
}

export const byExecutor = (rig, requests) => requests.filter((request) => !rig.script.isPlanner(request));
export const byPlanner = (rig, requests) => requests.filter((request) => rig.script.isPlanner(request));

/** The report on the last run must count exactly what the scripted server billed. */
export async function expectReportMatchesBill(rig, requests = rig.requests) {
  const { runs } = JSON.parse((await rig.prewalk(['report', '--json'])).stdout);
  const billed = {};
  for (const { model, bill } of requests.filter((request) => request.bill)) {
    billed[model] ??= {
      model,
      requests: 0,
      input_tokens: 0,
      cache_write_tokens: 0,
      cache_read_tokens: 0,
      output_tokens: 0,
    };
    billed[model].requests++;
    billed[model].input_tokens += bill.input;
    billed[model].cache_write_tokens += bill.cacheWrite;
    billed[model].cache_read_tokens += bill.cacheRead;
    billed[model].output_tokens += bill.output;
  }
  expect(runs.at(-1).models).toMatchObject(Object.values(billed));
  return runs.at(-1);
}

/**
 * A letter for each request: R for a review, P for another of the planner's, and e for the executor's. On Codex the
 * planner's request that follows the launch races the executor's first ones, so it is always listed before them.
 */
export function who(rig, { requests }) {
  const letterOf = (request) => {
    if (!rig.script.isPlanner(request)) return 'e';
    if (rig.script.isReview(request)) return 'R';
    return request.latest.includes('{"task_name":"/root/prewalk_') ? 'W' : 'P';
  };
  return requests.map(letterOf).join('').replace(/(e*)W/g, 'P$1');
}
