// Claude Code as the hooks module sees it, with a script in place of the Node process.
import { register } from '../../claude-code/src/module/register.ts';
import { freshState, state } from '../../claude-code/src/module/state.ts';
import { emptyReply } from '../../shared/runtime/reply.ts';

/** The note of a run. With `agent`, null for the root, that loop's requests belong to the executor. */
export const running = (agent = undefined, more = {}) => ({
  hears: 'run',
  takes_plan: true,
  loan: null,
  outbox: [],
  pin: agent === undefined ? null : { agent, model: 'cheap', effort: 'low', confirmed: 'cheap', window: null },
  ...more,
});

/** Lets everything happen that is not waiting for the test. */
export async function settled() {
  for (let rounds = 0; rounds < 20; rounds++) await new Promise(setImmediate);
}

/** A reply that Node gives only when the test says so. */
export function heldReply() {
  const held = {};
  held.promise = new Promise((resolve) => Object.assign(held, { resolve }));
  return held;
}

export class FakeEngine {
  note = running();
  root = '/plugin';
  env = { HOME: '/home' };
  files = {};
  /** When each file was last written. */
  times = {};
  /** The values that the host keeps with the conversation. */
  kept = {};
  /** Node's replies, in order, by the name of an event or of a report that comes with one. One may set a new `note`. */
  replies = {};
  /** What a subagent does in each of its turns. It gives its last message. */
  agentTurns = [];
  spawnRefusal = null;
  keepsAgents = true;
  shell = async () => ({ result: {} });
  usersStopHook = () => ({});

  /** What Node has been sent: each report, and then the event that carried it. */
  heard = [];
  tools = new Set(['Bash']);
  processes = [];
  requests = [];
  spawns = [];
  sent = [];
  hostCalls = [];
  appended = [];
  logged = [];
  timers = new Set();
  escape = new AbortController();
  hooks = {};

  constructor(traits = {}) {
    Object.assign(this, traits);
    Object.assign(state, freshState());
    register((name, ...rest) => Object.assign(this.hooks, { [name]: rest.at(-1) }));
  }

  heardOf(type) {
    return this.heard.filter((each) => each.type === type);
  }

  async node(payload) {
    const { module, ...event } = JSON.parse(payload);
    const news = [...module.queued, { ...event, type: event.hook_event_name }];
    this.heard.push(...news);
    const scripted = news.map(({ type }) => this.replies[type]).find((list) => list?.length);
    const { note = this.note, ...reply } = (await scripted?.shift()) ?? {};
    const started = news.find(({ type }) => type === 'shift_started');
    this.note = started ? running(started.agent) : note;
    return `${JSON.stringify({ ...emptyReply(), text: '', toolInput: null, ...reply })}\n`;
  }

  wake(agentId) {
    const turn = this.agentTurns.shift();
    if (!turn) return;
    setImmediate(async () => {
      await this.step(agentId);
      const answer = typeof turn === 'string' ? turn : await turn(agentId);
      await this.fire('turn.complete', { agentId, reason: 'answer', answer });
    });
  }

  $ = {
    plugin: Object.defineProperty({}, 'root', { get: () => this.root }),
    session: {
      id: async () => 'session',
      root: async () => '/project',
      cwd: async () => '/project',
      model: async () => 'strong',
      version: async () => ({ version: '2.1.358' }),
      append: async ({ message }) => this.appended.push(message.content[0].text),
      send: async ({ to, text }) => {
        if (!this.keepsAgents) return { isDelivered: false };
        this.sent.push([to.agentId, text]);
        this.wake(to.agentId);
        return { isDelivered: true };
      },
    },
    env: {
      get: async (name) => this.env[name],
      set: async (name, value) => Object.assign(this.env, { [name]: value }),
    },
    fs: {
      exists: async (path) => (path.endsWith('/session') ? this.note !== null : path in this.files),
      read: async (path) => (path.endsWith('/session') ? JSON.stringify(this.note) : this.files[path]),
      stat: async (path) => (path in this.times ? { mtimeMs: this.times[path] } : Promise.reject(new Error('ENOENT'))),
    },
    process: {
      run: async (argv, { stdin }) => {
        this.processes.push({ argv, isOpen: false });
        return { stdout: await this.node(stdin) };
      },
      open: async ({ argv }) => {
        // Only the process that holds a check's output speaks first.
        const isHolder = argv.includes('--');
        return {
          token: this.processes.push({ argv, isOpen: true, ...(isHolder && { isHolder, output: 'ready\n' }) }) - 1,
        };
      },
      send: async ({ token, text }) => {
        if (!this.processes[token].isOpen) throw new Error('broken pipe');
        this.processes[token].output = this.processes[token].isHolder ? '/tasks/b1.output\n' : this.node(text);
      },
      read: async ({ token }) => {
        const text = await (this.processes[token].output ?? new Promise(() => {}));
        return this.processes[token].isOpen ? { stream: 'stdout', text } : { exit: {} };
      },
      close: async ({ token }) => Object.assign(this.processes[token], { isOpen: false }),
    },
    agent: {
      spawn: async (order) => {
        if (this.spawnRefusal) return { deny: this.spawnRefusal };
        const agentId = `fork-${this.spawns.push(order)}`;
        this.wake(agentId);
        return { agentId };
      },
      call: async (call) => {
        this.hostCalls.push(call);
        return this.shell(call);
      },
    },
    tool: {
      list: async () => [...this.tools].map((name) => ({ name })),
      check: async () => ({ decision: 'allow' }),
      register: async ({ name }) => {
        this.tools.add(`mcp__prewalk__${name}`);
        return { dispose: async () => this.tools.delete(`mcp__prewalk__${name}`) };
      },
    },
    clock: {
      after: (_ms, work) => {
        this.timers.add(work);
        return { cancel: () => this.timers.delete(work) };
      },
      sleep: async () => {},
    },
    ui: { status: () => {}, log: (line) => this.logged.push(line) },
    prompt: { submit: async () => {}, fill: async () => {} },
    state: {
      get: async ({ key }) => ({ value: this.kept[key] }),
      set: async ({ key }, value) => Object.assign(this.kept, { [key]: value }),
    },
    command: { register: async () => {} },
  };

  /** `next` is what the host and the user's hooks would do. */
  fire(name, event, next = async (same) => same) {
    const bound = Object.assign((e) => next(e), { signal: this.escape.signal, event: name });
    const hook = this.hooks[name] ?? this.hooks[name.replace(/\w+$/, '*')];
    return hook(this.$, event, bound);
  }

  /** A turn of the root's, after its first request. */
  async inTurn() {
    await this.fire('turn.start', {});
    await this.step();
    return this;
  }

  /** Gives the answer, which is a model's only if `requests` has grown. */
  async step(agentId = undefined) {
    const { requests } = this;
    const stream = this.fire('turn.step', { turnId: 't', index: 0, model: 'strong', agentId }, async function* (e) {
      requests.push({ agent: e.agentId ?? null, model: e.model, effort: e.effort });
      yield { kind: 'text', text: 'From a model.' };
      return { answer: 'From a model.', toolUses: [], usage: { model: e.model } };
    });
    for (;;) {
      const { done, value } = await stream.next();
      if (done) return value.answer;
    }
  }

  call(tool, input, agentId = undefined, run = () => {}) {
    return this.fire('tool.call', { tool, tool_use_id: 'toolu_1', agentId, ...input }, async () => {
      run();
      return { result: {} };
    });
  }

  stop(message = 'Planned.') {
    const event = { hook_event_name: 'Stop', last_assistant_message: message };
    return this.fire('classic.Stop', event, async (e) => this.usersStopHook(e));
  }

  type(text, facts = {}) {
    return this.fire('prompt.submit', { text, origin: { kind: 'composer' }, ...facts });
  }
}
