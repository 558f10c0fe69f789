// A JSON-RPC client for Codex's app server, the process that runs threads on behalf of a front end.
import * as z from 'zod/mini';
import { version } from '../../../package.json';
import { parseJson } from '../../../shared/system/files.ts';

const CALL_LIMIT_MS = 4000;

const responseSchema = z.object({
  id: z.number(),
  method: z.optional(z.never()),
  result: z.optional(z.unknown()),
  error: z.optional(z.object({ message: z.string() })),
});

type Pending = { resolve(result: unknown): void; reject(error: Error): void };

/** Matches responses to calls, and gives each call a time limit. The owner passes it each message that arrives. */
export class Rpc {
  private readonly pending = new Map<number, Pending>();
  private readonly send: (message: string) => void;
  private readonly limitMs: number;
  private lastId = 0;

  constructor(send: (message: string) => void, limitMs: number = CALL_LIMIT_MS) {
    this.send = send;
    this.limitMs = limitMs;
  }

  receive(message: string): void {
    const response = responseSchema.safeParse(parseJson(message)).data;
    const waiting = response && this.pending.get(response.id);
    if (response?.error) waiting?.reject(new Error(response.error.message));
    else waiting?.resolve(response?.result);
  }

  failAll(error: Error): void {
    for (const waiting of this.pending.values()) waiting.reject(error);
  }

  async call(method: string, params: object): Promise<unknown> {
    const id = ++this.lastId;
    const timer = setTimeout(() => this.pending.get(id)?.reject(new Error(`${method} timed out`)), this.limitMs);
    try {
      return await new Promise((resolve, reject) => {
        this.pending.set(id, { resolve, reject });
        this.send(JSON.stringify({ id, method, params }));
      });
    } finally {
      clearTimeout(timer);
      this.pending.delete(id);
    }
  }

  async initialize(): Promise<void> {
    await this.call('initialize', {
      clientInfo: { name: 'prewalk', version },
      capabilities: { experimentalApi: true },
    });
    this.send(JSON.stringify({ method: 'initialized' }));
  }
}
