import { type CommandName, type Options, readOptions, type TypedCommand } from '../commands/options.ts';
import { loadPrices } from '../cost/prices.ts';
import { renderReport, reportOn } from '../cost/report.ts';
import { renderChecks } from '../doctor/check.ts';
import { diagnose } from '../doctor/doctor.ts';
import { UserError } from '../errors.ts';
import { alreadyActive, notNow } from '../machine/next.ts';
import { isWaiting } from '../machine/run.ts';
import { renderStatus, statusOf } from '../status.ts';
import { lastEntry } from '../store/history.ts';
import { setAsideFile } from '../store/paths.ts';
import { pruneState } from '../store/prune.ts';
import { clip, count } from '../text/display.ts';
import { newToken } from '../text/token.ts';
import { armCommand } from './arming.ts';
import { projectOf } from './project.ts';
import { settleReceipt, withRequests } from './receipts.ts';
import type { Session } from './session.ts';
import { catchUp } from './turns.ts';

async function arm(session: Session, options: Options, task: string): Promise<void> {
  const { host, slot } = session;
  if (slot.run) throw new UserError(alreadyActive(slot.run, host.prefix));
  await session.dispatch(await armCommand(host, session.cwd, options, task));
  const setAside = session.slot.run ? pruneState(host.home, Date.now()) : 0;
  if (setAside > 0) {
    session.reply.notices.push(`Set aside ${count(setAside, 'old or damaged record')} in ${setAsideFile(host.home)}.`);
  }
}

export async function handOff(session: Session, type: 'go' | 'retry' | 'resume', options: Options): Promise<void> {
  const { host } = session;
  const { run } = session.slot;
  if (!run || (type !== 'resume' && !isWaiting(run))) throw new UserError(notNow(run, `pw-${type}`, host.prefix));
  const { model, effort } = run.settings.executor;
  const offer = await host.offer({ model: options.into ?? model, effort: options.effort ?? effort }, run.settings);
  const handoff = { offer, token: newToken(), project: projectOf(run, session.cwd) };
  await session.dispatch(
    ...(host.log ? [{ type: 'log_opened' as const, log: host.log }] : []),
    type === 'resume'
      ? { type, ...handoff, currentModel: (await host.currentModel()).model }
      : { type, ...handoff, packetOnly: options.packet ?? false },
  );
}

function report({ host, id }: Session): string {
  const entry = lastEntry(host.home, id) ?? lastEntry(host.home, null);
  return renderReport(reportOn(entry ? [withRequests(host, entry)] : [], loadPrices(host.home)));
}

async function carryOut(session: Session, name: CommandName, options: Options, text: string): Promise<void> {
  const { host, reply } = session;
  switch (name) {
    case 'prewalk':
    case 'pw':
      return arm(session, options, text);
    case 'pw-go':
    case 'pw-retry':
      if (text)
        throw new UserError(`${name} takes options only. To change the plan: ${host.prefix}pw-revise ${clip(text)}`);
      return handOff(session, name === 'pw-go' ? 'go' : 'retry', options);
    case 'pw-resume':
      return handOff(session, 'resume', options);
    case 'pw-revise':
      return session.dispatch({ type: 'revise', changes: text });
    case 'pw-reconcile':
      return session.dispatch({ type: 'reconcile', confirmation: options.confirmedNotRunning ? text.trim() : null });
    case 'pw-off':
      await session.dispatch({ type: 'off' });
      return settleReceipt(session);
    case 'pw-status':
      reply.answer = renderStatus(statusOf(host, session.id, session.slot.run));
      return;
    case 'pw-report':
      reply.answer = report(session);
      return;
    case 'pw-doctor':
      reply.answer = renderChecks(await diagnose(host));
  }
}

const READ_ONLY: CommandName[] = ['pw-status', 'pw-report', 'pw-doctor'];

/** Answers a typed command in `session.reply`. What the user got wrong becomes the answer. */
export async function runCommand(session: Session, command: TypedCommand): Promise<void> {
  try {
    try {
      await catchUp(session);
      settleReceipt(session);
      // The command's own answer says where the run stands, and may outdate what was held.
      if (session.slot.note.held.length > 0) session.amendNote(() => ({ held: [] }));
    } catch (error) {
      const stillUseful = command.name === 'pw-doctor' || (READ_ONLY.includes(command.name) && session.slot.run);
      if (!(error instanceof UserError && stillUseful)) throw error;
      session.reply.notices.push(error.message);
    }
    const { options, text } = readOptions(command);
    await carryOut(session, command.name, options, text);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    session.reply.answer = error.message;
  }
}
