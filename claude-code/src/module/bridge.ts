// The module's way to the machine. What it sees is queued, and goes along with the next event that needs an answer.

import { ownModel } from '../../../shared/machine/own-model.ts';
import type { Engine, Forwarded, ModuleReply, Queued } from './api.ts';
import { askNode } from './node.ts';
import { offerPlanTool, readNote } from './note.ts';
import { shellOf } from './shell.ts';
import { state } from './state.ts';
import { cacheLife } from './usage.ts';

type Fields = { hook_event_name: string };

const MOST_QUEUED = 500;
/** These may lead to an instruction to plan, whose words depend on whether the tool can be offered. */
const MAY_ARM = ['ModuleCommand', 'SessionStart', 'ModulePlanAccepted'];

export function queue(...reports: Queued[]): void {
  state.queued = [...state.queued, ...reports].slice(-MOST_QUEUED);
}

/** Claude Code resumes a session on the model that answered last, and only the user can change a session's model. */
export function usersModel(model: string): string {
  return ownModel(state.note?.loan ?? null, { model, effort: null }).model ?? model;
}

async function callNode($: Engine, fields: Fields): Promise<ModuleReply> {
  const note = await readNote($);
  if (MAY_ARM.includes(fields.hook_event_name)) await offerPlanTool($);
  const module: Forwarded = {
    ...(fields.hook_event_name.endsWith('Stop') && (await shellOf($))),
    project: await $.session.root(),
    model: usersModel(await $.session.model()),
    effort: state.effort,
    cleared: state.cleared,
    hasPlanTool: state.set.planTool !== null,
    cacheLife: note?.hears === 'run' ? await cacheLife($) : undefined,
    queued: state.queued.splice(0),
  };
  const context = {
    session_id: state.session,
    cwd: await $.session.cwd(),
    transcript_path: state.transcript,
    permission_mode: (await $.state.get({ plugin: 'engine', key: 'mode' })).value,
  };
  const holds = state.turn.isRunning && note !== null && note.hears !== 'prompts';
  // A plan that could not be stored, as on a full disk, goes with the next report.
  const keepPlans = (): void =>
    void state.queued.unshift(...module.queued.filter(({ type }) => type === 'said' || type === 'plan_called'));
  const reply: ModuleReply = await askNode($, JSON.stringify({ ...context, ...fields, module }), holds)
    .then(JSON.parse)
    .catch((error: unknown) => {
      keepPlans();
      throw error;
    })
    .finally(() => readNote($, true));
  if (reply.failed) keepPlans();
  return reply;
}

/** One call at a time, so that the machine hears of things in the order in which they happened. */
export function forward<F extends Fields>($: Engine, fields: F): Promise<ModuleReply> {
  const call = state.pending.call.then(() => callNode($, fields));
  state.pending.call = call.catch(() => {});
  return call;
}

// The host follows `$` only into function declarations, and the bundler turns `const` into `var`.
export function flush($: Engine, agent: string | null): Promise<ModuleReply> {
  return forward($, { hook_event_name: 'ModuleReports', agent_id: agent ?? undefined });
}

/** Reports something that ends a wait, and lets whatever is due begin. */
export function goOn($: Engine, ...reports: Queued[]): Promise<ModuleReply> {
  queue(...reports);
  return forward($, { hook_event_name: 'ModuleGoOn' });
}

export function log($: Engine, text: string): void {
  for (const line of text.split('\n').filter(Boolean)) $.ui.log(line);
}

export function show($: Engine, reply: ModuleReply): ModuleReply {
  log($, reply.text);
  return reply;
}
