// The one list of commands and options. Parsing, `--help`, the skills and `prewalk run` all read it.
import type { HandoffPoint } from '../machine/settings.ts';
import { type Cutter, cutCommand, cutItems } from './cutting.ts';
import {
  checkedCheck,
  checkedEffort,
  checkedHandoffPoint,
  checkedItems,
  checkedMaxTodos,
  checkedModel,
  checkedRescues,
} from './values.ts';

export interface Options {
  preset?: string;
  into?: string;
  effort?: string;
  maxTodos?: number;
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
  /** What stands for the value in help. A switch has none. */
  value?: string;
  alias?: string;
  /** For a value that may be more than one word. */
  cut?: Cutter;
  read(value: string, earlier: Options): Options;
}

const toggle = (meaning: string, options: Options): Flag => ({ meaning, read: () => options });
const valued = (value: string, meaning: string, read: Flag['read'], cut?: Cutter): Flag => ({
  value,
  meaning,
  read,
  cut,
});

export const FLAGS = {
  '--preset': valued('NAME', 'A preset from a presets file', (preset) => ({ preset })),
  '--into': valued('MODEL', "The executor's model", (model) => ({ into: checkedModel(model) })),
  '--effort': valued('LEVEL', "The executor's effort", (level) => ({ effort: checkedEffort(level) })),
  '--max-todos': valued('N', 'The most items that the plan may have', (cap) => ({ maxTodos: checkedMaxTodos(cap) })),
  '--at': valued('first-edit|task-1', 'Where the planner stops', (point) => ({ at: checkedHandoffPoint(point) })),
  '--check': valued(
    '"CMD"',
    'A command of your own that must pass at the end; repeat it for more',
    (command, { checks = [] }) => ({ checks: [...new Set([...checks, checkedCheck(command)])] }),
    cutCommand,
  ),
  '--rescues': valued('N', 'How many stuck items the planner may take over', (cap) => ({
    rescues: checkedRescues(cap),
  })),
  '--fast': { ...toggle('Hand off without waiting for pw-go', { fast: true }), alias: '--no-pause' },
  '--review': toggle('Have the planner review the change, whatever the preset says', { review: true }),
  '--no-review': toggle("End by the checks alone, without the planner's review", { review: false }),
  '--packet': toggle('Use a fresh subagent that gets only the packet', { packet: true }),
  '--skip': valued(
    '3,5',
    'Leave out these items, and their checks',
    (list, { skip = [] }) => ({ skip: [...new Set([...skip, ...checkedItems(list)])].sort((a, b) => a - b) }),
    cutItems,
  ),
  '--now': toggle('Hand off at once, even with no run or no plan', { now: true }),
  '--clean': toggle("Undo the executor's changes first", { clean: true }),
  '--all': toggle("The whole run, with the planner's changes", { all: true }),
  '--redo': toggle('Take the last undo back', { redo: true }),
  '--dry-run': toggle('Only list what would be put back', { dryRun: true }),
  '--save': toggle('Also write the mode to your presets, for new sessions', { save: true }),
  '--since': valued('DATE', 'Every run from this day on, as YYYY-MM-DD', (since) => ({ since })),
  '--confirmed-not-running': toggle('You have seen that the executor is gone; say how', { confirmedNotRunning: true }),
} satisfies Record<string, Flag>;

export type FlagName = keyof typeof FLAGS;

export interface CommandSpec {
  description: string;
  /** With none, whatever follows the command is plain text, dashes and all. */
  flags: FlagName[];
  /** What stands for the text after the options. */
  text?: string;
  /** The text is one word, so options may follow it too. */
  oneWord?: boolean;
}

const EXECUTOR: FlagName[] = ['--into', '--effort'];
const ARMING: FlagName[] = [
  '--preset',
  ...EXECUTOR,
  '--max-todos',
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
    description: 'Have the run go on, wherever it waits',
    flags: ['--now', '--clean', '--skip', ...EXECUTOR, '--packet', '--preset', '--check'],
    text: '[words for the executor]',
  },
  'pw-auto': {
    description: 'Hand off large jobs with no command, in this session or from now on',
    flags: ['--save'],
    text: '[on|ask|off]',
    oneWord: true,
  },
  'pw-revise': { description: 'Send the plan back to the planner', flags: [], text: '<changes>' },
  'pw-status': { description: 'Show where the run stands, and the next command', flags: [] },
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
    description: 'Settle a run whose executor may be gone',
    flags: ['--confirmed-not-running'],
    text: '[why]',
  },
  'pw-resume': { description: 'Go on here after switching to the executor with /model', flags: [] },
  'pw-off': { description: "Forget the run and return to this session's own model", flags: [] },
  'pw-doctor': { description: "Check prewalk's set-up, with a fix for each failure", flags: [] },
  'pw-report': { description: 'Show what the last run cost, per model', flags: ['--since'] },
} satisfies Record<string, CommandSpec>;

export type CommandName = keyof typeof COMMANDS;

export const COMMAND_NAMES = Object.keys(COMMANDS) as CommandName[];

export function spellingsOf(name: FlagName): string[] {
  const { alias }: Flag = FLAGS[name];
  return alias ? [name, alias] : [name];
}
