import type { Problem } from '../protocol/common.ts';
import { ApiError, ConnectionError } from './errors.ts';

export interface ClientOptions {
  /** Such as `http://127.0.0.1:7410`. In a page that the server itself serves, `location.origin`. */
  url: string;
  token?: string;
  fetch?: typeof fetch;
}

type Value = string | number | boolean | null;

/** A list repeats its parameter. */
export type Query = Record<string, Value | readonly Value[] | undefined>;

export type Upload = Blob | string | Uint8Array<ArrayBuffer>;

export interface RequestOptions {
  query?: Query;
  headers?: Record<string, string | undefined>;
  body?: Upload;
  signal?: AbortSignal;
}

/** A path whose variable parts stay one segment each, whatever they hold. */
export function path(parts: TemplateStringsArray, ...segments: string[]): string {
  return String.raw(parts, ...segments.map(encodeURIComponent));
}

async function problemOf(response: Response): Promise<Problem> {
  const { status, statusText, headers } = response;
  if (headers.get('Content-Type')?.startsWith('application/problem+json'))
    return (await response.json()) as Problem;
  // A proxy's own error page.
  await response.body?.cancel();
  const detail = `${response.url} answered ${status} ${statusText}`;
  return { type: 'about:blank', title: statusText, status, detail, requestId: '' };
}

export class Transport {
  readonly url: string;
  readonly #options: ClientOptions;

  constructor(options: ClientOptions) {
    this.url = options.url.replace(/\/+$/, '');
    this.#options = options;
  }

  /** Throws `ApiError` for any answer but a success. */
  async send(
    method: string,
    route: string,
    { query = {}, headers, body, signal }: RequestOptions = {},
  ): Promise<Response> {
    const { token, fetch: send = fetch } = this.#options;
    const given = (fields: Query): [string, string][] =>
      Object.entries(fields).flatMap(([name, value]) =>
        value === undefined ? [] : [value].flat().map((item): [string, string] => [name, String(item)]),
      );
    const search = new URLSearchParams(given(query)).toString();
    const response = await send(`${this.url}${route}${search && `?${search}`}`, {
      method,
      headers: given({ Authorization: token ? `Bearer ${token}` : undefined, ...headers }),
      body,
      signal,
    }).catch((error: unknown) => this.#lost(error, signal));
    if (!response.ok) throw new ApiError(await problemOf(response));
    return response;
  }

  async json<Result>(method: string, route: string, options: RequestOptions = {}): Promise<Result> {
    const response = await this.send(method, route, options);
    const text = await response.text().catch((error: unknown) => this.#lost(error, options.signal));
    try {
      return JSON.parse(text) as Result;
    } catch {
      throw new Error(`${this.url} does not answer as a verbalab server does`);
    }
  }

  #lost(error: unknown, signal?: AbortSignal): never {
    if (signal?.aborted) throw error;
    const { message, cause } = error as Error & { cause?: { code?: string; message?: string } };
    throw new ConnectionError(`cannot reach ${this.url}: ${cause?.message || cause?.code || message}`, {
      cause: error,
    });
  }
}
