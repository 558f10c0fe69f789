import { MAX_REMEMBERED_COMMANDS } from '../limits.ts';
import type { Observation } from '../machine/run.ts';
import type { Task } from '../text/plan.ts';
import { readShell } from '../text/shell.ts';

/** How a shell call ended, as far as the host shows it. `unreported` is the host's silence, not the model's doing. */
export type ShellStatus = 'passed' | 'failed' | 'running' | 'unreported';

export interface ShellCall {
  command: string;
  status: ShellStatus;
}

const LONGEST_COMMAND = 2000;
const SET_UP = /^(?:cd|pushd|set|export|source|\.)(?: |$)/;
const SWALLOWS_STATUS = /(?:^| \| )(?:tail|head|tee|cat|less|more|wc|sort|cut|true|:|echo)(?: [^|]*)?$/;

/** The commands whose success makes up a check. Null when the check is written so that it cannot fail. */
export function partsOfCheck(check: string): string[] | null {
  const commands = readShell(check).filter(({ text }) => !SET_UP.test(text));
  const decisive = commands.filter((command) => command.decisive).map(({ text }) => text);
  const hidesAStatus = decisive.length < commands.length && decisive.every((text) => SWALLOWS_STATUS.test(text));
  return decisive.length === 0 || hidesAStatus ? null : decisive;
}

/** A check written without backticks counts as a command once the host is seen to run that very text. */
export function commandsOf(task: Task, seen: Observation[]): string[] {
  if (task.commands.length > 0) return task.commands;
  return seen.some(({ command }) => command === task.check) ? [task.check] : [];
}

/** Adds a shell call to the record, which keeps the latest outcome of each command and favours the plan's checks. */
export function observe(seen: Observation[], call: ShellCall, at: number, plan: Task[]): Observation[] {
  const latest = new Map(seen.map((entry) => [entry.command, entry]));
  for (const { text, decisive } of readShell(call.command)) {
    if (text.length > LONGEST_COMMAND) continue;
    latest.delete(text);
    latest.set(text, { command: text, status: decisive || call.status === 'running' ? call.status : 'hidden', at });
  }
  const entries = [...latest.values()];
  const surplus = entries.length - MAX_REMEMBERED_COMMANDS;
  if (surplus <= 0) return entries;
  const checks = new Set(plan.flatMap((task) => commandsOf(task, entries).flatMap((one) => partsOfCheck(one) ?? [])));
  return entries.filter(({ command }, index) => index >= surplus || checks.has(command));
}

export interface CheckResult {
  check: string;
  status: Observation['status'] | 'absent';
  /** When its earliest part ended. */
  at: number;
}

const WORST_FIRST: CheckResult['status'][] = ['failed', 'hidden', 'running', 'absent', 'unreported', 'passed'];

/** What is known of a check from the calls that ended after `since`. */
export function resultOf(check: string, seen: Observation[], since: number): CheckResult {
  const parts = (partsOfCheck(check) ?? [check]).map(
    (part) => seen.find(({ command, at }) => command === part && at > since) ?? { status: 'absent', at: 0 },
  );
  const status = WORST_FIRST.find((candidate) => parts.some((part) => part.status === candidate)) ?? 'absent';
  return { check, status, at: Math.min(...parts.map((part) => part.at)) };
}
