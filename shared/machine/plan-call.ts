// A call of the plan tool, in whatever state the session is.
import { MAX_PACKET_CHARS, MAX_TODOS_CAP } from '../limits.ts';
import type { WrittenPlan } from '../plan/read.ts';
import { readPlanCall } from '../plan/tool.ts';
import { adding, deny, instruct, type Step, step } from './effects.ts';
import type { EventOf } from './events.ts';
import { withLook } from './observing.ts';
import { plannerCalled, withPlan } from './planning.ts';
import { replanned } from './ready.ts';
import { withCorrectedCheck } from './rescue.ts';
import { isActive, type Run } from './run.ts';
import type { Session, SessionStep } from './session.ts';
import { isAtWork } from './view.ts';
import { watchedPlanCall } from './watching.ts';

const NOTED = instruct({ kind: 'plan_noted' });
const IGNORED = instruct({ kind: 'plan_ignored' });

function inRun(before: Run, written: WrittenPlan, event: EventOf<'plan_called'>): Step {
  const { run } = withLook(before, event);
  const { agent, cwd } = event;
  if (!isAtWork(run, agent)) return step(run, IGNORED);
  if (run.phase === 'planning') return adding(plannerCalled(run, written, cwd), NOTED);
  if (run.phase === 'ready' && run.heard !== null) return step(replanned(run, written, '', cwd), NOTED);
  if (isActive(run) && run.shift.role === 'rescuer') return step(withCorrectedCheck(run, written), NOTED);
  return run.plan ? step(run, IGNORED) : step(withPlan(run, written, '', cwd), NOTED);
}

export function planCalled(session: Session, event: EventOf<'plan_called'>): SessionStep {
  const { run, watch } = session;
  const refused = (...faults: string[]): SessionStep => ({ session, effects: [deny({ kind: 'bad_plan', faults })] });
  const read = readPlanCall(event.input);
  if ('faults' in read) return refused(...read.faults);
  const cap = run?.config.max_todos ?? MAX_TODOS_CAP;
  const { length } = read.plan.items;
  if (length > cap) return refused(`The plan has ${length} items; the limit is ${cap}. Merge some.`);
  if (JSON.stringify(event.input).length > MAX_PACKET_CHARS)
    return refused(`The plan is longer than ${MAX_PACKET_CHARS} characters. Shorten it.`);
  if (run) {
    const next = inRun(run, read.plan, event);
    return { session: { ...session, run: next.run }, effects: next.effects };
  }
  if (!watch || event.agent !== null) return { session, effects: [IGNORED] };
  const next = watchedPlanCall(session, watch, read.plan, event);
  return { ...next, effects: [NOTED, ...next.effects] };
}
