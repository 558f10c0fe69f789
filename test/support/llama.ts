import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

/** llama.cpp's server, from LLAMA_SERVER or the PATH. */
export const llamaServer = () =>
  spawnSync('sh', ['-c', 'command -v "$0"', process.env.LLAMA_SERVER || 'llama-server'], {
    encoding: 'utf8',
  }).stdout.trim();

const u32 = (value) => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const text = (value) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);

function typed(value) {
  if (typeof value === 'string') return [u32(8), text(value)];
  if (Array.isArray(value)) return [u32(9), u32(8), u64(value.length), ...value.map(text)];
  return Number.isInteger(value) ? [u32(4), u32(value)] : [u32(6), Buffer.from(Float32Array.of(value).buffer)];
}

/** A GGUF file that llama.cpp loads: one layer, every weight zero, a token for each byte. */
export function emptyModel() {
  const width = 32;
  const bytes = Array.from({ length: 256 }, (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`);
  const tokens = ['<unk>', '<s>', '</s>', ...bytes];
  const facts = Object.entries({
    'general.architecture': 'llama',
    'llama.context_length': 131_072,
    'llama.embedding_length': width,
    'llama.feed_forward_length': width,
    'llama.block_count': 1,
    'llama.attention.head_count': 1,
    'llama.attention.layer_norm_rms_epsilon': 1e-5,
    'tokenizer.ggml.model': 'llama',
    'tokenizer.ggml.tokens': tokens,
  });
  const squares = ['attn_q', 'attn_k', 'attn_v', 'attn_output', 'ffn_gate', 'ffn_up', 'ffn_down'];
  const tensors = [
    ['token_embd', width, tokens.length],
    ...['output_norm', 'blk.0.attn_norm', 'blk.0.ffn_norm'].map((name) => [name, width]),
    ...squares.map((name) => [`blk.0.${name}`, width, width]),
  ];
  const parts = [Buffer.from('GGUF'), u32(3), u64(tensors.length), u64(facts.length)];
  for (const [key, value] of facts) parts.push(text(key), ...typed(value));
  let size = 0;
  for (const [name, ...shape] of tensors) {
    parts.push(text(`${name}.weight`), u32(shape.length), ...shape.map(u64), u32(0), u64(size));
    size += shape.reduce((product, length) => product * length, 4);
  }
  const header = Buffer.concat(parts);
  return Buffer.concat([header], Math.ceil(header.length / 32) * 32 + size);
}

/** Starts the server in the sandbox, on a free port of loopback, and returns its address. */
export async function serveLlama(box, args) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const child = box.start(llamaServer(), ['--offline', '--host', '127.0.0.1', '--port', String(port), ...args]);
  let log = '';
  for (const output of [child.stdout, child.stderr]) output.on('data', (said) => (log += said));
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/health`).catch(() => null))?.ok) {
    if (child.exitCode !== null || child.signalCode !== null) throw new Error(log);
    await sleep(50);
  }
  return url;
}
