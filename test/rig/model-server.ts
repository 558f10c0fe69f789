// The HTTP server behind which the scripted model answers a host.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { Clock } from './clock.ts';
import type { Bill, Move, PromptBill, Protocol, Request, Script } from './script.ts';

/** Thinking is billed as output. */
const THINKING_TOKENS = 200;
const ERROR_TYPES: Record<number, string> = { 400: 'invalid_request_error', 429: 'rate_limit_error' };

/**
 * A scripted model on loopback, which bills one token for four characters. A request that the vendor would refuse, or
 * that misses the cache unexpectedly, is recorded in `faults` and fails the test.
 */
export class ModelServer {
  readonly requests: Request[] = [];
  readonly faults: unknown[] = [];
  /** Cache entries expire by this clock. */
  readonly clock: Clock = new Clock();
  url = '';
  /** What a GET is answered with, by path. */
  pages: Record<string, object> = {};
  onAnswer: (request: Request, moves: Move[]) => void = () => {};
  /** Lets a test bill a context far larger than the one it sends. */
  extraPromptTokens = 0;
  /** The cache misses that a test expects, such as the one after a rewind. */
  expectedMisses: PromptBill['missed'][] = [];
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

  private recordFault(request: Request, what: string): void {
    this.faults.push(new Error(`Request ${this.requests.indexOf(request) + 1}, to ${request.model}, ${what}`));
  }

  private bill(request: Request, moves: Move[], startedAt: number): Bill {
    const prompt = this.protocol.bill(request, this.extraPromptTokens, startedAt);
    if (prompt.missed && !this.expectedMisses.includes(prompt.missed))
      this.recordFault(request, `missed the cache: ${prompt.missed}`);
    const output = request.kind === 'refresh' ? 1 : THINKING_TOKENS + Math.ceil(JSON.stringify(moves).length / 4);
    return { ...prompt, output };
  }

  private async serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const refuse = (status: number, message = `scripted ${status}`): void => {
      const type = ERROR_TYPES[status] ?? 'not_found_error';
      response.writeHead(status, { 'content-type': 'application/json', 'x-should-retry': 'false' });
      response.end(JSON.stringify({ type: 'error', error: { type, message } }));
    };
    const body = await text(incoming);
    const page = incoming.method === 'GET' && this.pages[incoming.url ?? ''];
    if (page) return void response.end(JSON.stringify(page));
    if (incoming.method !== 'POST' || incoming.url?.split('?')[0] !== this.protocol.path) return refuse(404);
    const request = this.protocol.describe(body, incoming.headers);
    const startedAt = this.clock.now();
    this.requests.push(request);
    const refusal = this.protocol.refusal?.(request, this.extraPromptTokens);
    if (refusal) {
      this.recordFault(request, `was refused: ${refusal}`);
      return refuse(400, refusal);
    }
    const moves = await this.script.answer(request, this.protocol);
    const [first] = moves;
    if (first && 'hang' in first) return;
    if (first && 'httpError' in first) return refuse(first.httpError);
    request.bill = this.bill(request, moves, startedAt);
    this.onAnswer(request, moves);
    const answer = this.protocol.respond(request, moves, request.bill);
    response
      .writeHead(200, { 'content-type': answer.type, 'request-id': `req_${crypto.randomUUID()}` })
      .end(answer.text);
  }

  close(): void {
    this.server.closeAllConnections();
    this.server.close();
  }
}
