// Builds the responses that the host gets for a step. A response is either made up, with no model request, or a model's
// own with the markers taken out and text or calls added at its end.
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

/** How the ids begin of the calls that the module puts into a conversation. */
export const OWN_CALL_PREFIX = 'toolu_prewalk';

const MARKER_START = 'PREWALK_';

/** Returns a call to put into a conversation. The host applies the user's rules and hooks to it as to a model's. */
export function makeCall(call: Call, purpose: Purpose): OwnCall {
  const id = `${OWN_CALL_PREFIX}${crypto.randomUUID().replaceAll('-', '').slice(0, 16)}`;
  state.ownCalls.set(id, purpose);
  return { ...call, id };
}

export const makeWorkCall = (purpose: Purpose): OwnCall => makeCall({ tool: WORK_TOOL_NAME, input: {} }, purpose);

/** Returns a `work` call that gives a model these instructions, if there are any. A turn goes on only after a call. */
export const makeInstructionCalls = (instructions: string[]): OwnCall[] =>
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

export interface ResponseListener {
  /** Whether the host must see nothing of the response until `onStop` has returned. */
  holdsAll: boolean;
  /** Receives each finished block of text, as the user sees it. */
  onText(text: string): void;
  /** Receives the model's whole text, markers included, before the host learns that the response has ended. */
  onStop(stop: StopChunk, text: string): Promise<Addition>;
}

/**
 * Passes a model's response on without its markers, and adds what the listener asks for at its end. Added text joins
 * the model's last block, because `claude -p` prints only that one.
 */
export async function* relayResponse(response: Response, listener: ResponseListener): Response {
  /** The chunks that can go to the host. */
  const ready: Chunk[] = [];
  /** The host's own chunks that came after a text. One of them closes the block, so they wait until it is complete. */
  const afterText: Chunk[] = [];
  let block: TextBlock | null = null;
  /** All the text as the model wrote it, all of it as the host gets it, and what the host has of the current block. */
  let written = '';
  let shown = '';
  let blockText = '';
  let nextIndex = 0;
  let added: Addition = {};
  const emitText = (index: number, text: string): void => {
    if (text) ready.push({ kind: 'text', index, text });
    shown += text;
    blockText += text;
  };
  const endBlock = (hidesMarkers: boolean, closing = ''): void => {
    if (block) emitText(block.index, block.finish(hidesMarkers));
    if (blockText) listener.onText(blockText);
    if (closing) emitText(block?.index ?? nextIndex++, blockText ? `\n\n${closing}` : closing);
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
        emitText(chunk.index, block.add(chunk.text));
      } else if (chunk.kind === 'engine') (block ? afterText : ready).push(chunk);
      else if (chunk.kind === 'stop') {
        added = await listener.onStop(chunk, written);
        const { text, calls = [] } = added;
        // A message that held only a marker would now be empty, and the host would ask the model again. "Done." fills
        // it.
        const isBlank = written !== '' && calls.length === 0 && withoutMarkers(written) === '';
        endBlock(true, text || (isBlank && chunk.stopReason === 'end_turn' ? 'Done.' : ''));
        ready.push(...chunksOfCalls(calls, nextIndex), calls.length > 0 ? { ...chunk, stopReason: 'tool_use' } : chunk);
      } else {
        // The API checks a thinking block against the text before it, so that text must keep its markers.
        endBlock(chunk.kind !== 'thinking');
        ready.push(chunk);
      }
      if (!listener.holdsAll) yield* ready.splice(0);
    }
  } finally {
    await response.return(undefined as never);
  }
}
