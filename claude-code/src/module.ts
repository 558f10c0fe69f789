// Runs inside Claude Code, without Node. It holds no rule: it forwards events and does what the reply or the note says.
import type { Note } from '../../shared/store/note.ts';
import type { Engine, ModuleReply, On } from './module-api.ts';

let pendingInstruction: string | null = null;
let begunToken: string | null = null;
let sessionEffort: string | undefined;

async function readNote($: Engine): Promise<Note | null> {
  if (await $.env.get('PREWALK_HEADLESS')) return null;
  const home = (await $.env.get('CLAUDE_CONFIG_DIR')) || `${await $.env.get('HOME')}/.claude`;
  const session = await $.session.id();
  const file = `${home}/prewalk-active/${session}`;
  const note: Note | null = (await $.fs.exists(file)) ? JSON.parse(await $.fs.read(file)) : null;
  $.ui.status(note?.status ?? undefined);
  if (note) await $.env.set('PREWALK_MODULE_SESSION', session);
  return note;
}

async function forward($: Engine, event: string, fields: object): Promise<ModuleReply> {
  const session_id = await $.session.id();
  await $.env.set('PREWALK_MODULE_SESSION', session_id);
  const stdin = JSON.stringify({ hook_event_name: event, session_id, cwd: await $.session.root(), ...fields });
  const { stdout } = await $.process.run(['node', `${$.plugin.root}/dist/start.cjs`], { stdin, timeoutMs: 60_000 });
  const reply: ModuleReply = JSON.parse(stdout);
  if (!reply.answered) for (const line of reply.text.split('\n').filter(Boolean)) $.ui.log(line);
  await readNote($);
  return reply;
}

function ownModel(note: Note | null, sessionModel: string): string {
  return note?.comeback?.from.some((model) => sessionModel.startsWith(model)) ? note.comeback.own : sessionModel;
}

export function register(on: On): void {
  on('classic.PostModelSwitch', async ($, e, next) => {
    if (e.source !== 'resume' && (await readNote($))?.comeback) await forward($, 'ModuleModelChosen', {});
    return next(e);
  });

  on('session.start', async ($, e, next) => {
    await readNote($);
    return next(e);
  });

  on('command.run', async ($, e, next) => {
    if (!e.command.startsWith('prewalk:')) return next(e);
    const fields = {
      command_name: e.command,
      command_args: e.args,
      model: ownModel(await readNote($), await $.session.model()),
      session_effort: sessionEffort,
    };
    // Without Node, the command hook's gate gives the explanation.
    const reply = await forward($, 'ModuleCommand', fields).catch(() => null);
    pendingInstruction = reply?.instruction ?? null;
    if (!reply?.answered) return next(e);
    // The terminal draws an answer as Markdown; a fence keeps its columns and its punctuation.
    const [headline, ...rest] = reply.text.split('\n');
    const fenced = e.origin.kind === 'composer' && rest.length > 0;
    return {
      text: fenced ? [headline, '~~~~~~text', ...rest, '~~~~~~'].join('\n') : reply.text,
      isTextDisplayOnly: true,
    };
  });

  on('prompt.submit', (_$, e, next) => {
    if (!pendingInstruction || !e.command?.name.startsWith('prewalk:')) return next(e);
    const context = [...(e.context ?? []), pendingInstruction];
    pendingInstruction = null;
    return next({ ...e, context });
  });

  on('turn.step', async function* ($, e, next) {
    if (!e.agentId) sessionEffort = e.effort?.toString();
    const note = await readNote($);
    if (!note) return yield* next(e);
    const pin = note.pin?.agent === (e.agentId ?? null) ? note.pin : null;
    if (pin && !pin.agent && pin.token !== begunToken) {
      begunToken = pin.token;
      await forward($, 'ModuleSwapBegins', { token: pin.token });
    }
    const own_model = e.agentId ? e.model : ownModel(note, e.model);
    const routed = pin ? 'swap' : own_model === e.model ? undefined : 'comeback';
    const result = yield* next(
      routed ? { ...e, model: pin?.model ?? own_model, ...(pin?.effort && { effort: pin.effort }) } : e,
    );
    if (result.usage) {
      const { model, input_tokens, output_tokens, cache_read_input_tokens, cache_creation_input_tokens } = result.usage;
      const context_tokens = input_tokens + output_tokens + cache_read_input_tokens + cache_creation_input_tokens;
      const request = `${e.turnId}:${e.index}`;
      const reply = await forward($, 'ModuleRequest', {
        agent_id: e.agentId,
        model,
        request,
        context_tokens,
        routed,
        own_model,
      });
      if (reply.halts) await $.turn.abort({ turnId: e.turnId });
    }
    return result;
  });

  on('turn.complete', async ($, e, next) => {
    const reply = (await readNote($)) && (await forward($, 'ModuleTurnEnd', { agent_id: e.agentId, reason: e.reason }));
    if (reply?.instruction) void $.prompt.submit({ text: reply.instruction, asUser: true });
    return next(e);
  });
}
