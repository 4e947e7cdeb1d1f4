import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import express, { type Express } from 'express';
import type { Logger } from 'pino';
import { codeOf, InvalidInputError, messageOf } from '../../lib/platform/errors.ts';
import type { Store } from '../../lib/store/database/store.ts';
import { dashboardRouter } from './dashboard.ts';
import { answerWithProblem, HttpError } from './http/problems.ts';
import type { Context } from './http/route.ts';
import { routerFor } from './http/router.ts';
import { guardSites } from './http/sites.ts';
import { OpenStreams } from './http/streams.ts';
import { Monitor } from './monitor.ts';
import { routes } from './routes/index.ts';
import type { ApiSettings } from './settings.ts';

const UPLOAD_TIMEOUT_MS = 60 * 60_000;
const CLOSE_GRACE_MS = 10_000;

const SAFE_HEADERS = {
  'Cache-Control': 'no-store',
  'Content-Security-Policy': "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
  'X-Content-Type-Options': 'nosniff',
};

function createApp(context: Context): Express {
  return express()
    .disable('x-powered-by')
    .disable('etag')
    .use(context.monitor.observe(context.log))
    .use((_request, response, next) => {
      response.set(SAFE_HEADERS);
      next();
    })
    .use(guardSites(context.settings))
    .use(routerFor(routes, context))
    .use(dashboardRouter())
    .use(() => {
      throw new HttpError(404, 'there is no such route; /docs lists them');
    })
    .use(answerWithProblem(context.log));
}

async function listen(server: Server, { host, port }: ApiSettings): Promise<string> {
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const cause =
      codeOf(error) === 'EADDRINUSE' ? 'the port is in use; pick another with --port' : messageOf(error);
    throw new InvalidInputError(`cannot listen on ${host}:${port}: ${cause}`);
  }
  return `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
}

export interface RunningApi {
  url: string;
  /** Ends the streams at once, and gives other requests a little time to finish. */
  close(): Promise<void>;
}

export async function startApi(store: Store, settings: ApiSettings, log: Logger): Promise<RunningApi> {
  const streams = new OpenStreams(store, settings.streamLimit);
  const closing = new AbortController();
  const app = createApp({ store, settings, log, streams, monitor: new Monitor(), closing: closing.signal });
  // A proxy that keeps an idle connection for longer than we do would send into one that is closing.
  const server = createServer({ requestTimeout: UPLOAD_TIMEOUT_MS, keepAliveTimeout: 75_000 }, app);
  return {
    url: await listen(server, settings),
    async close() {
      const closed = once(server.close(), 'close');
      closing.abort();
      streams.close();
      const idle = setInterval(() => server.closeIdleConnections(), 20);
      const deadline = setTimeout(() => server.closeAllConnections(), CLOSE_GRACE_MS);
      await closed;
      clearInterval(idle);
      clearTimeout(deadline);
    },
  };
}
