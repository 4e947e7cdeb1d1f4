import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { Request } from 'express';
import type { z } from 'zod';
import { SWEEP_LIMITS, sweepSchema } from '../../../lib/domain/sweep.ts';
import { whole } from '../../../lib/platform/numbers.ts';
import type { EncodingQuery } from '../../../lib/protocol/common.ts';
import { VERBALIZE_LIMITS, verbalizeRequestSchema } from '../../../lib/protocol/models.ts';
import { callOnThread } from '../threads/offload.ts';
import { parsers, type Parsers } from '../threads/parsers.ts';
import { HttpError } from './problems.ts';
import type { BodyReader, Content, Sender } from './route.ts';
import { TimedWork } from './timed-work.ts';

const PARSE_SECONDS = 30;
const SHORT_BYTES = 8192;

/** By user, so that one who sends many long bodies leaves a thread to the others. */
const parsing = new Map<string, TimedWork>();

function tooLarge(maxBytes: number): HttpError {
  return new HttpError(413, `the body may have at most ${whole(maxBytes)} bytes`);
}

async function* chunksWithin(request: Request, maxBytes: number): AsyncGenerator<Buffer> {
  let bytes = 0;
  try {
    // Destroying the request would close the connection before the refusal is sent.
    for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      bytes += chunk.length;
      if (bytes > maxBytes) throw tooLarge(maxBytes);
      yield chunk;
    }
  } finally {
    request.resume();
  }
}

function open(request: Request, maxBytes: number): AsyncGenerator<Buffer> {
  if (Number(request.headers['content-length']) > maxBytes) throw tooLarge(maxBytes);
  if ((request.headers['content-encoding'] ?? 'identity') !== 'identity') {
    throw new HttpError(415, 'send the body without a Content-Encoding');
  }
  return chunksWithin(request, maxBytes);
}

/** The route declares it, so it has been checked. */
const encodingOf = ({ query }: Request): string | undefined => (query as EncodingQuery).encoding;

/** For files whose format is told from their content, whatever type the caller claims. */
export function bytesBody(content: Content, maxBytes: number): BodyReader<Buffer> {
  return { content, maxBytes, read: async (request) => buffer(open(request, maxBytes)) };
}

export function streamBody(content: Content, maxBytes: number): BodyReader<Readable> {
  return {
    content,
    maxBytes,
    read: async (request) => Readable.from(open(request, maxBytes), { objectMode: false }),
  };
}

/** Most bodies take less time than starting a thread. But YAML's aliases, `*name`, can make a short one long. */
function isQuickToParse(bytes: Buffer, encoding: string | undefined): boolean {
  return bytes.length <= SHORT_BYTES && encoding === undefined && !bytes.includes('*');
}

async function parsed<Name extends keyof Parsers>(
  name: Name,
  request: Request,
  maxBytes: number,
  { caller: { name: user }, signal }: Sender,
): Promise<ReturnType<Parsers[Name]>> {
  const [bytes, encoding] = [await buffer(open(request, maxBytes)), encodingOf(request)];
  if (isQuickToParse(bytes, encoding)) return parsers[name](bytes) as ReturnType<Parsers[Name]>;
  const task = [name, bytes, encoding];
  if (!parsing.has(user)) parsing.set(user, new TimedWork(PARSE_SECONDS, 'reading the body', 'send less'));
  return parsing.get(user)!.run(signal, (ended) => callOnThread('parsers', 'parseBody', task, ended));
}

export function jsonBody<Name extends keyof Parsers>(
  name: Name,
  schema: z.ZodType,
  maxBytes: number,
): BodyReader<ReturnType<Parsers[Name]>> {
  return {
    content: { 'application/json': schema },
    maxBytes,
    read: (request, sender) => parsed(name, request, maxBytes, sender),
  };
}

export const verbalizeBody = jsonBody('verbalize', verbalizeRequestSchema, VERBALIZE_LIMITS.bytes);

export const sweepBody: BodyReader<ReturnType<Parsers['jsonSweep']>> = {
  content: { 'application/json': sweepSchema, 'application/yaml': sweepSchema },
  maxBytes: SWEEP_LIMITS.bytes,
  async read(request, sender) {
    const type = request.headers['content-type']?.split(';')[0]?.trim().toLowerCase() ?? '';
    const isYaml = /^(application|text)\/(x-)?yaml$/.test(type);
    if (!isYaml && type !== 'application/json') {
      throw new HttpError(415, 'send the sweep with Content-Type application/json or application/yaml');
    }
    return parsed(isYaml ? 'yamlSweep' : 'jsonSweep', request, SWEEP_LIMITS.bytes, sender);
  },
};
