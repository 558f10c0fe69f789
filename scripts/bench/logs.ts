// Measures how reading the hosts' logs scales. It runs the estimate, whose reader also serves receipts and reports.
import { join } from 'node:path';
import { COMMAND_LINE } from '../../test/rig/rig.ts';
import { Sandbox, writeFiles } from '../../test/rig/sandbox.ts';
import { type Figure, type Job, outputOf, peakMegabytes, timeRatio } from './measure.ts';

type Host = 'claude' | 'codex';

const MODELS = { claude: 'claude-opus-5', codex: 'gpt-5.6-sol' };
const REQUESTS_PER_TASK = 20;
/** A request's rows take about 10 kB, so a session takes 2 MB. */
const REQUESTS_PER_SESSION = 200;
const source = (lines: number): string => 'export const page = (saved) => render("settings", saved);\n'.repeat(lines);
const [RESULT, WRITTEN] = [source(66), source(20)];
const timestamp = '2026-03-10T12:00:00.000Z';

/** Every fourth request writes a file. The others run a command. */
function claudeRows(id: string, step: number, cwd: string): object[] {
  const common = { uuid: id, timestamp, cwd, sessionId: id.split('_')[0], version: '2.1.358' };
  const row = (type: string, message: object, more = {}): object => ({
    parentUuid: id,
    isSidechain: false,
    type,
    message,
    ...common,
    ...more,
  });
  const call =
    step % 4 === 3
      ? { name: 'Write', input: { file_path: `${cwd}/page.js`, content: WRITTEN } }
      : { name: 'Bash', input: { command: 'cat page.js 2>&1 | head -99' } };
  const usage = {
    input_tokens: 3,
    cache_creation_input_tokens: 400,
    cache_read_input_tokens: 15_000 + step * 400,
    output_tokens: 200,
  };
  const answer = (block: object): object =>
    row('assistant', { id, model: MODELS.claude, role: 'assistant', content: [block], usage }, { requestId: id });
  return [
    ...(step % REQUESTS_PER_TASK === 0 ? [row('user', { role: 'user', content: 'Add a page' })] : []),
    answer({ type: 'text', text: 'Next, the page.' }),
    answer({ type: 'tool_use', id, ...call }),
    row(
      'user',
      { role: 'user', content: [{ tool_use_id: id, type: 'tool_result', content: RESULT }] },
      { toolUseResult: { stdout: RESULT } },
    ),
  ];
}

function codexRows(id: string, step: number, cwd: string): object[] {
  const at = new Date(Date.parse(timestamp) + Number.parseInt(id, 10) * 1e6 + step * 5000).toISOString();
  const row = (type: string, payload: object): object => ({ timestamp: at, type, payload });
  const usage = (times: number): object => ({
    input_tokens: 40_000 * times,
    cached_input_tokens: 39_000 * times,
    output_tokens: 200 * times,
    total_tokens: 40_200 * times,
  });
  const input =
    step % 4 === 3
      ? `await tools.apply_patch(${JSON.stringify(`*** Add File: page.js\n${WRITTEN}`)})`
      : 'await tools.exec_command({"cmd":"cat page.js"})';
  const prompt = [
    row('turn_context', { model: MODELS.codex }),
    row('event_msg', { type: 'user_message', message: 'Add a page' }),
  ];
  return [
    ...(step === 0 ? [row('session_meta', { id, cwd })] : []),
    ...(step % REQUESTS_PER_TASK === 0 ? prompt : []),
    row('response_item', { type: 'custom_tool_call', name: 'exec', input }),
    row('token_usage_record', {
      response_id: id,
      model: MODELS.codex,
      usage: usage(1),
      turn_token_usage: usage(1),
      thread_token_usage: usage(step + 1),
    }),
    row('event_msg', { type: 'item_completed', item: { type: 'CommandExecution', aggregated_output: RESULT } }),
    row('response_item', { type: 'custom_tool_call_output', output: RESULT }),
    row('event_msg', { type: 'token_count', info: { total_token_usage: usage(step + 1), last_token_usage: usage(1) } }),
  ];
}

/** Writes logs of about this size, and returns how many tasks they hold. */
function writeLogs(host: Host, home: string, megabytes: number): number {
  let sessions = 0;
  for (let bytes = 0; bytes < megabytes * 2 ** 20; sessions++) {
    const project = `project-${sessions % 20}`;
    const rows = Array.from({ length: REQUESTS_PER_SESSION }, (_, step) =>
      (host === 'claude' ? claudeRows : codexRows)(`${sessions}_${step}`, step, `/home/me/${project}`),
    );
    const text = rows.flatMap((some) => some.map((row) => `${JSON.stringify(row)}\n`)).join('');
    writeFiles(home, {
      [host === 'claude' ? `projects/${project}/${sessions}.jsonl` : `sessions/2026/03/10/rollout-${sessions}.jsonl`]:
        text,
    });
    bytes += text.length;
  }
  return (sessions * REQUESTS_PER_SESSION) / REQUESTS_PER_TASK;
}

/** Writes the logs, checks that the estimate reads them whole, and gives the command that reads them. */
function prepareEstimate(host: Host, box: Sandbox, megabytes: number): Job {
  const home = join(box.root, String(megabytes));
  const tasks = writeLogs(host, home, megabytes);
  const job = {
    argv: ['node', COMMAND_LINE, 'estimate', '--host', host, '--json'],
    env: { CLAUDE_CONFIG_DIR: home, CODEX_HOME: home },
  };
  if (JSON.parse(outputOf(box, job)).tasks !== tasks) throw new Error('The estimate missed tasks.');
  return job;
}

export async function logFigures(): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const host of ['claude', 'codex'] as const) {
    const box = new Sandbox();
    try {
      const [small, large] = [prepareEstimate(host, box, 20), prepareEstimate(host, box, 200)];
      figures.push(
        [`${host}: estimate on 200 MB: peak MB`, peakMegabytes(box, large), 150],
        [`${host}: estimate: time for 200 MB over 20 MB`, timeRatio(box, large, small, 1), 11],
      );
    } finally {
      await box.close();
    }
  }
  return figures;
}
