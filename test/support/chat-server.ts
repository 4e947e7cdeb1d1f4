/** A mock of OpenAI's chat protocol on loopback, whose every reply a test decides. */
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

export interface Asked {
  url: string;
  headers: IncomingHttpHeaders;
  body: any;
  /** Of the last message, as the default prompts put it. */
  question: string;
  /** From 0, among all requests. */
  number: number;
  at: number;
}

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  /** Text is sent as it is. */
  body?: unknown;
  /** Closes the connection: at once, or in the middle of the body. */
  drop?: 'before' | 'within';
}

export const completion = (content: unknown, choice: object = {}, more: object = {}): Reply => ({
  body: {
    model: 'served-2026',
    choices: [{ finish_reason: 'stop', message: { role: 'assistant', content }, ...choice }],
    usage: { prompt_tokens: 30, completion_tokens: 7 },
    ...more,
  },
});

export const failure = (status: number, message: string, headers = {}, code?: string): Reply => ({
  status,
  headers,
  body: { error: { message, code } },
});

export const sentenceFor = (question: string) => `${question.replace('?', '')} is [answer].`;

export async function startChatServer() {
  let open = 0;
  const mock = {
    url: '',
    asked: [] as Asked[],
    mostAtOnce: 0,
    /** Undefined gives the usual answer. */
    reply: (_asked: Asked): Reply | void | Promise<Reply | void> => undefined,
    reset() {
      Object.assign(mock, { asked: [], mostAtOnce: 0, reply: () => undefined });
    },
    close() {
      server.closeAllConnections();
      return once(server.close(), 'close');
    },
  };
  const server = createServer(async (request, response) => {
    const body: any = await json(request);
    const content = body.messages.at(-1).content;
    const question = /^Question: (.*)$/m.exec(content)?.[1] ?? content;
    const { url = '', headers } = request;
    const asked = { url, headers, body, question, number: mock.asked.length, at: Date.now() };
    mock.asked.push(asked);
    mock.mostAtOnce = Math.max(mock.mostAtOnce, ++open);
    response.once('close', () => open--);
    const reply = (await mock.reply(asked)) ?? completion(sentenceFor(question));
    if (reply.drop === 'before') return void response.destroy();
    response.writeHead(reply.status ?? 200, { 'Content-Type': 'application/json', ...reply.headers });
    if (reply.drop === 'within') response.write('{"choices": [', () => response.destroy());
    else response.end(typeof reply.body === 'string' ? reply.body : JSON.stringify(reply.body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  mock.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return mock;
}

export type ChatServer = Awaited<ReturnType<typeof startChatServer>>;
