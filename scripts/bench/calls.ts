// What the plugin adds to a tool call, through the real hosts.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { NOTES_FOLDER } from '../../shared/store/paths.ts';
import { readSession } from '../../shared/store/store.ts';
import { ClaudeRig } from '../../test/rig/claude-rig.ts';
import { CodexRig } from '../../test/rig/codex-rig.ts';
import { firstEdit, PLAN, TASK } from '../../test/rig/example.ts';
import type { Rig, RigOptions } from '../../test/rig/rig.ts';
import { writeFiles } from '../../test/rig/sandbox.ts';
import type { Move } from '../../test/rig/script.ts';
import { DrivenSession } from './driven-session.ts';
import { BARE_NODE, type Figure, median, milliseconds } from './measure.ts';

const ROUNDS = 5;
/**
 * Calls in a round. All rounds stay under 200 requests, after which a fork on Claude Code has to be started again.
 * Codex starts a sandboxed shell even for a read, so as many calls there would take several minutes.
 */
const CALLS = { claude: 27, codex: 9 };

type HostName = keyof typeof CALLS;

/** Each one changes a file, so each needs a new snapshot. No two are alike, or the run would count as stuck. */
const editFor = (round: number, call: number): Move => ({ shell: `echo '// ${round}-${call}' >> src/home.js` });

/** It may write, as far as prewalk can tell. A real edit would end automatic mode's watch with a handoff. */
const noEdit = (): Move => ({ shell: 'node -e 0' });

type Commands = typeof editFor;

const fileFor = (round: number, call: number): string => `notes/${round}-${call}.txt`;

/** Each read is of a new file, since a host may answer a repeated one from memory. */
const callsOf = ({ name }: Rig, round: number, command: Commands): Move[] =>
  Array.from({ length: CALLS[name] }, (_, call) =>
    call % 3 === 2 ? command(round, call) : { read: fileFor(round, call) },
  );

const [WARM_UP, COUNTED] = [ROUNDS, ROUNDS + 1];

async function plainTurn(rig: Rig, ...commands: string[]): Promise<DrivenSession> {
  const chat = await rig.open();
  for (const command of commands) await chat.send(`${rig.prefix}${command}`);
  return new DrivenSession(rig).takeOver(rig.script.planner, () => chat.type(TASK));
}

async function executorTurn(rig: Rig): Promise<DrivenSession> {
  const chat = await rig.open();
  rig.script.planner = firstEdit();
  return new DrivenSession(rig).takeOver(rig.script.executor, () => chat.type(`${rig.prefix}prewalk --fast ${TASK}`));
}

/** The dearer half of automatic mode: once there is a plan, any command may be its first edit. */
async function watchedTurn(rig: Rig): Promise<DrivenSession> {
  const session = await plainTurn(rig, 'pw-auto on');
  await session.step([{ plan: PLAN }, noEdit()]);
  return session;
}

const IN_A_RUN = { name: 'after --fast', begin: executorTurn, commands: editFor };

const HOSTS = {
  claude: {
    Rig: ClaudeRig,
    cases: [IN_A_RUN, { name: 'in automatic mode', begin: watchedTurn, commands: noEdit }],
    limit: 1,
    processesForRead: 0,
  },
  codex: { Rig: CodexRig, cases: [IN_A_RUN], limit: 3, processesForRead: 1 },
};

async function startWithNotes(rig: Rig): Promise<Rig> {
  const rounds = Array.from({ length: COUNTED + 1 }, (_, round) => callsOf(rig, round, noEdit));
  const files = rounds.flat().flatMap((move) => ('read' in move ? [[move.read, `${move.read}\n`]] : []));
  writeFiles(rig.box.project, Object.fromEntries(files));
  return rig.start();
}

/** What `session` takes for a call beyond what `baseline` takes, in Node starts. */
async function slope(session: DrivenSession, baseline: DrivenSession, commands: Commands): Promise<number> {
  const slopes: number[] = [];
  for (const round of [WARM_UP, ...Array(ROUNDS).keys()]) {
    const calls = callsOf(session.rig, round, commands);
    const added = (await session.millisecondsFor(calls)) - (await baseline.millisecondsFor(calls));
    if (round !== WARM_UP) slopes.push(added / calls.length / milliseconds(session.rig.box, BARE_NODE, 9));
  }
  return median(slopes);
}

/** Node processes for a read and for a command, each with the request that follows it. */
async function processes(session: DrivenSession, commands: Commands): Promise<{ read: number; command: number }> {
  const calls = callsOf(session.rig, COUNTED, commands);
  return {
    read: await session.processesPer(calls.filter((call) => 'read' in call)),
    command: await session.processesPer(calls.filter((call) => 'shell' in call)),
  };
}

/** A run that had ended, or was not looking at the files, would cost nothing. */
async function confirmRun(rig: Rig): Promise<void> {
  const { phase, changed_files, summary } = await rig.status();
  if (phase === 'idle' || !changed_files.includes('src/home.js'))
    throw new Error(`${rig.name} saw no edit: ${summary}`);
}

function confirmWatch({ configHome, name }: Rig): void {
  const sessions = readdirSync(join(configHome, NOTES_FOLDER)).map((id) => readSession(configHome, id));
  if (!sessions.some(({ watch }) => watch?.plan && watch.files.last)) throw new Error(`${name} was watching no plan.`);
}

async function withRigs<T>(
  Host: new (options: RigOptions) => Rig,
  baselineOptions: RigOptions,
  measure: (rig: Rig, baseline: DrivenSession) => Promise<T>,
): Promise<T> {
  const rigs = [new Host({}), new Host(baselineOptions)] as const;
  try {
    return await measure(await startWithNotes(rigs[0]), await plainTurn(await startWithNotes(rigs[1])));
  } finally {
    for (const rig of rigs) await rig.close();
  }
}

export async function callFigures(host: HostName): Promise<Figure[]> {
  const figures: Figure[] = [];
  const { Rig, cases, limit, processesForRead } = HOSTS[host];
  await withRigs(Rig, { marketplace: null }, async (rig, withoutPlugin) => {
    const idle = await plainTurn(rig);
    figures.push([`${rig.name}: idle, less no plugin: per call`, await slope(idle, withoutPlugin, editFor)]);
    figures.push([
      `${rig.name}: idle: processes per call`,
      Math.max(...Object.values(await processes(idle, editFor))),
      0,
    ]);
  });
  for (const { name, begin, commands } of cases)
    await withRigs(Rig, {}, async (rig, idle) => {
      const session = await begin(rig);
      const added = await slope(session, idle, commands);
      const { read, command } = await processes(session, commands);
      if (commands === editFor) await confirmRun(rig);
      else confirmWatch(rig);
      figures.push(
        [`${rig.name}: ${name}, less idle: per call`, added, limit],
        [`${rig.name}: ${name}: processes for a read and a request`, read, processesForRead],
        [`${rig.name}: ${name}: processes for a command and a request`, command, 1],
      );
    });
  return figures;
}
