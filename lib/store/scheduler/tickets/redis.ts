import { isIP } from 'node:net';
import { InvalidInputError, messageOf, UnavailableError } from '../../../platform/errors.ts';
import { withDeadline } from '../../../platform/timing.ts';
import { Queue, Redis, Worker } from '../../database/bullmq.ts';
import { leaseSeconds } from '../lease.ts';
import { type Backend, consumerOptions, ignore } from './backend.ts';

const CONNECT_MILLISECONDS = 10_000;

/** Hosted Redis tells its customers apart by the name in the handshake, which ioredis does not send. */
function tlsOf(url: string): { servername?: string } | undefined {
  if (!url.startsWith('rediss:')) return undefined;
  const host = new URL(url).hostname.replace(/^\[|\]$/g, '');
  return isIP(host) ? {} : { servername: host };
}

export async function redisBackend(name: string, url: string): Promise<Backend> {
  if (!URL.canParse(url)) {
    throw new InvalidInputError('REDIS_URL is not a URL; percent-encode any / ? or # in its password');
  }
  // Redis answers at once or not at all, so a connection that is quiet this long is replaced.
  const quietSeconds = Math.min(5, Math.max(2, leaseSeconds()));
  const shared = { tls: tlsOf(url), retryStrategy: (): number => 500 };
  const redis = new Redis(url, { ...shared, maxRetriesPerRequest: 0, socketTimeout: quietSeconds * 1000 });
  let lastError = 'not connected';
  redis.on('error', (error) => (lastError = messageOf(error) || lastError));
  const unreachable = (): Error => new UnavailableError(`cannot reach Redis at REDIS_URL: ${lastError}`);
  const giveUp = (): never => {
    redis.disconnect();
    throw unreachable();
  };
  const ready = new Promise((resolve, reject) => {
    redis.once('ready', resolve);
    // No wait mends a certificate.
    redis.on('error', (error) => messageOf(error).includes('certificate') && reject(error));
  });
  await withDeadline(ready, CONNECT_MILLISECONDS, 'Redis').catch(giveUp);
  const queue = new Queue(name, { connection: redis, skipVersionCheck: true }).on('error', ignore);
  await queue.waitUntilReady().catch(giveUp);
  return {
    queue,
    startWorker(onTicket, onError) {
      // An idle worker's question is left unanswered for `drainDelay` on purpose.
      const connection = { ...shared, url, maxRetriesPerRequest: null, socketTimeout: quietSeconds * 2000 };
      const worker = new Worker(name, onTicket, {
        ...consumerOptions(),
        connection,
        drainDelay: quietSeconds,
      });
      worker.on('error', onError);
      return { close: () => worker.close(true) };
    },
    assertConnected() {
      if (redis.status !== 'ready') throw unreachable();
    },
    async warnings() {
      const policy = /^maxmemory_policy:(\S+)/m.exec(await redis.info('memory'))?.[1] ?? 'noeviction';
      if (policy === 'noeviction') return [];
      return [`Redis evicts keys (maxmemory-policy ${policy}), which delays jobs; set it to noeviction`];
    },
    disconnect: () => redis.disconnect(),
  };
}
