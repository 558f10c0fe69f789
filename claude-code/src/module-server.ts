// The Node side of the hooks module. It takes the module's actions to the machine, and returns each reply as it is.
import { createInterface } from 'node:readline';
import { commandNamed } from '../../shared/commands/options.ts';
import { runCommand } from '../../shared/commands/run-command.ts';
import { meterFor } from '../../shared/cost/prices.ts';
import { isScriptSession } from '../../shared/hooks/arguments.ts';
import type { ModelRequest } from '../../shared/model-request.ts';
import { oldNode } from '../../shared/prompts/plumbing.ts';
import { carryAutoOver, carryOver, followBranch } from '../../shared/runtime/carry-over.ts';
import { Dispatcher } from '../../shared/runtime/dispatcher.ts';
import { emptyReply, type Reply } from '../../shared/runtime/reply.ts';
import { reportRootFree, reportUserPrompt, requestReport } from '../../shared/runtime/turns.ts';
import { recordError } from '../../shared/store/error-log.ts';
import { messageOf, UserError } from '../../shared/system/errors.ts';
import { isAtLeast, OLDEST_NODE } from '../../shared/system/versions.ts';
import { ClaudeHost } from './host.ts';
import type { Action, CheckCalls, Message, NodeMessage, SessionFacts } from './module/protocol.ts';

/**
 * Estimates the tokens of the request that the host makes to judge a launch in auto permission mode, in which the
 * planner repeats the `Agent` call. The host tells only its cost. That is counted first as a read of the cached
 * conversation, and the rest as output.
 */
function estimateLaunchRequest(dispatcher: Dispatcher, model: string, usd: number): ModelRequest {
  const costOf = meterFor(dispatcher.host.home);
  const empty = { model, at: Date.now(), ms: 0, input: 0, cache_write: 0, cache_write_1h: 0, cache_read: 0, output: 0 };
  const tokensFor = (kind: 'cache_read' | 'output', money: number): number =>
    Math.max(0, Math.floor(money / (costOf({ ...empty, [kind]: 1 }) || Infinity)));
  const cache_read = Math.min(dispatcher.peek().run?.context_tokens ?? 0, tokensFor('cache_read', usd));
  return { ...empty, cache_read, output: tokensFor('output', usd - costOf({ ...empty, cache_read })) };
}

async function dispatchAction(dispatcher: Dispatcher, action: Action, session: SessionFacts): Promise<void> {
  const { host } = dispatcher;
  switch (action.type) {
    case 'events':
      return dispatcher.dispatch(...action.events);
    case 'root_free':
      return reportRootFree(dispatcher, action.canEndTurn);
    case 'request': {
      const { request, id, agent } = action;
      const report = requestReport(request, id, agent, meterFor(host.home)(request));
      return dispatcher.dispatch(...(host.log ? [{ type: 'log_opened', log: host.log } as const] : []), report);
    }
    case 'cache_refreshed':
      return dispatcher.dispatch({ ...action, usd: meterFor(host.home)(action.request) });
    case 'launch_judged': {
      const { usd } = action;
      return dispatcher.dispatch({
        type: 'cache_refreshed',
        request: estimateLaunchRequest(dispatcher, session.model, usd),
        usd,
      });
    }
    case 'command': {
      const command = commandNamed(action.name, action.args);
      return command ? runCommand(dispatcher, command) : undefined;
    }
    case 'prompt':
      return reportUserPrompt(dispatcher, action.text, session.planMode);
    case 'cleared':
      return carryAutoOver(dispatcher, action.from);
    case 'plan_accepted':
      return carryOver(dispatcher, action.from, action.text);
    case 'branched':
      return followBranch(dispatcher, { from: action.from, at: action.since, isInSameFolder: true });
  }
}

/**
 * Returns the function that answers the messages of one turn. A failure becomes a reply, and the user is told of it
 * once.
 */
function createModuleServer(checkCalls: CheckCalls): (message: Message) => Promise<Reply> {
  const requests: ModelRequest[] = [];
  return async (message) => {
    const { id, project, cwd, hasPlanTool, settings, addedFolders, ...facts } = message.session;
    const module = { hasPlanTool, settings, addedFolders, checkCalls, requests };
    const host = new ClaudeHost({ ...facts, project, module, pid: process.ppid });
    for (const action of message.actions) if (action.type === 'request') requests.push(action.request);
    try {
      if (!isAtLeast(process.versions.node, OLDEST_NODE)) throw new UserError(oldNode(process.versions.node));
      const dispatcher = new Dispatcher({ host, id, project, cwd, headless: isScriptSession() });
      for (const action of message.actions) await dispatchAction(dispatcher, action, message.session);
      return dispatcher.reply;
    } catch (error) {
      const text = error instanceof UserError ? error.message : `A prewalk hook failed: ${messageOf(error)}`;
      const mustTell = recordError(host.home, id, text) || message.actions.some(({ type }) => type === 'command');
      return { ...emptyReply(), failed: true, notices: mustTell ? [text] : [] };
    }
  };
}

/** Answers lines on standard input until the module closes it. */
export async function serveModule(): Promise<void> {
  const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  const write = (message: NodeMessage): void => void process.stdout.write(`${JSON.stringify(message)}\n`);
  const serve = createModuleServer(async (check) => {
    write({ check });
    return JSON.parse((await lines.next()).value);
  });
  for (let line = await lines.next(); !line.done; line = await lines.next())
    write({ reply: await serve(JSON.parse(line.value)) });
}
