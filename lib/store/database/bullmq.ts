// To import these two, Node would first scan their files for exports, which doubles the time that they take to load.
import { createRequire } from 'node:module';
import type * as BullMQ from 'bullmq';
import type * as IORedis from 'ioredis';

const require = createRequire(import.meta.url);

export const {
  assertSchemaCompatibility,
  DEFAULT_SCHEMA,
  LATEST_SCHEMA_VERSION,
  PostgresConnection,
  PostgresQueueBackend,
  Queue,
  runMigrations,
  SchemaMigrationRequiredError,
  Worker,
} = require('bullmq') as typeof BullMQ;

export const { Redis } = require('ioredis') as typeof IORedis;

export type { BackendFactory, PostgresConnectionOptions } from 'bullmq';
export type PostgresConnection = BullMQ.PostgresConnection;
export type PostgresQueueBackend = BullMQ.PostgresQueueBackend;
export type Redis = IORedis.Redis;
