import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Bill, Move, Protocol, Request, Script } from './script.ts';

const UNCACHED_TOKENS = 7;

/** A scripted model on loopback. It bills four characters a token, with a prompt cache per model and agent. */
export class ModelServer {
  readonly requests: Request[] = [];
  readonly faults: unknown[] = [];
  url = '';
  /** What a GET is answered with, by path. */
  pages: Record<string, object> = {};
  onAnswer: (request: Request, moves: Move[]) => void = () => {};
  /** Lets a test bill a context far larger than the one it sends. */
  extraPromptTokens = 0;
  private readonly cached = new Map<string, number>();
  private readonly server: Server;
  private readonly protocol: Protocol;
  private readonly script: Script;

  constructor(protocol: Protocol, script: Script) {
    this.protocol = protocol;
    this.script = script;
    this.server = createServer((incoming, response) => {
      this.serve(incoming, response).catch((error: unknown) => {
        if (!incoming.readableAborted) this.faults.push(error);
        response.destroy();
      });
    });
    this.server.on('upgrade', (_incoming, socket) =>
      socket.on('error', () => {}).end('HTTP/1.1 426 Upgrade Required\r\nContent-Length: 0\r\n\r\n'),
    );
  }

  async start(): Promise<this> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    return this;
  }

  private bill(request: Request, moves: Move[]): Bill {
    const key = `${request.model} ${request.agent}`;
    const prompt = Math.ceil(request.body.length / 4) + this.extraPromptTokens;
    const cacheRead = Math.min(this.cached.get(key) ?? 0, prompt);
    if (request.kind === 'turn') this.cached.set(key, prompt);
    return {
      input: UNCACHED_TOKENS,
      cacheWrite: prompt - cacheRead,
      cacheRead,
      output: Math.ceil(JSON.stringify(moves).length / 4),
    };
  }

  private async serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const refuse = (status: number): void => {
      const type = status === 429 ? 'rate_limit_error' : 'not_found_error';
      response.writeHead(status, { 'content-type': 'application/json', 'x-should-retry': 'false' });
      response.end(JSON.stringify({ type: 'error', error: { type, message: `scripted ${status}` } }));
    };
    const body = await text(incoming);
    const page = incoming.method === 'GET' && this.pages[incoming.url ?? ''];
    if (page) return void response.end(JSON.stringify(page));
    if (incoming.method !== 'POST' || incoming.url?.split('?')[0] !== this.protocol.path) return refuse(404);
    const request = this.protocol.describe(body, incoming.headers);
    this.requests.push(request);
    const moves = await this.script.answer(request, this.protocol);
    const [first] = moves;
    if (first && 'hang' in first) return;
    if (first && 'httpError' in first) return refuse(first.httpError);
    request.bill = this.bill(request, moves);
    this.onAnswer(request, moves);
    const answer = this.protocol.respond(request, moves, request.bill);
    response.writeHead(200, { 'content-type': answer.type }).end(answer.text);
  }

  close(): void {
    this.server.closeAllConnections();
    this.server.close();
  }
}
