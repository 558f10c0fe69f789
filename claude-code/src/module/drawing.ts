// Shows the plan and the executor's work as it happens. The host itself shows nothing of a subagent's calls.
import { PLAN_TOOL_NAME, readPlanCall } from '../../../shared/plan/tool.ts';
import { count, printable } from '../../../shared/text/display.ts';
import { WORK_TOOL_NAME } from '../names.ts';
import { describeCall } from '../tool-calls.ts';
import type { Elements, Engine, Next, Site, ToolResult } from './api.ts';
import { showLines } from './machine.ts';
import { OWN_CALL_PREFIX } from './responses.ts';
import { type Activity, type Executor, type Progress, state } from './state.ts';

type CallActivity = Activity & { kind: 'call' };

interface Hunk {
  oldStart: number;
  newStart: number;
  lines: string[];
}

const MOST_DIFF_LINES = 40;
const MOST_OUTPUT_LINES = 4;
const LONGEST_LINE = 300;
/** The host draws at most 100,000 characters in a row, so the earliest activities are left out of a longer one. */
const MOST_DRAWN_CHARACTERS = 80_000;

const CALL_COLORS = { running: 'inactive', done: 'success', failed: 'error' };
const ITEM_MARKS: Record<string, string> = { passed: '✓', failed: '✗', skipped: '–' };

const cutLine = (line: string): string => printable(line.slice(0, LONGEST_LINE));

async function canDraw($: Engine): Promise<boolean> {
  return (await $.session.surfaces()).length > 0;
}

/** Returns an edit as unified hunks, cut to a length that leaves the rest of the work in view. */
function diffOf(result: unknown): string | undefined {
  const { type, content, structuredPatch = [] } = (result ?? {}) as Record<string, unknown>;
  const created = type === 'create' ? String(content).replace(/\n$/, '').split('\n') : null;
  const hunks = created
    ? [{ oldStart: 0, newStart: 1, lines: created.map((line) => `+${line}`) }]
    : (structuredPatch as Hunk[]);
  let room = MOST_DIFF_LINES;
  const drawn = hunks.flatMap(({ oldStart, newStart, lines }) => {
    const kept = lines.filter((line) => !line.startsWith('\\')).slice(0, room);
    room -= kept.length;
    const oldLength = kept.filter((line) => !line.startsWith('+')).length;
    const newLength = kept.filter((line) => !line.startsWith('-')).length;
    const header = `@@ -${oldStart},${oldLength} +${newStart},${newLength} @@`;
    return kept.length > 0 ? [header, ...kept.map((line) => cutLine(line.replace(/\r$/, '')))] : [];
  });
  return drawn.join('\n') || undefined;
}

function lastLinesOf(text: string): string {
  const lines = text.trim().split('\n');
  const skipped = lines.length - MOST_OUTPUT_LINES;
  const shown = lines.slice(-MOST_OUTPUT_LINES).map(cutLine);
  return (skipped > 0 ? [`… ${count(skipped, 'earlier line')}`, ...shown] : shown).join('\n');
}

/** Shortens an error to its first sentence, since the rest is advice for the model. A command's output stays whole. */
function describeError(text: string): string {
  if (text.startsWith('Exit code')) return text;
  const [firstSentence = ''] = text.replace(/<\/?tool_use_error>/g, '').split(/(?<=\.)\s|\n/);
  return firstSentence;
}

export function addSentence($: Engine, { progress }: Executor, text: string): void {
  progress.activities.push({ kind: 'sentence', text: printable(text.trim()) });
  $.ui.invalidate('ui.render');
}

/** Shows a call that is about to run. A front end that cannot draw gets a line for it. */
export async function startActivity($: Engine, executor: Executor, tool: string, input: object): Promise<CallActivity> {
  const title = printable(describeCall(tool, input, await $.session.root()));
  const activity: CallActivity = { kind: 'call', title, status: 'running' };
  executor.progress.activities.push(activity);
  if (await canDraw($)) $.ui.invalidate('ui.render');
  else $.ui.log(`${executor.progress.model}: ${title}`);
  return activity;
}

export function finishActivity(
  $: Engine,
  activity: CallActivity,
  { result, text = '', isError, deny }: ToolResult,
): void {
  const { stdout, stderr, filePath, backgroundTaskId } = (result ?? {}) as Record<string, string | undefined>;
  const hasFailed = isError || deny !== undefined;
  const printed = backgroundTaskId ? 'Running in the background' : [stdout, stderr].filter(Boolean).join('\n');
  activity.status = hasFailed ? 'failed' : 'done';
  activity.output = lastLinesOf(deny !== undefined ? 'Not run' : hasFailed ? describeError(text) : printed);
  if (!hasFailed) Object.assign(activity, { diff: diffOf(result), path: filePath });
  $.ui.invalidate('ui.render');
}

function listPlan(input: unknown): { line: string; check: string }[] {
  const read = readPlanCall(input);
  return ('plan' in read ? read.plan.items : []).map(({ number, text, ticked, commands }) => ({
    line: printable(`${number}. ${text}${ticked ? ' (done)' : ''}`),
    check: printable(commands.join(' && ').replaceAll('\n', ' ')),
  }));
}

/** Prints the plan as plain lines in a front end that cannot draw rows, such as `claude -p`. */
export async function showPlan($: Engine, input: unknown): Promise<void> {
  if (await canDraw($)) return;
  for (const { line, check } of listPlan(input)) showLines($, check ? `${line} - check: ${check}` : line);
}

function drawBlock({ Box, Text }: Elements, title: string, color: string, body: object[]): object {
  const heading = Text({ children: [Text({ color, children: '● ' }), Text({ bold: true, children: title })] });
  const indented = Box({ flexDirection: 'column', paddingLeft: 2, children: body });
  return Box({ flexDirection: 'column', children: [heading, indented] });
}

function drawPlan(elements: Elements, input: unknown): object {
  const { Text } = elements;
  const items = listPlan(input).map(({ line, check }) =>
    Text({ children: [line, Text({ dimColor: true, children: check && `  check: ${check}` })] }),
  );
  return drawBlock(elements, 'Plan', 'success', items);
}

function drawActivity(elements: Elements, activity: Activity): object {
  const { Text, Code } = elements;
  if (activity.kind === 'sentence') return Text({ children: activity.text });
  const { title, status, output, diff, path } = activity;
  return drawBlock(elements, title, CALL_COLORS[status], [
    ...(diff ? [Code({ format: 'diff', source: diff, path })] : []),
    ...(output ? [Text({ dimColor: true, children: output })] : []),
  ]);
}

/** Returns how many of the earliest activities must be left out for the rest to fit in one row. */
function countHidden(activities: Activity[]): number {
  let room = MOST_DRAWN_CHARACTERS;
  for (let at = activities.length - 1; at >= 0; at--) {
    room -= JSON.stringify(activities[at]).length;
    if (room < 0) return at + 1;
  }
  return 0;
}

function drawProgress(elements: Elements, { model, activities, items, isOver }: Progress): object {
  const { Box, Text } = elements;
  const hidden = countHidden(activities);
  const checklist = items.map(({ number, text, state: itemState }) =>
    Text({ dimColor: true, children: cutLine(`${ITEM_MARKS[itemState] ?? '○'} ${number}. ${text}`) }),
  );
  const title = `${model} ${isOver ? 'worked on' : 'is working on'} the plan`;
  return drawBlock(elements, title, isOver ? 'success' : 'inactive', [
    ...(hidden > 0 ? [Text({ dimColor: true, children: `… ${count(hidden, 'earlier step')}` })] : []),
    ...activities.slice(hidden).map((activity) => drawActivity(elements, activity)),
    Box({ flexDirection: 'column', marginTop: 1, children: checklist }),
  ]);
}

/** Whether a row belongs to a call that prewalk draws itself. A refused launch keeps the host's row, with the reason. */
function isOwnRow({ tool, tool_use_id, isErrored }: Site['props']): boolean {
  const isLaunch = tool === 'Agent' && tool_use_id.startsWith(OWN_CALL_PREFIX);
  return tool === PLAN_TOOL_NAME || tool === WORK_TOOL_NAME || (isLaunch && !isErrored);
}

/**
 * Draws the plan, or the executor's work, in place of the host's row for one of prewalk's calls. Its other calls are
 * hidden.
 */
export async function drawCall($: Engine, site: Site, next: Next<Site, Promise<object>>): Promise<object> {
  if (!isOwnRow(site.props)) return next(site);
  const { tool, tool_use_id, input, isErrored } = site.props;
  const elements = $.ui.resolve(site);
  const progress = state.rows.get(tool_use_id);
  const isPlan = tool === PLAN_TOOL_NAME && !isErrored;
  const block = progress ? drawProgress(elements, progress) : isPlan && drawPlan(elements, input);
  return elements.Box(block ? { marginTop: 1, children: block } : {});
}

/** Hides the results of prewalk's own calls, which are written for a model. */
export async function drawResult($: Engine, site: Site, next: Next<Site, Promise<object>>): Promise<object> {
  return isOwnRow(site.props) ? $.ui.resolve(site).Box({}) : next(site);
}
