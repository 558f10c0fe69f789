// Moves a conversation to the executor's own server: a copy of the transcript, and none of the planner's credentials.

import { readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Provider } from '../../../shared/machine/state/settings.ts';
import { type ModelChoice, vendorOf } from '../../../shared/models.ts';
import { UserError } from '../../../shared/system/errors.ts';
import { isObject, parseJson } from '../../../shared/system/files.ts';
import { ALIASES, aliasVariable } from '../features.ts';
import { SettingsFiles } from '../settings.ts';

/** Variables that carry a credential, or that would send requests somewhere else, or pass the server off as Anthropic's. */
const PLANNER_VARIABLES =
  /^(?:ANTHROPIC_|_CLAUDE_CODE_ASSUME_|CLAUDE_CODE_(?:OAUTH_|USE_|API_KEY_|CLIENT_|EXTRA_BODY|SUBAGENT_MODEL)|AWS_BEARER_TOKEN_BEDROCK)/;

/** The host falls back to the user's login when it is given no key, so a keyless server gets this one. */
const NO_KEY = 'prewalk-no-key';

/**
 * The smallest context window that works. Claude Code's prompt and tools take about 13,000 tokens, and it keeps more
 * free for compacting.
 */
export const LEAST_WINDOW = 64_000;
const LONGEST_ANSWER = 32_000;

type ServedModel = ModelChoice & { window: number | undefined };

/**
 * Returns the variables that keep requests simple enough for a local server. Claude Code would otherwise treat an
 * unknown model as its newest, with every feature and a million tokens.
 */
function variablesForPlainRequests({ model, effort, window }: ServedModel): Record<string, string> {
  return {
    // Many chat templates refuse a system message that is not the first.
    CLAUDE_CODE_MODEL_CAPABILITIES: '-mid_conv_system',
    CLAUDE_CODE_EFFORT_LEVEL: effort ?? 'unset',
    ...(vendorOf(model) !== 'anthropic' && { CLAUDE_CODE_DISABLE_THINKING: '1' }),
    // vLLM counts the longest answer against the window.
    ...(window && { CLAUDE_CODE_MAX_OUTPUT_TOKENS: String(Math.min(Math.floor(window / 4), LONGEST_ANSWER)) }),
    // A smaller window is not passed on, since the host would at once compact away what the planner has read.
    ...(window && window >= LEAST_WINDOW && { CLAUDE_CODE_MAX_CONTEXT_TOKENS: String(window) }),
  };
}

export function serverOf(provider: Provider): { url: string; key: string } {
  if (typeof provider === 'string') {
    throw new UserError('For Claude Code, executor_provider is { "base_url": "http://…", "api_key_env": "NAME" }.');
  }
  const key = provider.api_key_env === null ? NO_KEY : process.env[provider.api_key_env];
  if (!key) throw new UserError(`executor_provider reads its key from ${provider.api_key_env}, which is not set.`);
  return { url: provider.base_url.replace(/(?:\/v1)?\/?$/, ''), key };
}

/**
 * Returns the variables to set, both in the environment and in the settings, since settings files beat the environment.
 * `givenEnv` holds those that the user's own --settings sets.
 */
export function variablesForServer(
  provider: Provider,
  served: ServedModel,
  givenEnv: Record<string, unknown>,
  project: string,
): Record<string, string> {
  const { url, key } = serverOf(provider);
  const inFiles = new SettingsFiles(project).all('env').map(({ value }) => value);
  const names = [process.env, givenEnv, ...inFiles].flatMap(Object.keys);
  return {
    ...Object.fromEntries(names.filter((name) => PLANNER_VARIABLES.test(name)).map((name) => [name, ''])),
    ...Object.fromEntries(ALIASES.map((alias) => [aliasVariable(alias), served.model])),
    ...variablesForPlainRequests(served),
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: key,
    ANTHROPIC_AUTH_TOKEN: key,
  };
}

type Row = Record<string, unknown>;

const LINKS = ['parentUuid', 'logicalParentUuid', 'leafUuid'];

const isThinking = (block: unknown): boolean =>
  isObject(block) && ['thinking', 'redacted_thinking'].includes(String(block.type));

/**
 * Removes the thinking blocks. Rows form a chain, so when a row held nothing else, its children are linked to its
 * parent.
 */
function withoutThinking(rows: Row[]): Row[] {
  const parentOfDropped = new Map<unknown, unknown>();
  return rows.flatMap((row): Row[] => {
    for (const link of LINKS) if (parentOfDropped.has(row[link])) row[link] = parentOfDropped.get(row[link]);
    const { message, uuid } = row;
    if (!isObject(message) || !Array.isArray(message.content) || !message.content.some(isThinking)) return [row];
    const content = message.content.filter((block) => !isThinking(block));
    if (content.length > 0) return [{ ...row, message: { ...message, content } }];
    if (uuid) parentOfDropped.set(uuid, row.parentUuid);
    return [];
  });
}

/** Writes the copy beside the original, without `instructions` or any thinking, and returns its session id. */
export function copyTranscript(log: string, instructions: string[]): string {
  const id = crypto.randomUUID();
  let text = readFileSync(log, 'utf8').replaceAll(`"${basename(log, '.jsonl')}"`, `"${id}"`);
  // The API refuses an empty text block, which an instruction could otherwise leave behind.
  for (const each of instructions)
    text = text.replaceAll(JSON.stringify(each).slice(1, -1), '(The planning instruction was here.)');
  const rows = text.split('\n').map(parseJson).filter(isObject);
  const copy = withoutThinking(rows).map((row) => `${JSON.stringify(row)}\n`);
  writeFileSync(join(dirname(log), `${id}.jsonl`), copy.join(''), { mode: 0o600, flag: 'wx' });
  return id;
}
