import type { Request, Response } from 'express';
import type { Logger } from 'pino';
import type { z } from 'zod';
import type { Role } from '../../../lib/domain/roles.ts';
import type { Store } from '../../../lib/store/database/store.ts';
import type { Monitor } from '../monitor.ts';
import type { ApiSettings } from '../settings.ts';
import type { Caller } from './access.ts';
import type { OpenStreams } from './streams.ts';

export interface Context {
  store: Store;
  log: Logger;
  settings: ApiSettings;
  streams: OpenStreams;
  monitor: Monitor;
  /** Aborts when the server is told to stop. */
  closing: AbortSignal;
}

declare module 'express-serve-static-core' {
  interface Locals {
    requestId: string;
    /** The declared path of the route that matched, which holds nothing that a caller wrote. */
    route?: string;
    caller?: Caller | null;
    /** A page of one of the allowed origins sent the request. */
    fromListedSite?: boolean;
  }
}

/** By media type; null for one that is not described by a schema. */
export type Content = Record<string, z.ZodType | null>;

export interface Sender {
  caller: Caller;
  /** Aborts when the response ends or the caller leaves. */
  signal: AbortSignal;
}

export interface BodyReader<Body> {
  content: Content;
  maxBytes: number;
  read(request: Request, sender: Sender): Promise<Body>;
}

/** An answer that is more than a 200 with JSON. */
export class Reply {
  constructor(readonly send: (response: Response) => unknown) {}
}

export interface Call<Params, Query, Headers, Body> extends Context, Sender {
  params: Params;
  query: Query;
  headers: Headers;
  /** Reads it, so a route can refuse before a large body has been sent. */
  body: () => Promise<Body>;
}

type Fields<Value> = z.ZodObject & z.ZodType<Value>;

/** One operation. The schemas here validate its requests and are all that the OpenAPI document is made from. */
export interface Route<
  Params = unknown,
  Query = unknown,
  Headers = unknown,
  Body = unknown,
  Result = unknown,
> {
  method: 'get' | 'post' | 'put' | 'patch' | 'delete';
  path: string;
  id: string;
  summary: string;
  role: Role | 'anyone';
  /** Counts against the stream limit. */
  staysOpen?: boolean;
  params?: Fields<Params>;
  query?: Fields<Query>;
  headers?: Fields<Headers>;
  body?: BodyReader<Body>;
  /** The JSON of a 200. */
  result?: z.ZodType<Result>;
  /** Every other way to succeed, by status. */
  replies?: Record<number, { description: string; content?: Content }>;
  handle(call: Call<Params, Query, Headers, Body>): Promise<NoInfer<Result> | Reply>;
}

export function route<Params, Query, Headers, Body, Result = never>(
  declaration: Route<Params, Query, Headers, Body, Result>,
): Route {
  return declaration as Route;
}
