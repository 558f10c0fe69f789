// Writes the text of `prewalk estimate`.

import { bullets, clip, count, dollars, grouped, lines, table } from '../../text/display.ts';
import {
  A_CENT,
  bar,
  formatParts,
  formatSaving,
  hostTitle,
  isAboutTheSame,
  percent,
  roundToCent,
  shortFolder,
} from '../figures.ts';
import { localDay } from '../since.ts';
import { FEWEST_EDITS } from './replay.ts';
import type { Estimate, HostEstimate, Totals } from './summary.ts';

const PROJECTS_SHOWN = 12;
const WHY_KEPT = {
  loses: 'not expected to pay',
  too_large: "too large for the executor's window",
  unpriced: 'on an unpriced model',
};
const ASSUMPTION = `This is an estimate. It says "up to" because it assumes that every large job gets a plan,
and that the executor spends the same tokens, with no loss of quality: no rework and no rescue.`;

const LEFT_OUT = `The estimate leaves out routine work, such as a search or a round of lint fixes. Automatic mode hands that off too,
but logs cannot identify it.`;
const ONE_HOUR_SETTING = `"promptCacheTtl": "1h" in Claude Code's settings.json`;

const movesWork = ({ handoffs, explore_requests }: Totals): boolean => handoffs + explore_requests > 0;
const day = (time: string): string => localDay(Date.parse(time));
const savedOrLost = (saving: number): string => `${saving < 0 ? 'lost' : 'saved'} ${dollars(Math.abs(saving))}`;

/** Lists the counts that are above zero, as in "2 empty, 1 unreadable". */
function listCounts<Key extends string>(counts: Record<Key, number>, name: (key: Key) => string): string {
  const keys = (Object.keys(counts) as Key[]).filter((key) => counts[key] > 0);
  return keys.map((key) => `${grouped(counts[key])} ${name(key)}`).join(', ');
}

function skippedLine({ skipped: { rows, ...logs } }: Estimate): string | false {
  const kinds = listCounts(logs, (kind) => (kind === 'cut' ? 'cut (whole lines still count)' : kind));
  const ofRows = `Rows skipped: ${grouped(rows)} (too large, nested too deep, or with an impossible count).`;
  return lines(kinds !== '' && `Logs skipped: ${kinds}.`, rows > 0 && ofRows) || false;
}

const savesAboutNothing = ({ actual_usd, saving_usd }: Estimate): boolean =>
  isAboutTheSame(saving_usd, actual_usd ?? 0);

/** Writes words such as "a saving of up to $0.05 (26%)". The share comes from the amounts as they are shown. */
function describeSavingShare({ actual_usd, saving_usd }: Estimate): string {
  const saving = roundToCent(saving_usd);
  const outcome = saving < 0 ? 'a loss of at least' : 'a saving of up to';
  return `${outcome} ${dollars(Math.abs(saving))} (${percent(saving, roundToCent(actual_usd ?? 0))})`;
}

function automaticModeLine(today: Estimate): string {
  if (!movesWork(today)) return 'Automatic mode would have found no large job to hand off.';
  if (savesAboutNothing(today)) return 'With automatic mode: about the same.';
  const cost = roundToCent(today.actual_usd ?? 0) - roundToCent(today.saving_usd);
  const reviews = today.review_usd > 0 ? ` (${dollars(today.review_usd)} of it for reviews)` : '';
  return `With automatic mode: about ${dollars(cost)}${reviews}, ${describeSavingShare(today)}.`;
}

function loggedPricesLine(logged: Estimate): string {
  const cost = `At their own models' prices they cost ${dollars(logged.actual_usd ?? 0)}`;
  if (!movesWork(logged)) return `${cost}, with nothing to save.`;
  if (savesAboutNothing(logged)) return `${cost}, and about the same with automatic mode.`;
  return `${cost}, with ${describeSavingShare(logged)}.`;
}

function headline(today: Estimate, logged: Estimate): string {
  if (today.actual_usd === null) return 'No total: no model in these logs has a price.';
  return lines(
    `At today's prices they would cost ${dollars(today.actual_usd)}, with each model priced as the newest of its family.`,
    automaticModeLine(today),
    logged.actual_usd !== today.actual_usd && loggedPricesLine(logged),
  );
}

/** Shows the projects that would have saved most, and every one that would have lost. */
function projectTable({ projects }: Estimate): string {
  const shown = projects.filter(({ saving_usd }, rank) => rank < PROJECTS_SHOWN || saving_usd < 0);
  const largest = Math.max(...shown.map(({ saving_usd }) => Math.abs(saving_usd)));
  const costs = formatParts(shown.map(({ actual_usd }) => actual_usd));
  const rows = shown.map(({ project, tasks, handoffs, actual_usd, saving_usd }, row) => [
    shortFolder(project),
    grouped(tasks),
    grouped(handoffs),
    costs[row] ?? 'unpriced',
    formatSaving(saving_usd, actual_usd ?? 0),
    saving_usd < 0 ? bar(saving_usd, largest).replaceAll('█', '-') : bar(saving_usd, largest),
  ]);
  return lines(
    table([['project', 'tasks', 'handoffs', 'cost', 'saving', ''], ...rows]),
    shown.length < projects.length && `and ${count(projects.length - shown.length, 'more project')}, in --json`,
  );
}

function bestExecutorLine({
  best_executor: best,
  best_saving_usd: saving,
  executor,
  host,
}: HostEstimate): string | false {
  if (best === null) return 'No priced executor would have saved anything.';
  if (best === executor) return `${best} is the best of the priced executors.`;
  return `The best of the priced executors is ${best}, which would have ${savedOrLost(saving)}: --host ${host} --into ${best}`;
}

function hostLines(estimate: HostEstimate): string {
  const { host, executor, tasks, handoffs, kept, planner_tokens, planner_tokens_spared: spared } = estimate;
  const { explore_requests, one_hour_cache_saving_usd: cacheSaving } = estimate;
  const reasons = listCounts(kept, (reason) => WHY_KEPT[reason]);
  const points = [
    explore_requests > 0 &&
      `So would ${count(explore_requests, 'request')} of Explore subagents, which would have ${savedOrLost(estimate.explore_saving_usd)}.`,
    movesWork(estimate) && `That spares ${percent(spared, planner_tokens)} of the strong model's tokens.`,
    handoffs === 0 && !reasons && `No task went on after its first edit and made ${FEWEST_EDITS} edits or more.`,
    reasons && `Kept on the planner: ${reasons}.`,
    kept.loses > 0 && `Handing off what was not expected to pay would have ${savedOrLost(estimate.kept_saving_usd)}.`,
    (movesWork(estimate) || reasons) && bestExecutorLine(estimate),
    cacheSaving >= A_CENT &&
      `Even without prewalk, the one-hour cache would have ${savedOrLost(cacheSaving)}. To use it, set ${ONE_HOUR_SETTING}.`,
  ];
  return lines(
    `${hostTitle(host)}: ${grouped(handoffs)} of ${count(tasks, 'task')} would have gone to ${executor}.`,
    bullets(points.flatMap((point) => point || [])),
  );
}

/**
 * Writes the estimate at today's prices. One line compares it with `logged`, which is the same estimate at the prices
 * of the models that the logs name.
 */
export function renderEstimate(estimate: Estimate, logged: Estimate): string {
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
      headline(estimate, logged),
    ),
    projectTable(estimate),
    ...estimate.hosts.map(hostLines),
    lines(
      (movesWork(estimate) || movesWork(logged)) && ASSUMPTION,
      LEFT_OUT,
      unpriced.length > 0 && `Left out until prewalk-prices.json gives a price: ${unpricedModels.join(', ')}.`,
      skippedLine(estimate),
      `List prices, from ${[...new Set([...estimate.price_sources, ...logged.price_sources])].join('; ')}.`,
    ),
  ];
  return paragraphs.join('\n\n');
}
