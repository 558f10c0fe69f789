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
import { type CommandName, type Options, readOptions, type TypedCommand } from './options.ts';

const MOST_PATCH_CHARS = 60_000;
const READ_ONLY: CommandName[] = ['pw-status', 'pw-report', 'pw-doctor', 'pw-diff'];

/** Returns the answer of a command that only tells. The others leave theirs in the reply. */
async function carryOut(
  dispatcher: Dispatcher,
  name: CommandName,
  options: Options,
  text: string,
): Promise<string | undefined> {
  const { host, id, run, project } = dispatcher;
  const done = (work: Promise<void>): Promise<undefined> => work.then(() => undefined);
  switch (name) {
    case 'prewalk':
    case 'pw':
      return done(startRun(dispatcher, options, text));
    case 'pw-go':
    case 'pw-retry':
      return done(handOff(dispatcher, options, text));
    case 'pw-resume':
      return done(resumeByHand(dispatcher));
    case 'pw-auto':
      return done(setAuto(dispatcher, options, text));
    case 'pw-revise':
      return done(dispatcher.dispatch({ type: 'revise', changes: text }));
    case 'pw-reconcile':
      return done(
        dispatcher.dispatch({ type: 'reconcile', confirmation: options.confirmedNotRunning ? text.trim() : null }),
      );
    case 'pw-off':
      return done(dispatcher.dispatch({ type: 'off' }));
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

/** Answers a typed command in the dispatcher's reply. What the user got wrong becomes the answer. */
export async function runCommand(dispatcher: Dispatcher, command: TypedCommand): Promise<void> {
  const { reply, host } = dispatcher;
  try {
    try {
      await catchUpWithHost(dispatcher);
    } catch (error) {
      const stillUseful = command.name === 'pw-doctor' || (READ_ONLY.includes(command.name) && dispatcher.run);
      if (!(error instanceof UserError && stillUseful)) throw error;
      reply.notices.push(error.message);
    }
    const { options, text } = readOptions(command);
    const told = options.help
      ? helpFor(command.name, host.prefix)
      : await carryOut(dispatcher, command.name, options, text);
    // A command that gives no model anything to do is answered by its notices.
    reply.answer = told ?? reply.answer ?? (hasWork(reply) ? null : '');
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    reply.answer = error.message;
  }
}
