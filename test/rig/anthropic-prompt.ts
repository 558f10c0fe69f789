// Flattens a request to Anthropic's Messages API into one list of blocks, as its cache and its thinking check see it.
import { createHash } from 'node:crypto';

export interface Breakpoint {
  ttl?: '5m' | '1h';
}

export interface Block {
  type: string;
  id?: string;
  name?: string;
  text?: string;
  thinking?: string;
  signature?: string;
  input?: object;
  cache_control?: Breakpoint;
  defer_loading?: boolean;
}

type Content = string | Block[];

export interface MessagesBody {
  model: string;
  tools?: Block[];
  system?: Content;
  messages: { role: string; content: Content }[];
  thinking?: { type: string; block_binding?: { prefix_mismatch_behavior?: string } };
  cache_control?: Breakpoint;
}

/** The prompt up to and including one block. */
export interface Prefix {
  block: Block;
  /** Where the block is in the request, as the vendor's errors name it. */
  path: string;
  /** Identifies this prefix in this model's cache. */
  cacheKey: string;
  /**
   * Identifies this prefix without its thinking. A thinking block is valid only after the prefix that it was written
   * for.
   */
  binding: string;
  /** The block's place for the cache's look-back, in which consecutive tool calls or results count as one. */
  position: number;
  tokens: number;
}

const CHARACTERS_PER_TOKEN = 4;

export const isThinking = ({ type }: Block): boolean => type === 'thinking' || type === 'redacted_thinking';

export const tokensIn = (text: string): number => text.length / CHARACTERS_PER_TOKEN;

const blocksIn = (content: Content = []): Block[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content;

/** Returns a block as text, without its breakpoint and with its keys sorted, since neither affects the cache. */
function serialiseBlock(role: string, block: Block): string {
  const { cache_control: _breakpoint, ...rest } = block;
  return role + JSON.stringify(Object.entries(rest).sort(([a], [b]) => a.localeCompare(b)));
}

const extendHash = (key: string, text: string): string => createHash('sha1').update(key).update(text).digest('hex');

/** Returns the binding of the prefix that ends with `block`, given the binding of the one before it. */
export const bindingAfter = (binding: string, role: string, block: Block): string =>
  isThinking(block) ? binding : extendHash(binding, serialiseBlock(role, block));

/** Returns each prefix of the request, shortest first. Thinking for which `isRead` is false is left out. */
export function prefixesOf(body: MessagesBody, isRead: (thinking: Block) => boolean): Prefix[] {
  const prefixes: Prefix[] = [];
  const add = (role: string, path: string, block: Block): void => {
    if (isThinking(block) && !isRead(block)) return;
    const last = prefixes.at(-1);
    const text = serialiseBlock(role, block);
    const extendsRun = last?.block.type === block.type && ['tool_use', 'tool_result'].includes(block.type);
    prefixes.push({
      block,
      path,
      cacheKey: extendHash(last?.cacheKey ?? body.model, text),
      binding: bindingAfter(last?.binding ?? '', role, block),
      position: (last?.position ?? 0) + (extendsRun ? 0 : 1),
      tokens: (last?.tokens ?? 0) + tokensIn(text),
    });
  };
  for (const tool of body.tools ?? []) if (!tool.defer_loading) add('tool', `tools.${tool.name}`, tool);
  for (const block of blocksIn(body.system))
    if (!block.text?.startsWith('x-anthropic-billing-header')) add('system', 'system', block);
  for (const [at, { role, content }] of body.messages.entries())
    for (const [index, block] of blocksIn(content).entries()) add(role, `messages.${at}.content.${index}`, block);
  return prefixes;
}
