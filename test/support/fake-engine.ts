// Stands in for Claude Code around the hooks module, and for the Node process behind it. A test says what the machine
// replies, and reads what the module reported and what it had the host do.
import { register } from '../../claude-code/src/module/register.ts';
import { resetState } from '../../claude-code/src/module/state.ts';
import { emptyReply } from '../../shared/runtime/reply.ts';

export const WORK = 'mcp__prewalk__work';
export const USAGE = {
  input_tokens: 5,
  output_tokens: 7,
  cache_read_input_tokens: 900,
  cache_creation_input_tokens: 0,
};
export const LAUNCH = { token: 'token-1', model: 'haiku', effort: 'low', inherits: true, brief: 'The whole brief' };

const NOTE = { guard: null, hears: 'run', status: null, pin: null, takes_plan: true, keeps_cache: true, items: [] };

/** Returns a model that streams these parts as the host would. Each part is a piece of text, or a chunk. */
export const streamOf = (...parts) =>
  async function* (step) {
    const stopReason = parts.some(({ kind }) => kind === 'tool') ? 'tool_use' : 'end_turn';
    const usage = { ...USAGE, model: step.model };
    yield { kind: 'engine' };
    for (const part of parts) yield typeof part === 'string' ? { kind: 'text', index: 0, text: part } : part;
    yield* [{ kind: 'engine' }, { kind: 'stop', stopReason, usage }, { kind: 'engine' }];
    return { ...step, answer: parts.join(''), toolUses: [], stopReason, usage };
  };

export class FakeEngine {
  mode = 'default';
  version = '2.1.358';
  surfaces = [];
  deniedTools = [];
  env = { CLAUDE_CONFIG_DIR: '/home' };
  files = {};
  note = { ...NOTE };
  /** The machine's replies by the type of event or action. Each is used once. */
  replies = {};
  events = [];
  requests = [];
  logged = [];
  appended = [];
  hostCalls = [];
  timers = [];
  /** The reads that are waiting on a process which prints nothing. */
  idleReads = 0;
  onAgentCall = async () => ({ text: 'done' });
  escape = new AbortController();
  private hooks = [];
  private tools = ['Bash', 'Agent', 'Read'];
  private lines = [];
  private steps = 0;

  private answer(text) {
    const events = JSON.parse(text).actions.flatMap((action) => action.events ?? action);
    this.events.push(...events);
    const parts = events.map(({ type }) => this.replies[type]?.shift());
    this.lines.push(`${JSON.stringify({ reply: Object.assign(emptyReply(), ...parts) })}\n`);
  }

  private textOf = (path) =>
    path.includes('prewalk-active') ? this.note && JSON.stringify(this.note) : this.files[path];

  $ = {
    plugin: { root: '/plugin' },
    session: {
      id: async () => 'session-1',
      root: async () => '/project',
      cwd: async () => '/project',
      model: async () => 'claude-opus-5-6',
      info: async () => ({ transcriptPath: '/log.jsonl' }),
      version: async () => ({ version: this.version }),
      surfaces: async () => this.surfaces,
      usage: async () => ({ promptCache: { ttl: '5m' } }),
      messages: async () => [{ text: 'API Error: 429' }],
      append: async ({ agentId = null, message }) => this.appended.push([agentId, message.content[0].text]),
      send: async ({ text }) => this.appended.push(['resumed', text]) && { isDelivered: true },
    },
    settings: { read: async () => ({}) },
    model: { complete: async (request) => this.hostCalls.push(request) && { usage: USAGE } },
    env: {
      get: async (name) => this.env[name],
      set: async (name, value) => Object.assign(this.env, { [name]: value }),
    },
    fs: {
      exists: async (path) => Boolean(this.textOf(path)),
      read: async (path, range) => this.textOf(path).slice(range?.offset),
      stat: async (path) => ({ size: this.textOf(path).length, mtimeMs: Date.now() }),
    },
    process: {
      open: async ({ argv }) => ({ token: argv.includes('-e') ? 'idle' : 'machine' }),
      send: async ({ text }) => this.answer(text),
      read: async ({ token }) =>
        token === 'idle' ? new Promise(() => this.idleReads++) : { stream: 'stdout', text: this.lines.shift() },
      close: async ({ token }) => token === 'idle' && this.idleReads--,
    },
    ui: {
      status() {},
      invalidate() {},
      log: (text) => this.logged.push(text),
      resolve: () => Object.fromEntries(['Box', 'Text', 'Code'].map((type) => [type, (props) => ({ type, ...props })])),
    },
    agent: {
      call: (call) => this.hostCalls.push(call) && this.onAgentCall(call),
      limits: async () => ({ isBackgroundEnabled: true }),
      list: async () => [],
    },
    tool: {
      list: async () => this.tools.filter((name) => !this.deniedTools.includes(name)).map((name) => ({ name })),
      check: async () => ({ decision: 'allow' }),
      register: async ({ name }) => {
        this.tools.push(`mcp__prewalk__${name}`);
        return { dispose: async () => this.tools.splice(this.tools.indexOf(`mcp__prewalk__${name}`), 1) };
      },
    },
    state: { get: async ({ key }) => ({ value: key === 'mode' ? this.mode : undefined }), set: async () => {} },
    command: { register: async () => {} },
    clock: {
      sleep: () => new Promise((resolve) => setTimeout(resolve, 1)),
      after: (ms, work) => {
        const timer = {
          ms,
          work,
          cancel: () => this.timers.includes(timer) && this.timers.splice(this.timers.indexOf(timer), 1),
        };
        this.timers.push(timer);
        return timer;
      },
    },
  };

  async start() {
    resetState();
    register((name, ...rest) => this.hooks.push({ name, hook: rest.pop(), matcher: rest[0] ?? {} }));
    await this.raise('session.start', {});
    return this;
  }

  get hookNames() {
    return this.hooks.map(({ name }) => name);
  }

  /** Returns the events of one type that the module has reported. */
  heard(type) {
    return this.events.filter((event) => event.type === type);
  }

  /** Runs an event through the module's hooks, down to what the host itself would do. */
  raise(name, event, host = async (given) => given) {
    const matches = ({ matcher }) => Object.entries(matcher).every(([key, value]) => event[key] === value);
    const chain = this.hooks.filter((each) => each.name === name && matches(each));
    const { signal } = this.escape;
    const from = (at) =>
      Object.assign((given) => (chain[at] ? chain[at].hook(this.$, given, from(at + 1)) : host(given)), { signal });
    return from(0)(event);
  }

  /** Runs one step, and returns what the host was given. `model` answers if the module lets the request through. */
  async step(agentId?, model = streamOf('Hello.'), fields = {}) {
    const index = this.steps++;
    const step = {
      turnId: 'turn-1',
      index,
      model: 'claude-opus-5-6',
      messageCount: 10 + 2 * index,
      agentId,
      ...fields,
    };
    const chunks = [];
    for await (const chunk of this.raise('turn.step', step, (sent) => this.requests.push(sent) && model(sent)))
      chunks.push(chunk);
    const of = (kind) => chunks.filter((chunk) => chunk.kind === kind);
    const calls = of('tool').map(({ id, name }, at) => ({
      tool: name,
      tool_use_id: id,
      agentId,
      ...JSON.parse(of('input')[at]?.json ?? '{}'),
    }));
    return {
      chunks,
      calls,
      text: of('text')
        .map(({ text }) => text)
        .join(''),
      stopReason: of('stop')[0].stopReason,
    };
  }

  call(call, result = { result: { stdout: '' }, text: '' }) {
    return this.raise('tool.call', call, async () => result);
  }

  /** Starts a subagent, and returns the input that the host got for it once the module had changed it. */
  async spawn(tool_use_id, agentId, fields = {}) {
    let started = null;
    await this.raise(
      'agent.spawn',
      { tool_use_id, prompt: 'Short', subagentType: 'fork', ...fields },
      async (given) => {
        started = given;
        return { agentId };
      },
    );
    return started;
  }

  /** Takes the main thread as far as its wait for an executor with this id. */
  async launch(agentId = 'fork-1') {
    this.replies.root_free = [{ agent: LAUNCH }];
    const [start, wait] = (await this.step()).calls;
    const started = await this.spawn(start.tool_use_id, agentId);
    return { start, wait, started, waited: this.call(wait) };
  }

  /** Ends the executor's turn and raises its report. `review` is the host's review of that report. */
  async endExecutor(agentId = 'fork-1', reason = 'answer', review = {}) {
    await this.raise('turn.complete', { agentId, reason });
    return this.raise('agent.report', { agentId }, async () => review);
  }
}
