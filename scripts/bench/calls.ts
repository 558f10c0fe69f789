// Measures the time that prewalk adds to a tool call in the real hosts. The same calls are made with no plugin, with
// the plugin idle, and in a run. The unit is the time that Node takes to start, so that machines can be compared.
import { ClaudeRig } from '../../test/rig/claude-rig.ts';
import { CodexRig } from '../../test/rig/codex-rig.ts';
import type { Conversation } from '../../test/rig/conversation.ts';
import { firstEdit, TASK } from '../../test/rig/example.ts';
import type { Rig } from '../../test/rig/rig.ts';
import { writeFiles } from '../../test/rig/sandbox.ts';
import type { Answer, Line, Move } from '../../test/rig/script.ts';
import { BARE_NODE, type Figure, median, milliseconds } from './measure.ts';

/** The first round only warms the host up. */
const ROUNDS = 10;
const REQUEST_TIMEOUT_MS = 60_000;

/** Codex starts a sandboxed shell even for a read, so its rounds are shorter. */
const HOSTS = {
  claude: { Rig: ClaudeRig, callsPerRound: 18, limit: 1.5 },
  codex: { Rig: CodexRig, callsPerRound: 9, limit: 5 },
};

/**
 * Two calls in three are reads, each of a new file, since a host may answer a repeated read from memory. The third is a
 * command that changes a file, and so needs a snapshot before and after it.
 */
const callsOf = (round: number, count: number): Move[] =>
  Array.from({ length: count }, (_, call) =>
    call % 3 === 2 ? { shell: `echo '// ${round}-${call}' >> src/home.js` } : { read: `notes/${round}-${call}.txt` },
  );

/** A model in the middle of a turn, which answers only when it is told to. */
class PausedModel {
  private readonly chat: Conversation;
  private reply: (answer: Answer) => void = () => {};
  private onRequest: () => void = () => {};

  constructor(chat: Conversation) {
    this.chat = chat;
  }

  /** Types the prompt, and takes over once the host has come to the end of `lines`. */
  async takeOver(lines: Line[], prompt: string): Promise<this> {
    const waitingLine = (): Promise<Answer> =>
      new Promise((resolve) => {
        lines.push(waitingLine);
        this.reply = resolve;
        this.onRequest();
      });
    lines.push(waitingLine);
    await Promise.all([this.nextRequest(), this.chat.type(prompt)]);
    return this;
  }

  private nextRequest(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.onRequest = resolve;
      AbortSignal.timeout(REQUEST_TIMEOUT_MS).onabort = (): void =>
        reject(new Error(`The host made no request:\n${this.chat.shown.join('\n')}`));
    });
  }

  /** Makes these calls one by one, and gives the time until the host's request after the last. */
  async timeCalls(calls: Move[]): Promise<number> {
    const start = performance.now();
    for (const call of calls) {
      this.reply(call);
      await this.nextRequest();
    }
    return performance.now() - start;
  }
}

/** Throws unless the run has seen the edits. A run that had ended or took no snapshots would seem to cost nothing. */
async function confirmRun(rig: Rig): Promise<void> {
  const { phase, changed_files, summary } = await rig.status();
  if (phase === 'idle' || !changed_files.includes('src/home.js'))
    throw new Error(`${rig.name} saw no edit: ${summary}`);
}

export async function callFigures(host: keyof typeof HOSTS): Promise<Figure[]> {
  const { Rig, callsPerRound, limit } = HOSTS[host];
  const rounds = Array.from({ length: ROUNDS }, (_, round) => callsOf(round, callsPerRound));
  const notes = rounds.flat().flatMap((move) => ('read' in move ? [[move.read, `${move.read}\n`]] : []));
  const rigs = [new Rig({ marketplace: null }), new Rig({}), new Rig({})] as const;
  const pause = async (rig: Rig, lines: Line[], prompt: string): Promise<PausedModel> => {
    writeFiles(rig.box.project, Object.fromEntries(notes));
    await rig.start();
    // No call may meet a permission prompt, since the time that a person takes to answer one would hide all else.
    const chat = await (rig instanceof ClaudeRig ? rig.open(undefined, rig.permissions) : rig.open());
    return new PausedModel(chat).takeOver(lines, prompt);
  };
  try {
    const [bareRig, idleRig, runRig] = rigs;
    runRig.script.planner = firstEdit();
    const bare = await pause(bareRig, bareRig.script.planner, TASK);
    const idle = await pause(idleRig, idleRig.script.planner, TASK);
    const executor = await pause(runRig, runRig.script.executor, `${runRig.prefix}prewalk --fast ${TASK}`);
    const added: { idle: number; run: number }[] = [];
    for (const calls of rounds) {
      const nodeStart = milliseconds(bareRig.box, BARE_NODE, 9);
      const perCall = async (model: PausedModel): Promise<number> =>
        (await model.timeCalls(calls)) / calls.length / nodeStart;
      const [withNoPlugin, whenIdle, inRun] = [await perCall(bare), await perCall(idle), await perCall(executor)];
      added.push({ idle: whenIdle - withNoPlugin, run: inRun - whenIdle });
    }
    await confirmRun(runRig);
    return [
      ['Node starts that the idle plugin adds to a call', median(added.slice(1).map(({ idle }) => idle))],
      ['Node starts that a run adds to that', median(added.slice(1).map(({ run }) => run)), limit],
    ];
  } finally {
    for (const rig of rigs) await rig.close();
  }
}
