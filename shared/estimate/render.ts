import { bar, savingOrLoss, shortFolder } from '../cost/figures.ts';
import { localDay } from '../cost/since.ts';
import { bullets, clip, count, dollars, grouped, lines, table } from '../text/display.ts';
import type { Estimate, HostEstimate, Totals } from './summary.ts';
import { FEWEST_EDITS } from './task.ts';

const PROJECTS_SHOWN = 12;
const HOST_TITLES: Record<string, string> = { claude: 'Claude Code', codex: 'Codex' };
const WHY_KEPT = {
  loses: 'not expected to pay',
  too_large: "too large for the executor's window",
  unpriced: 'on an unpriced model',
};
const ASSUMPTION = 'This is an estimate. It assumes that the executor spends the same tokens, with no loss of quality.';

const day = (time: string): string => localDay(Date.parse(time));
const percent = (part: number, whole: number): string => `${Math.round((Math.abs(part) / (whole || 1)) * 100)}%`;
const gain = (saving: number): string => `${saving < 0 ? 'lost' : 'saved'} ${dollars(Math.abs(saving))}`;

function counted<Key extends string>(counts: Record<Key, number>, name: (key: Key) => string): string {
  const keys = (Object.keys(counts) as Key[]).filter((key) => counts[key] > 0);
  return keys.map((key) => `${grouped(counts[key])} ${name(key)}`).join(', ');
}

function skippedLine({ skipped: { rows, ...logs } }: Estimate): string | false {
  const kinds = counted(logs, (kind) => (kind === 'cut' ? 'cut (whole lines still count)' : kind));
  const ofRows = `Rows skipped: ${grouped(rows)} (too large, nested too deep, or with an impossible count).`;
  return lines(kinds !== '' && `Logs skipped: ${kinds}.`, rows > 0 && ofRows) || false;
}

function headline({ actual_usd, estimate_usd, saving_usd, handoffs }: Estimate): string {
  if (actual_usd === null || estimate_usd === null) return 'No total: no model in these logs has a price.';
  const spent = `At list prices they cost ${dollars(actual_usd)}.`;
  if (handoffs === 0) return `${spent} Automatic mode would have handed off no task, and saved nothing.`;
  const outcome = `${saving_usd < 0 ? 'a loss' : 'a saving'} of ${dollars(Math.abs(saving_usd))}`;
  return `${spent} With automatic mode: about ${dollars(estimate_usd)}, ${outcome} (${percent(saving_usd, actual_usd)}).`;
}

/** A loss is never among the rows left out. */
function projectTable({ projects }: Estimate): string {
  const shown = projects.filter(({ saving_usd }, rank) => rank < PROJECTS_SHOWN || saving_usd < 0);
  const largest = Math.max(...shown.map(({ saving_usd }) => Math.abs(saving_usd)));
  const cells = ({ tasks, handoffs, actual_usd, saving_usd }: Totals): string[] => [
    ...[tasks, handoffs].map(grouped),
    actual_usd === null ? 'unpriced' : dollars(actual_usd),
    savingOrLoss(saving_usd),
    saving_usd < 0 ? bar(saving_usd, largest).replaceAll('█', '-') : bar(saving_usd, largest),
  ];
  const rows = shown.map((row) => [shortFolder(row.project), ...cells(row)]);
  return lines(
    table([['project', 'tasks', 'handoffs', 'cost', 'saving', ''], ...rows]),
    shown.length < projects.length && `and ${count(projects.length - shown.length, 'more project')}, in --json`,
  );
}

function bestLine({ best_executor: best, best_saving_usd: saving, executor, host }: HostEstimate): string | false {
  if (best === null) return 'No priced executor would have saved anything.';
  if (best === executor) return `${best} is the best of the priced executors.`;
  return `The best of the priced executors is ${best}, which would have ${gain(saving)}: --host ${host} --into ${best}`;
}

function hostLines(estimate: HostEstimate): string {
  const { host, executor, tasks, handoffs, kept, planner_tokens, planner_tokens_spared: spared } = estimate;
  const reasons = counted(kept, (reason) => WHY_KEPT[reason]);
  const points = [
    handoffs > 0 && `That spares ${percent(spared, planner_tokens)} of the strong model's tokens.`,
    handoffs === 0 && !reasons && `None went on after its first edit and made ${FEWEST_EDITS} edits or more.`,
    reasons && `Kept on the planner: ${reasons}.`,
    kept.loses > 0 && `Handing off what was not expected to pay would have ${gain(estimate.kept_saving_usd)}.`,
    (handoffs > 0 || reasons) && bestLine(estimate),
  ];
  return lines(
    `${HOST_TITLES[host] ?? host}: ${grouped(handoffs)} of ${count(tasks, 'task')} would have gone to ${executor}.`,
    bullets(points.flatMap((point) => point || [])),
  );
}

export function renderEstimate(estimate: Estimate): string {
  const { since, first_request_at: first, last_request_at: last, unpriced_models: unpriced } = estimate;
  if (!first || !last) {
    const nothing =
      estimate.logs === 0
        ? 'No logs were found in'
        : `No request${since ? ` since ${day(since)}` : ''} is in the logs in`;
    return lines(`${nothing}:`, bullets(estimate.folders), skippedLine(estimate));
  }
  const span = day(first) === day(last) ? `on ${day(first)}` : `from ${day(first)} to ${day(last)}`;
  const scope = since ? `the logs since ${day(since)}` : 'all logs (--since reads fewer)';
  const unpricedModels = unpriced.map(({ model, requests }) => `${clip(model, 40)} (${count(requests, 'request')})`);
  const paragraphs = [
    lines(
      `Read ${scope}: ${count(estimate.tasks, 'task')} in ${count(estimate.sessions, 'session')}, ${span}.`,
      headline(estimate),
    ),
    projectTable(estimate),
    ...estimate.hosts.map(hostLines),
    lines(
      ASSUMPTION,
      unpriced.length > 0 && `Left out until prewalk-prices.json gives a price: ${unpricedModels.join(', ')}.`,
      skippedLine(estimate),
      `List prices, from ${estimate.price_sources.join('; ')}.`,
    ),
  ];
  return paragraphs.join('\n\n');
}
