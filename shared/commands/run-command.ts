// Runs a command that the user typed in a session.

import { renderChecks } from '../doctor/check.ts';
import { diagnose } from '../doctor/doctor.ts';
import { autoMode } from '../machine/automatic.ts';
import { renderStatus } from '../messages/status.ts';
import type { Dispatcher } from '../runtime/dispatcher.ts';
import { hasWork } from '../runtime/reply.ts';
import { refreshRun, runsElsewhere, statusOf } from '../runtime/status.ts';
import { catchUpWithHost } from '../runtime/turns.ts';
import { UserError } from '../system/errors.ts';
import { setAuto } from './auto.ts';
import { showDiff, undoChanges } from './changes.ts';
import { handOff, resumeByHand, startRun } from './handoff.ts';
import { helpFor } from './help.ts';
import { type CommandName, misplacedCommand, type Options, readOptions, type TypedCommand } from './options.ts';

const MOST_PATCH_CHARS = 60_000;
const READ_ONLY: CommandName[] = ['pw-status', 'pw-report', 'pw-doctor', 'pw-diff'];

/** Performs the command. It either returns its answer, or adds it to the reply through the machine. */
async function performCommand(
  dispatcher: Dispatcher,
  name: CommandName,
  options: Options,
  text: string,
): Promise<string | undefined> {
  const { host, id, run, project } = dispatcher;
  const withNoAnswer = (work: Promise<void>): Promise<undefined> => work.then(() => undefined);
  switch (name) {
    case 'prewalk':
    case 'pw':
      return withNoAnswer(startRun(dispatcher, options, text));
    case 'pw-go':
    case 'pw-retry':
      return withNoAnswer(handOff(dispatcher, options, text));
    case 'pw-resume':
      return withNoAnswer(resumeByHand(dispatcher));
    case 'pw-auto':
      return withNoAnswer(setAuto(dispatcher, options, text));
    case 'pw-revise':
      return withNoAnswer(dispatcher.dispatch({ type: 'revise', changes: text }));
    case 'pw-reconcile':
      return withNoAnswer(
        dispatcher.dispatch({ type: 'reconcile', confirmation: options.confirmedNotRunning ? text.trim() : null }),
      );
    case 'pw-off':
      return withNoAnswer(dispatcher.dispatch({ type: 'off' }));
    case 'pw-diff':
    case 'pw-undo':
      if (text.trim()) throw new UserError(`${name} takes options only, and works on all of the run's files.`);
      return name === 'pw-diff' ? showDiff(dispatcher, options, MOST_PATCH_CHARS) : undoChanges(dispatcher, options);
    case 'pw-status':
      return renderStatus(statusOf(host, id, refreshRun(host, run)), [
        ...(autoMode(dispatcher.session) === 'off' ? [] : [`Automatic mode: ${autoMode(dispatcher.session)}`]),
        ...runsElsewhere(host, id, project),
      ]);
    case 'pw-report':
      return (await import('./report.ts')).showReport(dispatcher, options.since);
    case 'pw-doctor':
      if (/^(?:--?|[—–])?live\b/.test(text))
        return `The live check starts a session of its own, so run it in a shell: prewalk doctor --live --host ${host.name}`;
      return renderChecks(await diagnose(host));
  }
}

/** Answers a typed command in the dispatcher's reply. If the user got something wrong, the error becomes the answer. */
export async function runCommand(dispatcher: Dispatcher, command: TypedCommand): Promise<void> {
  const { reply, host } = dispatcher;
  try {
    try {
      await catchUpWithHost(dispatcher);
    } catch (error) {
      // A command that only reads is most needed when the state cannot be written, so it goes on.
      const isStillUseful = command.name === 'pw-doctor' || (READ_ONLY.includes(command.name) && dispatcher.run);
      if (!(error instanceof UserError && isStillUseful)) throw error;
      reply.notices.push(error.message);
    }
    const { options, text } = readOptions(command);
    const answer = options.help
      ? helpFor(command.name, host.prefix)
      : await performCommand(dispatcher, command.name, options, text);
    // An empty answer stops the model's request, so a command that leaves no work shows only its notices.
    reply.answer = answer ?? reply.answer ?? (hasWork(reply) ? null : '');
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    reply.answer = error.message;
  }
}

/** Answers a prompt that has a command in its middle, where it would do nothing. Returns whether this was one. */
export function refuseMisplacedCommand({ reply, host: { prefix } }: Dispatcher, prompt: string): boolean {
  const name = misplacedCommand(prompt, prefix);
  if (name)
    reply.answer = `Put the command first: ${prefix}${name} <your words>. To only mention it, leave out the ${prefix[0]}.`;
  return name !== null;
}
