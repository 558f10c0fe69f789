import { oncePerText } from '../once.ts';
import { listKey } from './keys.ts';
import { placeAt, resolveFolder } from './place.ts';
import { hasNoEffect, onlyReads } from './read-only.ts';
import { isIncidental, type Part, type Step, stepsOf, withInner } from './steps.ts';
import { onlyStage, parseShell, quoted } from './syntax.ts';

export { bareCheck } from './bare.ts';
export { hidesStatus } from './hidden-status.ts';
export { isReadOnly } from './read-only.ts';
export type { Part };

// PowerShell ends a quotation at a curly quote too.
const POWERSHELL_QUOTE = /['‘’‚‛]/g;
const POWERSHELL_MOVE = /^Set-Location -LiteralPath '((?:[^']|'')*)' -ErrorAction Stop; /;

function readCall(line: string, start: string): { whole: string; steps: Step[] } {
  const [command = '', folder = ''] = [line, start].map((text) => text.replaceAll('\r\n', '\n'));
  const move = POWERSHELL_MOVE.exec(command);
  const place = placeAt(move?.[1] ? resolveFolder(folder, move[1].replace(/(['‘’‚‛])\1/g, '$1')) : folder);
  const list = parseShell(command.slice(move?.[0].length ?? 0));
  return { whole: listKey(list, place), steps: stepsOf(list, place, { decisive: true, alone: true }) };
}

const testsSomething = ({ pipeline }: Step): boolean => !isIncidental(onlyStage(pipeline));

/** What a shell line that started in `folder` ran: the whole line first, then each command, each key once. */
export function partsOfCall(command: string, folder: string): Part[] {
  const { whole, steps } = readCall(command, folder);
  const parts = new Map([[whole, { key: whole, decisive: true, alone: true }]]);
  for (const part of withInner(steps).flatMap((step) => (testsSomething(step) ? step.parts : []))) {
    const { decisive = false, alone = false } = parts.get(part.key) ?? {};
    parts.set(part.key, { key: part.key, decisive: decisive || part.decisive, alone: alone || part.alone });
  }
  return [...parts.values()];
}

/** The parts that a step needs; one that is not decisive stands for a step that cannot be taken apart. */
function neededBy(step: Step): Part[] {
  const kind = onlyStage(step.pipeline)?.kind;
  if (kind === 'subshell' || kind === 'braces') return step.inner.filter(testsSomething).flatMap(neededBy);
  return step.parts.filter((part, at) => part.decisive || at === step.parts.length - 1);
}

type CheckKeys = { whole: string; parts: string[] };

const keysIn = oncePerText((folder) =>
  oncePerText((command): CheckKeys => {
    const { whole, steps } = readCall(command, folder);
    const needed = steps.filter(testsSomething).flatMap(neededBy);
    return { whole, parts: needed.every(({ decisive }) => decisive) ? [...new Set(needed.map(({ key }) => key))] : [] };
  }),
);

/** A check is proven by a pass of `whole`, or by a pass of each of `parts` when there are any. */
export const keysOfCheck = (command: string, folder: string): CheckKeys => keysIn(folder)(command);

/** Whether the line runs some of these commands, piped or not, and otherwise only moves, prints and reads. */
export function onlyRuns(command: string, folder: string, keys: Set<string>): boolean {
  const isAccountedFor = ({ pipeline, parts, inner }: Step): boolean => {
    const lastToAct = pipeline.stages.findLastIndex((stage) => !onlyReads(stage));
    if (lastToAct < 0 || parts.some(({ key }, at) => at >= lastToAct && keys.has(key))) return true;
    const [first] = pipeline.stages;
    if (lastToAct > 0 || !first) return false;
    if (first.kind === 'simple') return isIncidental(first) && hasNoEffect(first);
    return inner.length > 0 && inner.every(isAccountedFor) && (hasNoEffect(first) || inner.some(runsOne));
  };
  const runsOne = (step: Step): boolean => step.parts.some(({ key }) => keys.has(key)) || step.inner.some(runsOne);
  const { whole, steps } = readCall(command, folder);
  return keys.has(whole) || (steps.some(runsOne) && steps.every(isAccountedFor));
}

/** The line that runs a check of `folder` from `cwd`. No part of the check runs if the folder is gone. */
export function inFolder(command: string, folder: string, cwd: string, shell: 'posix' | 'powershell'): string {
  if (resolveFolder(cwd, folder) === resolveFolder('', cwd)) return command;
  if (shell === 'powershell') {
    return `Set-Location -LiteralPath '${folder.replace(POWERSHELL_QUOTE, '$&$&')}' -ErrorAction Stop; ${command}`;
  }
  const isOneChain = parseShell(command).every(({ after }, at, list) => after === '&&' || at === list.length - 1);
  return `cd ${quoted(folder.replace(/^[-~]/, './$&'))} && ${isOneChain ? command : `(\n${command}\n)`}`;
}
