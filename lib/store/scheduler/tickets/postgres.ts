import { EventEmitter } from 'node:events';
import {
  type BackendFactory,
  PostgresConnection,
  type PostgresConnectionOptions,
  PostgresQueueBackend,
  Queue,
  Worker,
} from '../../database/bullmq.ts';
import type { Database } from '../../database/postgres/reach.ts';
import { type Backend, consumerOptions, ignore } from './backend.ts';

/** Its tables lie beside ours, so it needs no schema and no search path of its own. */
class MigratedConnection extends PostgresConnection {
  // BullMQ's own check looks in another schema, and one failure of it is for good.
  override waitUntilReady(): Promise<void> {
    return Promise.resolve();
  }
}

/** LISTEN would stay on a session that the pooler hands to others. */
class DeafConnection extends MigratedConnection {
  private readonly listener = Object.assign(new EventEmitter(), {
    query: () => Promise.resolve({ rows: [] }),
  });

  override getListenClient(): ReturnType<PostgresConnection['getListenClient']> {
    return Promise.resolve(this.listener);
  }
}

export function postgresBackend(name: string, database: Database): Backend {
  const Connection = database.pooled ? DeafConnection : MigratedConnection;
  const factory: BackendFactory<PostgresQueueBackend, PostgresConnectionOptions> = (queueName, options) =>
    new PostgresQueueBackend(new Connection(options.connection), queueName, options, true);
  const pool = database.openPool(2);
  return {
    queue: new Queue(name, { connection: pool }, factory).on('error', ignore),
    startWorker(onTicket, onError) {
      // One of them listens.
      const connection = database.openPool(3);
      const options = { ...consumerOptions(), connection, drainDelay: database.pooled ? 1 : 5 };
      const worker = new Worker(name, onTicket, options, factory).on('error', onError);
      return { close: () => worker.close(true).then(() => connection.end()) };
    },
    assertConnected: ignore,
    warnings: () => Promise.resolve([]),
    disconnect: () => void pool.end(),
  };
}
