// Judges the job of `doctor --live`. A step that an earlier fault prevented is `unchecked`, so one fault fails one line.
import { inConversation } from '../cost/bill.ts';
import type { Executor } from '../machine/state/settings.ts';
import { type ModelRequest, promptSize } from '../model-request.ts';
import { answersAs, canonicalModel, matchModel } from '../models.ts';
import type { HistoryEntry } from '../store/history.ts';
import { count, grouped } from '../text/display.ts';
import { type Check, fail, ok, unchecked } from './check.ts';

/** All that was seen of the job. */
export interface LiveFindings {
  executor: Executor;
  /** The job's run, or null if the plugin began none. */
  run: Pick<
    HistoryEntry,
    | 'items'
    | 'route'
    | 'planner'
    | 'handed_off_at'
    | 'models_seen'
    | 'planner_shifts'
    | 'outcome'
    | 'evidence'
    | 'review'
  > | null;
  /** The run for the routine work. It is null if there was none, and a text that says why if the work was not tried. */
  routine: Pick<HistoryEntry, 'models_seen' | 'outcome' | 'evidence'> | string | null;
  /** The answered requests in the host's logs, oldest first. */
  requests: ModelRequest[];
  /** Requests that are in no log, such as those that keep the planner's cache alive. */
  unlogged: ModelRequest[];
  /** The server's errors. They include those that the host got past by trying again, where the host reports them. */
  refusals: string[];
  /** Cases in which the server answered with another model than the logs name. */
  reroutes: { from: string; to: string }[];
  /** The limit at which the job was stopped. */
  limit: string | null;
  /** What else went wrong, where that is known. */
  trouble: string | null;
}

const REPORT = 'Send this output with a bug report.';

/** A server that reports no cache writes stores a prompt in blocks, of up to this many tokens. */
const LARGEST_BLOCK = 2048;
const SMALLEST_BLOCK = 128;

function planCheck({ run, requests, refusals, limit }: LiveFindings): Check {
  if (run?.items.length) return ok('plan', `arrived, with ${count(run.items.length, 'item')}`);
  if (refusals.length > 0 || limit || requests.length === 0)
    return unchecked('plan', 'the planner did not get that far');
  return fail('plan', run ? 'none arrived from the planner' : 'none was asked for: the plugin began no run', REPORT);
}

function executorCheck({ run, executor, refusals, reroutes, limit }: LiveFindings): Check {
  if (!run?.items.length) return unchecked('executor', 'needs a plan');
  const seen = run.models_seen.map((model) => reroutes.find(({ from }) => answersAs(from, model))?.to ?? model);
  if (seen.length === 0 && (refusals.length > 0 || limit)) return unchecked('executor', 'the job did not get that far');
  if (seen.length === 0) return fail('executor', run.handed_off_at ? 'never answered' : 'never got the job', REPORT);
  const answeredAs = (match: string): string | undefined =>
    seen.filter((model) => matchModel(executor, model, run.planner) === match).map(canonicalModel)[0];
  const [other, unknown, asked] = [answeredAs('other'), answeredAs('unknown'), canonicalModel(executor.model)];
  const fix = 'Look for a setting or a gateway that replaces the model, or name another with --into.';
  if (other) return fail('executor', `${other} answered in place of ${asked}`, fix);
  if (unknown) return unchecked('executor', `answered as ${unknown}, which may or may not be ${asked}`);
  return ok('executor', `answered as ${answeredAs('same')}`);
}

function refusalCheck({ requests, refusals }: LiveFindings): Check {
  const fix = `If that is about your login, a limit or a busy server, try again once it is settled. Otherwise: ${REPORT}`;
  if (refusals.length > 0) return fail('requests', `${refusals.length} refused, the first with: ${refusals[0]}`, fix);
  if (requests.length === 0) return unchecked('requests', 'none was made');
  return ok('requests', `${requests.length} answered, and no refusal seen`);
}

/**
 * Passes only if the planner read nearly all of its earlier prompt from the cache. A large share would prove nothing,
 * since the host's own prompt is most of a small job and stays cached even when the conversation does not.
 */
function cacheCheck({ run, requests }: LiveFindings): Check {
  const handoff = Date.parse(run?.handed_off_at ?? '');
  const answers = inConversation(requests);
  const before = answers.findLast(({ at }) => at <= handoff);
  const returnedAt = run?.planner_shifts[0]?.from ?? Infinity;
  const after = answers.find(({ at, model }) => at >= returnedAt && model === before?.model);
  if (!before || !after) return unchecked('cache', 'the planner did not return');
  const [sent, slack] =
    before.cache_write > 0
      ? [before.cache_read + before.cache_write, SMALLEST_BLOCK]
      : [promptSize(before), LARGEST_BLOCK];
  const read = `the planner came back to ${grouped(after.cache_read)} cached tokens, having left ${grouped(sent)}`;
  const fix = `Try once more, since no cache is certain, and see that no gateway or setting turns caching off. Then: ${REPORT}`;
  return after.cache_read > 0 && after.cache_read >= sent - slack
    ? ok('cache', `held: ${read}`)
    : fail('cache', `cold: ${read}`, fix);
}

/** Checks how the run ended. `isExplained` says that an earlier check failed, which then accounts for a bad ending. */
function runCheck({ run, limit, trouble }: LiveFindings, isExplained: boolean): Check {
  if (run?.review === 'accepted' && !trouble) return ok('run', `${run.evidence}, and accepted by the planner`);
  const detail =
    limit ?? trouble ?? (run?.outcome === 'abandoned' ? 'did not finish' : 'ended with no accepted review');
  return isExplained ? unchecked('run', detail) : fail('run', detail, REPORT);
}

function routineCheck({ routine, limit, refusals }: LiveFindings): Check {
  const name = 'routine work';
  if (typeof routine === 'string') return unchecked(name, routine);
  const wasHandedOff = routine !== null && routine.models_seen.length > 0;
  if (wasHandedOff && routine.evidence === 'verified') return ok(name, 'handed off at once, and verified');
  if (refusals.length > 0) return unchecked(name, 'a request was refused');
  return fail(
    name,
    limit ?? (wasHandedOff ? 'handed off, but not verified' : 'the planner did not hand it off'),
    REPORT,
  );
}

export function judgeLive(findings: LiveFindings): Check[] {
  const checks = [planCheck, executorCheck, refusalCheck, cacheCheck].map((check) => check(findings));
  const hasFailure = checks.some(({ result }) => result === 'fail');
  return [...checks, runCheck(findings, hasFailure), routineCheck(findings)];
}
