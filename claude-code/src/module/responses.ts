// Builds the responses that the host sees: one that the module makes up, or a model's own with something added.
import { withoutMarkers } from '../../../shared/plan/markers.ts';
import { WORK_TOOL_NAME } from '../names.ts';
import type { Call, Chunk, Response, Step, StepResult } from './api.ts';
import { type Purpose, state } from './state.ts';

export type OwnCall = Call & { id: string };

/** What the module says in a model's place, or adds to what a model has said. */
export interface Addition {
  text?: string;
  calls?: OwnCall[];
}

type StopChunk = Chunk & { kind: 'stop' };

const MARKER_START = 'PREWALK_';

/** Returns a call to put into a conversation. The host applies the user's rules and hooks to it as to a model's. */
export function makeCall(call: Call, purpose: Purpose): OwnCall {
  const id = `toolu_prewalk${crypto.randomUUID().replaceAll('-', '').slice(0, 16)}`;
  state.ownCalls.set(id, purpose);
  return { ...call, id };
}

export const makeWorkCall = (purpose: Purpose): OwnCall => makeCall({ tool: WORK_TOOL_NAME, input: {} }, purpose);

/** Returns the call that brings instructions to a model, if there are any. Only a call can add to a turn under way. */
export const callsToInstruct = (instructions: string[]): OwnCall[] =>
  instructions.length > 0 ? [makeWorkCall({ kind: 'instruct', instructions })] : [];

function* chunksOfCalls(calls: OwnCall[], firstIndex: number): Generator<Chunk> {
  for (const [at, { id, tool, input }] of calls.entries()) {
    yield { kind: 'tool', index: firstIndex + at, id, name: tool };
    yield { kind: 'input', index: firstIndex + at, json: JSON.stringify(input) };
  }
}

const toolUsesOf = (calls: OwnCall[]): StepResult['toolUses'] =>
  calls.map(({ tool, input }) => ({ name: tool, input }));

/** Answers a step with no model request. */
export async function* makeUpResponse({ turnId, index }: Step, { text = '', calls = [] }: Addition): Response {
  const stopReason = calls.length > 0 ? 'tool_use' : 'end_turn';
  if (text) yield { kind: 'text', index: 0, text };
  yield* chunksOfCalls(calls, text ? 1 : 0);
  yield { kind: 'stop', stopReason, usage: null };
  return { turnId, index, answer: text, toolUses: toolUsesOf(calls), stopReason, usage: null };
}

/** Passes a text block on as it streams, and holds back whatever may turn out to be a line with a marker. */
class TextBlock {
  readonly index: number;
  private written = '';
  private shown = 0;

  constructor(index: number) {
    this.index = index;
  }

  /** Takes the next piece, and returns the text that can be shown now. */
  add(piece: string): string {
    this.written += piece;
    const marker = this.written.indexOf(MARKER_START, this.shown);
    const lineStart = this.written.lastIndexOf('\n', marker < 0 ? Infinity : marker);
    const end = Math.max(this.shown, this.written.slice(0, Math.max(0, lineStart)).trimEnd().length);
    const text = this.written.slice(this.shown, end);
    this.shown = end;
    return text;
  }

  /** Returns what was held back. */
  finish(hidesMarkers: boolean): string {
    const rest = this.written.slice(this.shown);
    if (!hidesMarkers || !rest.includes(MARKER_START)) return rest;
    const cleaned = withoutMarkers(rest.trimStart());
    return cleaned && rest.slice(0, rest.length - rest.trimStart().length) + cleaned;
  }
}

export interface Listener {
  /** Whether the host must see nothing of the response until `onStop` has returned. */
  holdsAll: boolean;
  onText(text: string): void;
  /** Is given the model's whole text, with its markers, before the host learns that the response has ended. */
  onStop(stop: StopChunk, text: string): Promise<Addition>;
}

/**
 * Passes a model's response on without its markers, and adds what the listener asks for at its end. Added text joins
 * the model's last block, because `claude -p` prints only that one.
 */
export async function* relayResponse(response: Response, listener: Listener): Response {
  const ready: Chunk[] = [];
  /** The host's own chunks that follow a text, one of which ends its block. */
  const afterText: Chunk[] = [];
  let block: TextBlock | null = null;
  let [written, shown, blockText, nextIndex] = ['', '', '', 0];
  let added: Addition = {};
  const say = (index: number, text: string): void => {
    if (text) ready.push({ kind: 'text', index, text });
    shown += text;
    blockText += text;
  };
  const endBlock = (hidesMarkers: boolean, closing = ''): void => {
    if (block) say(block.index, block.finish(hidesMarkers));
    if (blockText) listener.onText(blockText);
    if (closing) say(block?.index ?? nextIndex++, blockText ? `\n\n${closing}` : closing);
    ready.push(...afterText.splice(0));
    [block, blockText] = [null, ''];
  };
  try {
    for (;;) {
      const item = await response.next();
      if (item.done) {
        endBlock(true);
        yield* ready;
        const { toolUses, stopReason } = item.value;
        const calls = toolUsesOf(added.calls ?? []);
        return {
          ...item.value,
          answer: shown,
          toolUses: [...toolUses, ...calls],
          stopReason: calls.length > 0 ? 'tool_use' : stopReason,
        };
      }
      const chunk = item.value;
      if ('index' in chunk) nextIndex = Math.max(nextIndex, chunk.index + 1);
      if (chunk.kind === 'text') {
        if (block && block.index !== chunk.index) endBlock(true);
        block ??= new TextBlock(chunk.index);
        written += chunk.text;
        say(chunk.index, block.add(chunk.text));
      } else if (chunk.kind === 'engine') (block ? afterText : ready).push(chunk);
      else if (chunk.kind === 'stop') {
        added = await listener.onStop(chunk, written);
        const { text, calls = [] } = added;
        // The host would ask again for a last message that is empty.
        const isBlank = written !== '' && calls.length === 0 && withoutMarkers(written) === '';
        endBlock(true, text || (isBlank && chunk.stopReason === 'end_turn' ? 'Done.' : ''));
        ready.push(...chunksOfCalls(calls, nextIndex), calls.length > 0 ? { ...chunk, stopReason: 'tool_use' } : chunk);
      } else {
        // Thinking is bound to the text before it, which must therefore stay as the model wrote it.
        endBlock(chunk.kind !== 'thinking');
        ready.push(chunk);
      }
      if (!listener.holdsAll) yield* ready.splice(0);
    }
  } finally {
    await response.return(undefined as never);
  }
}
