// One request in OpenAI's chat protocol.
import { createHash } from 'node:crypto';
import OpenAI, { type APIError } from 'openai';
import { z } from 'zod';
import type { Answer } from '../../domain/endpoint.ts';
import type { ChatMessage } from '../../domain/prompt.ts';
import { proxyAwareFetch } from '../../platform/fetch.ts';
import { storableText } from '../../platform/storable.ts';
import type { Endpoint } from './config.ts';
import { type Credentials, credentialsOf, hideInAnswer, hideInError } from './credentials.ts';
import { type Fault, faultOf } from './faults.ts';

export interface ChatRequest {
  /** Equal for requests that one answer serves. */
  key: string;
  body: OpenAI.ChatCompletionCreateParamsNonStreaming;
  /** Of its row, for messages. */
  question: string;
}

/** A server that ignores the limit on tokens must not fill the database. */
const LONGEST_ANSWER = 20_000;
const LONGEST_MODEL_NAME = 200;

const tokens = z.int().min(0).nullable().catch(null);
const parts = z.array(z.object({ text: z.string().optional(), refusal: z.string().optional() }));

const completionSchema = z.object({
  model: z.string().min(1).nullable().catch(null),
  choices: z
    .array(
      z.object({
        finish_reason: z.string().nullish(),
        message: z
          .object({ content: z.union([z.string(), parts]).nullish(), refusal: z.string().nullish() })
          .nullish(),
      }),
    )
    .min(1),
  usage: z.object({ prompt_tokens: tokens, completion_tokens: tokens }).nullable().catch(null),
});

class Client extends OpenAI {
  /** The package shows an error's text only where the body has it under `error`. */
  protected override makeStatusError(
    status: number,
    body: object,
    text: string | undefined,
    headers: Headers,
  ): APIError {
    return super.makeStatusError(
      status,
      { error: (body as { error?: unknown })?.error ?? body },
      text,
      headers,
    );
  }
}

function clientFor({ entry: { url, timeoutSeconds } }: Endpoint, { authorization }: Credentials): Client {
  const { origin, pathname, searchParams } = new URL(url);
  // In place of the package's own, which it would fill from the OPENAI_ variables, whatever the server.
  const headers = {
    'Content-Type': 'application/json',
    Accept: 'application/json',
    ...(authorization && { authorization }),
  };
  return new Client({
    baseURL: origin + pathname,
    defaultQuery: Object.fromEntries(searchParams),
    apiKey: 'unused',
    logLevel: 'off',
    maxRetries: 0,
    timeout: Math.ceil(timeoutSeconds * 1000),
    fetch: (address, init) =>
      proxyAwareFetch(address as string, { ...init, headers, redirect: 'manual' }, timeoutSeconds),
  });
}

export class Chat {
  private readonly credentials: Credentials;
  private readonly client: Client;

  constructor(readonly endpoint: Endpoint) {
    this.credentials = credentialsOf(endpoint);
    this.client = clientFor(endpoint, this.credentials);
  }

  requestFor(question: string, messages: ChatMessage[], maxNewTokens: number): ChatRequest {
    const { model, lengthField, options } = this.endpoint.entry;
    const fields = Object.entries({ temperature: 0, ...options }).filter(([, value]) => value !== null);
    return {
      key: createHash('sha256')
        .update(JSON.stringify([messages, maxNewTokens]))
        .digest('hex'),
      body: { ...Object.fromEntries(fields), model, messages, [lengthField]: maxNewTokens },
      question,
    };
  }

  async send({ key, body }: ChatRequest): Promise<Answer | Fault> {
    try {
      return this.read(key, await this.client.chat.completions.create(body));
    } catch (error) {
      const hide = (text: string): string => this.withoutAddress(hideInError(text, this.credentials));
      const fault = faultOf(error, this.endpoint.entry.timeoutSeconds, hide);
      if (fault.kind !== 'filtered') return fault;
      return {
        request: key,
        text: '',
        cut: false,
        refused: true,
        model: null,
        promptTokens: 0,
        completionTokens: 0,
      };
    }
  }

  private withoutAddress(text: string): string {
    return text.replaceAll(new URL(this.endpoint.entry.url).host, '[host]');
  }

  private read(request: string, body: unknown): Answer | Fault {
    const { data } = completionSchema.safeParse(body);
    const { finish_reason: reason, message } = data?.choices[0] ?? {};
    if (!data || (!message && reason !== 'content_filter'))
      return {
        kind: 'passing',
        message: 'answered with something other than a chat completion; check its url',
      };
    if (reason === 'error' || reason === 'abort') return { kind: 'passing', message: 'broke its answer off' };
    const content = message?.content ?? '';
    const pieces = typeof content === 'string' ? [{ text: content, refusal: '' }] : content;
    const safe = (text: string, most: number): string =>
      storableText(hideInAnswer(text, this.credentials).slice(0, most));
    const text = pieces.map((piece) => piece.text ?? '').join('');
    return {
      request,
      text: safe(text, LONGEST_ANSWER),
      cut: reason === 'length' || text.length > LONGEST_ANSWER,
      refused: reason === 'content_filter' || [message, ...pieces].some((part) => part?.refusal),
      model: data.model && safe(data.model, LONGEST_MODEL_NAME),
      promptTokens: data.usage?.prompt_tokens ?? null,
      completionTokens: data.usage?.completion_tokens ?? null,
    };
  }
}
