// What the plugin adds to a tool call, through the real hosts.
import { ClaudeRig } from '../rig/claude-rig.ts';
import { CodexRig } from '../rig/codex-rig.ts';
import { PLAN, planning, TASK } from '../rig/example.ts';
import type { Rig, RigOptions } from '../rig/rig.ts';
import { writeFiles } from '../rig/sandbox.ts';
import type { Move } from '../rig/script.ts';
import { DrivenSession } from './driven-session.ts';
import { BARE_NODE, type Figure, median, milliseconds } from './measure.ts';

const ROUNDS = 5;
const CALLS = 30;

/** As far as prewalk can tell, this may write. A command that certainly only reads is cheaper. */
const COMMAND: Move = { shell: 'node -e 0' };

const fileFor = (round: number, call: number): string => `notes/${round}-${call}.txt`;

/** Each read is of a new file, since a host may answer a repeated one from memory. */
const callsOf = (round: number): Move[] =>
  Array.from({ length: CALLS }, (_, call) => (call % 3 === 2 ? COMMAND : { read: fileFor(round, call) }));

const [WARM_UP, COUNTED] = [ROUNDS, ROUNDS + 1];

async function plainTurn(rig: Rig, ...commands: string[]): Promise<DrivenSession> {
  const chat = await rig.open();
  for (const command of commands) await chat.send(`${rig.prefix}${command}`);
  return new DrivenSession(rig).takeOver(rig.script.planner, () => chat.type(TASK));
}

async function executorTurn(rig: Rig): Promise<DrivenSession> {
  const chat = await rig.open();
  rig.script.planner = planning();
  await chat.send(`${rig.prefix}prewalk ${TASK}`);
  return new DrivenSession(rig).takeOver(rig.script.executor, () => chat.type(`${rig.prefix}pw-go`));
}

/** The dearer half of automatic mode: once there is a plan, any command may be its first edit. */
async function watchedTurn(rig: Rig): Promise<DrivenSession> {
  const session = await plainTurn(rig, 'pw-auto on');
  await session.step([{ plan: PLAN }, COMMAND]);
  return session;
}

const HOSTS = [
  {
    Rig: ClaudeRig,
    cases: { 'in a run': executorTurn, 'in automatic mode': watchedTurn },
    limit: 1,
    processesForRead: 0,
  },
  { Rig: CodexRig, cases: { 'in a run': executorTurn }, limit: 2, processesForRead: 1 },
];

async function startWithNotes(rig: Rig): Promise<Rig> {
  const rounds = Array.from({ length: COUNTED + 1 }, (_, round) => callsOf(round));
  const files = rounds.flat().flatMap((move) => ('read' in move ? [[move.read, `${move.read}\n`]] : []));
  writeFiles(rig.box.project, Object.fromEntries(files));
  return rig.start();
}

/** What `session` takes for a call beyond what `baseline` takes, in Node starts. */
async function slope(session: DrivenSession, baseline: DrivenSession): Promise<number> {
  const slopes: number[] = [];
  for (const round of [WARM_UP, ...Array(ROUNDS).keys()]) {
    const added = (await session.millisecondsFor(callsOf(round))) - (await baseline.millisecondsFor(callsOf(round)));
    if (round !== WARM_UP) slopes.push(added / CALLS / milliseconds(session.rig.box, BARE_NODE, 9));
  }
  return median(slopes);
}

/** Node processes for a read and for a command, each with the request that follows it. */
async function processes(session: DrivenSession): Promise<{ read: number; command: number }> {
  const calls = callsOf(COUNTED);
  return {
    read: await session.processesPer(calls.filter((call) => call !== COMMAND)),
    command: await session.processesPer(calls.filter((call) => call === COMMAND)),
  };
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

export async function callFigures(): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const { Rig, cases, limit, processesForRead } of HOSTS) {
    await withRigs(Rig, { marketplace: null }, async (rig, withoutPlugin) => {
      const idle = await plainTurn(rig);
      figures.push([`${rig.name}: idle, less no plugin: per call`, await slope(idle, withoutPlugin)]);
      figures.push([`${rig.name}: idle: processes per call`, Math.max(...Object.values(await processes(idle))), 0]);
    });
    for (const [name, begin] of Object.entries(cases))
      await withRigs(Rig, {}, async (rig, idle) => {
        const session = await begin(rig);
        const added = await slope(session, idle);
        const { read, command } = await processes(session);
        if (command === 0) throw new Error(`${rig.name} ${name}: prewalk heard of no command.`);
        figures.push(
          [`${rig.name}: ${name}, less idle: per call`, added, limit],
          [`${rig.name}: ${name}: processes for a read and a request`, read, processesForRead],
          [`${rig.name}: ${name}: processes for a command and a request`, command, 1],
        );
      });
  }
  return figures;
}
