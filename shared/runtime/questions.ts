// The planner asked outside the conversation, by a start of the host that keeps no log.

import { execFile } from 'node:child_process';
import { meterFor } from '../cost/spend.ts';
import { messageOf } from '../errors.ts';
import { MAX_PAYLOAD_BYTES } from '../limits.ts';
import type { Report } from '../machine/events.ts';
import type { Break } from '../machine/reasons.ts';
import type { ModelRequest } from '../model-request.ts';
import { invocation } from '../programs.ts';
import type { Dispatcher } from './dispatcher.ts';
import type { Question } from './reply.ts';
import { turnEnded } from './turns.ts';

const LONGEST_WAIT_MS = 15 * 60_000;

/** A command line that takes the question on its standard input, and how to read what it prints. */
export interface OneShot {
  program: string;
  args: string[];
  /** Throws the host's own reason where it printed no answer. */
  read(output: string): { message: string; tokens: Omit<ModelRequest, 'model' | 'at' | 'ms'>; model?: string };
}

/** What it printed counts, whatever its status: that is where a host says why it has failed. */
function outputOf({ program, args }: OneShot, input: string, cwd: string, signal?: AbortSignal): Promise<string> {
  const options = {
    cwd,
    signal,
    env: { ...process.env, PREWALK_HEADLESS: '1' },
    timeout: LONGEST_WAIT_MS,
    maxBuffer: MAX_PAYLOAD_BYTES,
  };
  return new Promise((resolve, reject) => {
    const { stdin } = execFile(...invocation(program, args), options, (error, output, errors) =>
      output ? resolve(output) : reject(new Error(errors || error?.message)),
    );
    stdin?.on('error', () => {}).end(input);
  });
}

async function answerTo(
  dispatcher: Dispatcher,
  question: Question,
  shot: OneShot,
  abort?: AbortSignal,
): Promise<Report> {
  const { token: shiftToken, prompt } = question;
  const askedAt = Date.now();
  try {
    const output = await outputOf(shot, prompt, dispatcher.run?.files.root ?? dispatcher.project, abort);
    const { message, tokens, model = question.model } = shot.read(output);
    const request = { ...tokens, model, at: Date.now(), ms: Date.now() - askedAt };
    return {
      type: 'answered_alone',
      shiftToken,
      message,
      requests: [request],
      usd: meterFor(dispatcher.host.home)(request),
    };
  } catch (error) {
    const reason: Break = abort?.aborted
      ? { kind: 'interrupt', text: 'you interrupted the run' }
      : { kind: 'error', text: messageOf(error) };
    return { type: 'worker_gone', shiftToken, reason };
  }
}

/** Carries out the reply's question, and any that its answer leads to. */
export async function askAlone(
  dispatcher: Dispatcher,
  shotFor: (model: string) => OneShot,
  abort?: AbortSignal,
): Promise<void> {
  for (let { question } = dispatcher.reply; question; { question } = dispatcher.reply) {
    dispatcher.reply.question = null;
    await dispatcher.dispatch(await answerTo(dispatcher, question, shotFor(question.model), abort));
    await turnEnded(dispatcher);
  }
}
