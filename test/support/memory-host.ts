// A host, a store and snapshots in memory. It answers the machine's effects as the runtime and an adapter would.

import { DEFAULT_SETTINGS } from '../../shared/config/defaults.ts';
import type { Effect, Ending } from '../../shared/machine/effects.ts';
import type { Arming, EventOf, Input, ShellCall, ToolCall } from '../../shared/machine/events.ts';
import { fingerprintCall } from '../../shared/machine/facts/repeats.ts';
import type { HostSupport, SubagentSupport } from '../../shared/machine/facts/routes.ts';
import { filesToCompare, mayWrite, needsSnapshot } from '../../shared/machine/facts/snapshots.ts';
import type { Run } from '../../shared/machine/state/run.ts';
import { IDLE_SESSION, type Session, type SessionStep, type StayReason } from '../../shared/machine/state/session.ts';
import type { Settings } from '../../shared/machine/state/settings.ts';
import { transition } from '../../shared/machine/transition.ts';
import type { ModelChoice } from '../../shared/models.ts';
import type { PlanForm } from '../../shared/prompts/planner.ts';
import type { EffectResult, Reply } from '../../shared/runtime/reply.ts';
import { addToReply, emptyReply, hasWork, textForUser } from '../../shared/runtime/reply.ts';
import { replyToEffect } from '../../shared/runtime/wording.ts';
import { MemoryProject } from './memory-project.ts';

type Usable = Extract<SubagentSupport, { inherits: boolean }>;

/** A fork that the planner starts with a call, as on Codex. */
export const BY_PLANNER: Usable = { unpinned: null, appliesEffort: true, inherits: true };
/** A fork that the adapter starts, as Claude Code's module does. */
export const DIRECT: Usable = { ...BY_PLANNER, direct: true };
export const OWN: ModelChoice = { model: 'strong', effort: 'high' };

export const support = (model = 'cheap', changes: Partial<HostSupport> = {}): HostSupport => ({
  executor: { model, effort: null, resolved: model },
  refusal: null,
  known: true,
  defaultEffort: null,
  warnings: [],
  forbidden: null,
  spawn: DIRECT,
  reachesProvider: false,
  alternative: 'another',
  hostPid: null,
  contextWindow: null,
  ...changes,
});

const MOST_EFFECTS_OF_ONE_ACTION = 200;

export class MemoryHost {
  session: Session = IDLE_SESSION;
  project = new MemoryProject();
  at = 1000;
  /** The model that the root conversation is on. */
  model = OWN.model;
  stayed: StayReason[] = [];
  /** The checks that the host has run with no model request. */
  ran: string[] = [];
  ending: Ending | null = null;
  /** What the latest action led to: the effects, and the replies to them. */
  effects: Effect[] = [];
  replies: Reply[] = [];

  /** Whether the host can be made to call its own shell tool. */
  runner = true;
  /** What the host's shell does with a line in place of running it. With null it never answers. */
  outcomes: Record<string, ShellCall['status'] | null> = {};
  /** What a line prints, where a test cares. */
  outputs: Record<string, string> = {};
  supported: Partial<HostSupport> = {};
  planForm: PlanForm = 'tool';
  /** Whether a subagent waits for the test to start it. */
  holdsAttempts = false;
  /** Why the host will not start a subagent for the adapter. */
  refusesAgents: string | null = null;
  keptBecause: string | null = null;
  routinePays = true;
  /** The user's prompts, as the host's log has them. */
  userPrompts: string[] = [];
  /** The review's own tests turn it on. */
  presets: Partial<Settings> = { review: false };

  get run(): Run | null {
    return this.session.run;
  }

  get toUser(): string {
    return this.replies
      .flatMap((reply) => textForUser(reply) || [])
      .map((text) => `${text}\n`)
      .join('');
  }

  get toModel(): string {
    const texts = this.replies.flatMap(({ instructions, denial, agent }) =>
      [...instructions, denial ?? [], agent?.brief ?? []].flat(),
    );
    return texts.map((text) => `${text}\n`).join('');
  }

  supportFor(model = this.run?.executor.model): HostSupport {
    return support(model, this.supported);
  }

  arming(settings: Partial<Settings> = {}): Arming {
    const supported = this.supportFor('cheap');
    const config = { ...DEFAULT_SETTINGS, executor: supported.executor, ...this.presets, ...settings };
    const planner = this.model === OWN.model ? OWN : { model: this.model, effort: null };
    return { id: `run-${this.at}`, project: '/project', config, planner, support: supported, log: null };
  }

  /** Starts the record of effects afresh. */
  act(work: () => void): this {
    Object.assign(this, { effects: [], replies: [] });
    work();
    return this;
  }

  /** Each write to the store. */
  stored({ session, effects }: SessionStep): void {
    this.session = session;
    this.effects.push(...effects);
    for (const effect of effects) if (effect.type === 'archive') this.ending = effect.ending;
    if (this.effects.length > MOST_EFFECTS_OF_ONE_ACTION) throw new Error('The machine is in a loop.');
  }

  private perform(effect: Effect): EffectResult {
    const { run, project, keptBecause, routinePays, userPrompts } = this;
    const answer = (input: Input): EffectResult => ({ answers: [input] });
    switch (effect.type) {
      case 'prepare':
        return answer({ type: 'prepared', support: this.supportFor(effect.executor.model), project: '/project' });
      case 'request_launch':
        return { instructions: [`Launch ${effect.token}`] };
      case 'inspect':
        return run ? answer({ type: 'inspected', ...project.inspect(run.files) }) : {};
      case 'count_changes':
        return answer({
          type: 'changes_counted',
          files: Object.values(project.writtenAt).filter((at) => at >= effect.since).length,
        });
      case 'count_stayed':
        this.stayed.push(effect.reason);
        return {};
      case 'consider_auto': {
        const { proposal, task } = effect;
        const job = proposal && { proposal, task: task ?? userPrompts.at(-1) ?? '', read: [], keptBecause };
        return answer({ type: 'auto_considered', ...this.arming(), routinePays, job });
      }
      case 'settle_receipt':
        return answer({ type: 'receipt_settled' });
      default: {
        const speech = { prefix: '/', headless: false, planForm: this.planForm, planCall: null };
        return replyToEffect(effect, run, speech, { userPrompts, changes: run && project.changesForReview(run.files) });
      }
    }
  }

  private handle(input: Input, audible: boolean, reply: Reply): void {
    const { session } = this;
    const snapshot = needsSnapshot(session, input)
      ? this.project.snapshot(filesToCompare(session, input), input, this.at)
      : null;
    this.at += 10;
    const step = transition(session, { ...input, snapshot, at: this.at, token: `token-${this.at}`, audible });
    this.stored(step);
    for (const effect of step.effects) {
      const { answers = [], ...said } = this.perform(effect);
      addToReply(reply, said);
      for (const next of answers) this.handle(next, audible, reply);
    }
  }

  /** Reports an event, and then does what the reply asks, as an adapter or a planner would. Returns the last reply. */
  dispatch(input: Input): Reply {
    if (input.type === 'user_prompt') this.userPrompts.push(input.text);
    const reply = emptyReply();
    this.handle(input, !('agent' in input) || input.agent === null, reply);
    this.replies.push(reply);
    if (reply.checks && input.type === 'stopped') return this.runChecks(reply.checks.lines, input) ?? reply;
    if (this.holdsAttempts) return reply;
    if (reply.agent) this.startAgent(reply.agent.token);
    const token = /Launch (token-\d+)/.exec(reply.instructions.join())?.[1];
    if (token) {
      this.dispatch({ type: 'launch_requested', launchToken: token, call: `call-${token}`, agent: null });
      this.dispatch({ type: 'agent_started', attemptToken: token, agent: `agent-${token}`, turn: null, log: null });
    }
    return reply;
  }

  /** Reports the end of a turn. The root then gets whatever is due, unless a model has been given more to do. */
  dispatchTurnEnd(input: Input): void {
    if (!hasWork(this.dispatch(input))) this.dispatch({ type: 'root_free', canEndTurn: true });
  }

  /** Reports a call before and after `perform`, which changes the files and says how a command ended. */
  dispatchCall(agent: string | null, facts: Partial<ToolCall>, perform: () => Partial<ShellCall> | undefined): void {
    const call = {
      call: `call-${this.at}`,
      fingerprint: '',
      shell: null,
      read: [],
      wrote: [],
      mayWrite: true,
      job: null,
      ...facts,
    };
    const command = call.shell?.command ?? null;
    const request = {
      agent,
      call: call.call,
      command,
      wrote: call.wrote,
      mayWrite: mayWrite(call),
      searchesWeb: false,
    };
    this.dispatch({ type: 'tool_requested', ...request });
    const ended = perform();
    const shell = call.shell && { ...call.shell, ...ended };
    const fingerprint =
      facts.fingerprint ?? fingerprintCall('tool', [command, call.read, call.wrote], shell?.output ?? '');
    this.dispatch({ type: 'tool_finished', agent, ...call, shell, fingerprint });
  }

  private startAgent(attemptToken: string): void {
    const { refusesAgents: text } = this;
    if (text) this.dispatchTurnEnd({ type: 'agent_refused', attemptToken, text });
    else this.dispatch({ type: 'agent_started', attemptToken, agent: `fork-${attemptToken}`, turn: null, log: null });
  }

  outputOf(line: string): Pick<ShellCall, 'output' | 'outputFile'> {
    const output = this.outputs[line] ?? `output of ${line}`;
    return { output, ...(output.length > 4000 && { outputFile: '/outputs/1' }) };
  }

  /** Runs the checks in the stopped model's thread, and reports its stop again. Null where a check never ends. */
  private runChecks(
    lines: string[],
    stop: Omit<EventOf<'stopped'>, 'at' | 'token' | 'audible' | 'snapshot'>,
  ): Reply | null {
    for (const command of lines) {
      const outcome = this.outcomes[command];
      if (outcome === null) return null;
      if (outcome !== 'refused') this.ran.push(command);
      const shell = { command, folder: stop.cwd, status: 'passed' as const, ...this.outputOf(command) };
      this.dispatchCall(stop.agent, { shell }, () => ({
        status: outcome ?? (this.project.passes(command) ? 'passed' : 'failed'),
      }));
    }
    return this.dispatch(stop);
  }
}
