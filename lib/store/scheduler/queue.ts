import { randomUUID } from 'node:crypto';
import { ENGINE_VERSION } from '../../domain/plan.ts';
import { withDeadline } from '../../platform/timing.ts';
import type { Database } from '../database/postgres/reach.ts';
import type { PrismaClient } from '../generated/client.ts';
import { AWAITED_EPOCHS } from './lineage.ts';
import { ignore } from './tickets/backend.ts';
import { postgresBackend } from './tickets/postgres.ts';
import { redisBackend } from './tickets/redis.ts';

export interface Consumer {
  /** Takes no further ticket. It does not wait for the one in hand. */
  close(): Promise<void>;
}

/**
 * BullMQ carries tickets: one for each job that waits, up to a window. A ticket entitles a slot to claim a job,
 * and Postgres says which, so priorities and shares are judged at the last moment. A lost ticket is replaced
 * by the next `fill`, and a surplus one claims nothing.
 */
export interface WorkQueue {
  /** Tops the tickets up to the jobs that wait, and says whether any does. */
  fill(): Promise<boolean>;
  consume(onTicket: () => Promise<void>, onError: (error: Error) => void): Consumer;
  /** Throws where the queue is out of reach; returns warnings about how it is set up. */
  check(): Promise<string[]>;
  close(): Promise<void>;
}

const TICKET_WINDOW = 32;
const ANSWER_MILLISECONDS = 5000;
const CLOSE_MILLISECONDS = 1000;

const closeSoon = (closing: Promise<void>): Promise<void> =>
  withDeadline(closing, CLOSE_MILLISECONDS, 'the queue').catch(ignore);

/** It counts no further than the window of tickets. Those of an `endpoint` count apart, and get no tickets. */
export async function countWaitingJobs(db: PrismaClient, endpoint?: string): Promise<number> {
  const [{ waiting }] = await db.$queryRaw<[{ waiting: number }]>`
    SELECT count(*)::int AS waiting FROM (
      SELECT FROM jobs j
      WHERE attempt_id IS NULL AND not_before <= now() AND needed_engine = ${ENGINE_VERSION}
        AND endpoint IS NOT DISTINCT FROM ${endpoint ?? null}::text AND ${AWAITED_EPOCHS} IS NULL
      LIMIT ${TICKET_WINDOW}
    ) AS ready`;
  return waiting;
}

/** On Redis where there is a URL, else in the database itself. */
export async function openQueue(
  db: PrismaClient,
  database: Database,
  schema: string,
  redisUrl?: string,
): Promise<WorkQueue> {
  // Named after the database and schema too, so that several installations can share one Redis.
  const [{ place }] = await db.$queryRaw<[{ place: string }]>`
    SELECT concat_ws('.', current_database(), nullif(${schema}, 'public')) AS place`;
  const name = `verbalab-${encodeURIComponent(place)}-engine-${ENGINE_VERSION}`;
  const backend = redisUrl ? await redisBackend(name, redisUrl) : postgresBackend(name, database);
  // Singly and with ids of ours: in Postgres, BullMQ's bulk call and its own ids need the right to create.
  const addTicket = (): Promise<unknown> =>
    backend.queue.add('ticket', {}, { jobId: randomUUID(), removeOnComplete: true, removeOnFail: true });
  const ask = <T>(question: () => Promise<T>): Promise<T> => {
    backend.assertConnected();
    return withDeadline(question(), ANSWER_MILLISECONDS, 'the queue');
  };

  return {
    async fill() {
      const waiting = await countWaitingJobs(db);
      if (waiting === 0) return false;
      const missing = waiting - (await ask(() => backend.queue.getWaitingCount()));
      if (missing > 0) await ask(() => Promise.all(Array.from({ length: missing }, addTicket)));
      return true;
    },
    consume(onTicket, onError) {
      const worker = backend.startWorker(onTicket, onError);
      return { close: () => closeSoon(worker.close()) };
    },
    async check() {
      await ask(() => backend.queue.getWaitingCount());
      return ask(() => backend.warnings());
    },
    async close() {
      await closeSoon(backend.queue.close());
      backend.disconnect();
    },
  };
}

/** For after a commit: the work is safe in Postgres, so a queue that is down only delays it. */
export async function announceWork(queue: WorkQueue): Promise<void> {
  await queue.fill().catch(ignore);
}
