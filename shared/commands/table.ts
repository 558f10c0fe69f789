// The one list of commands and options. Parsing, `--help`, the skills and `prewalk run` all read it.
import type { HandoffPoint } from '../machine/state/settings.ts';
import { type Cutter, cutCommand, cutItems } from './cutting.ts';
import {
  parseCheck,
  parseEffort,
  parseHandoffPoint,
  parseItemNumbers,
  parseMaxCost,
  parseMaxTodos,
  parseModel,
  parseRescues,
} from './values.ts';

export interface Options {
  preset?: string;
  into?: string;
  effort?: string;
  maxTodos?: number;
  /** In US dollars. */
  maxCost?: number;
  at?: HandoffPoint;
  checks?: string[];
  rescues?: number;
  fast?: boolean;
  review?: boolean;
  packet?: boolean;
  /** Item numbers, each once, in order. */
  skip?: number[];
  now?: boolean;
  clean?: boolean;
  all?: boolean;
  redo?: boolean;
  dryRun?: boolean;
  save?: boolean;
  since?: string;
  confirmedNotRunning?: boolean;
  help?: boolean;
}

export interface Flag {
  meaning: string;
  /** The placeholder for the value in help. A switch has none. */
  value?: string;
  alias?: string;
  /** Finds the end of a value that may be more than one word. */
  cut?: Cutter;
  read(value: string, earlier: Options): Options;
}

const toggle = (meaning: string, options: Options): Flag => ({ meaning, read: () => options });
const withValue = (value: string, meaning: string, read: Flag['read'], cut?: Cutter): Flag => ({
  value,
  meaning,
  read,
  cut,
});

export const FLAGS = {
  '--preset': withValue('NAME', "Use this preset from your presets file or the project's", (preset) => ({ preset })),
  '--into': withValue('MODEL', 'Use this model as the executor', (model) => ({ into: parseModel(model) })),
  '--effort': withValue('LEVEL', "Set the executor's reasoning effort", (level) => ({ effort: parseEffort(level) })),
  '--max-todos': withValue('N', 'Allow at most this many items in the plan', (cap) => ({
    maxTodos: parseMaxTodos(cap),
  })),
  '--max-cost': withValue('USD', 'Pause the run when it has cost this many US dollars', (amount) => ({
    maxCost: parseMaxCost(amount),
  })),
  '--at': withValue(
    'first-edit|task-1',
    "Hand off after the planner's first edit, or after its first whole item",
    (point) => ({ at: parseHandoffPoint(point) }),
  ),
  '--check': withValue(
    '"CMD"',
    'Require this command to pass at the end (repeat the option for more)',
    (command, { checks = [] }) => ({ checks: [...new Set([...checks, parseCheck(command)])] }),
    cutCommand,
  ),
  '--rescues': withValue(
    'N',
    'Let the planner take over at most this many items that the executor is stuck on',
    (cap) => ({
      rescues: parseRescues(cap),
    }),
  ),
  '--fast': { ...toggle('Hand off without waiting for pw-go', { fast: true }), alias: '--no-pause' },
  '--review': toggle('Have the planner review the change, whatever the preset says', { review: true }),
  '--no-review': toggle("Skip the planner's review, and finish when the checks pass", { review: false }),
  '--packet': toggle('Give the executor a written summary of the job instead of the conversation', { packet: true }),
  '--skip': withValue(
    '3,5',
    'Leave out these items and their checks',
    (list, { skip = [] }) => ({ skip: [...new Set([...skip, ...parseItemNumbers(list)])].sort((a, b) => a - b) }),
    cutItems,
  ),
  '--now': toggle('Hand off at once, even if there is no plan yet', { now: true }),
  '--clean': toggle("Undo the executor's changes first", { clean: true }),
  '--all': toggle("Include the planner's changes too", { all: true }),
  '--redo': toggle('Restore the changes that the last undo removed', { redo: true }),
  '--dry-run': toggle('List the files that would be put back, and change nothing', { dryRun: true }),
  '--save': toggle('Also save the mode in your presets, so that new sessions use it', { save: true }),
  '--since': withValue('DATE', 'Report every run since this day, given as YYYY-MM-DD', (since) => ({ since })),
  '--confirmed-not-running': toggle('Confirm that the executor has stopped, and say how you know', {
    confirmedNotRunning: true,
  }),
} satisfies Record<string, Flag>;

export type FlagName = keyof typeof FLAGS;

export interface CommandSpec {
  description: string;
  /** If a command has no options, all that follows it is plain text, even if it starts with dashes. */
  flags: FlagName[];
  /** The placeholder for the text after the options. */
  text?: string;
  /** The text is one word, so options may follow it too. */
  oneWord?: boolean;
}

const EXECUTOR: FlagName[] = ['--into', '--effort'];
const ARMING: FlagName[] = [
  '--preset',
  ...EXECUTOR,
  '--max-todos',
  '--max-cost',
  '--fast',
  '--review',
  '--no-review',
  '--at',
  '--check',
  '--rescues',
];

export const COMMANDS = {
  prewalk: { description: 'Plan a task on this model, and let a cheaper one finish it', flags: ARMING, text: '[task]' },
  pw: { description: 'Short for prewalk', flags: ARMING, text: '[task]' },
  'pw-go': {
    description: 'Continue a run that is waiting, or hand off the current job with --now',
    flags: ['--now', '--clean', '--skip', ...EXECUTOR, '--packet', '--preset', '--check', '--max-cost'],
    text: '[words for the executor]',
  },
  'pw-auto': {
    description: 'Turn automatic mode on or off: it hands off large and routine jobs without a command',
    flags: ['--save'],
    text: '[on|ask|off]',
    oneWord: true,
  },
  'pw-revise': { description: 'Ask the planner to change its plan', flags: [], text: '<changes>' },
  'pw-status': { description: 'Show the state of the run and what to type next', flags: [] },
  'pw-diff': { description: 'Show what changed since the handoff', flags: ['--all'] },
  'pw-undo': {
    description: 'Put the changed files back as they were at the handoff',
    flags: ['--all', '--redo', '--dry-run'],
  },
  'pw-retry': {
    description: 'The same as pw-go',
    flags: ['--clean', '--skip', ...EXECUTOR, '--packet'],
    text: '[words for the executor]',
  },
  'pw-reconcile': {
    description: 'Recover a run whose executor has stopped responding',
    flags: ['--confirmed-not-running'],
    text: '[why]',
  },
  'pw-resume': {
    description: 'Continue the run in this conversation after you switch to the executor with /model',
    flags: [],
  },
  'pw-off': { description: 'End the run and keep the files as they are', flags: [] },
  'pw-doctor': { description: "Check prewalk's set-up, and show how to fix each problem", flags: [] },
  'pw-report': { description: 'Show what the last run cost, per model', flags: ['--since'] },
} satisfies Record<string, CommandSpec>;

export type CommandName = keyof typeof COMMANDS;

export const COMMAND_NAMES = Object.keys(COMMANDS) as CommandName[];

export function spellingsOf(name: FlagName): string[] {
  const { alias }: Flag = FLAGS[name];
  return alias ? [name, alias] : [name];
}
