// Usage: npm run bench:load [-- --database URL --redis URL]
// It starts Postgres and Redis of its own, unless it is given scratch ones; those keep the 5 million rows for the next run.
import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Role, type ApiGreeting } from '../../apps/cli/processes.ts';
import { allItems, Client } from '../../lib/client/index.ts';
import { openStore } from '../../lib/store/database/open.ts';
import type { Store } from '../../lib/store/database/store.ts';
import { startPostgres, startRedis } from '../../test/support/servers.ts';
import { timeLab } from './lab.ts';
import { timeDuringScoring, timePredictionPages, timeTables } from './reads.ts';
import { seed } from './seed.ts';
import { timeLargeSweeps, timeLongRuns, timePickup } from './writes.ts';

const OWN_SWEEPS = ['lab', 'stored', 'large', 'long', 'part', 'pickup'];

/** Returns the sweep of 10,000 finished cells, which the lab's 200 share, with all else from an earlier run removed. */
async function prepare(store: Store, client: Client): Promise<string> {
  const sweeps = await allItems((page) => client.listSweeps(page));
  if (sweeps.some(({ name }) => !OWN_SWEEPS.includes(name)))
    throw new Error('the database is in use; give the benchmark an empty one');
  const stored = sweeps.find(({ name, status }) => name === 'stored' && status === 'succeeded');
  for (const { id, name } of sweeps)
    if (!stored || (id !== stored.id && name !== 'lab')) await client.deleteSweep(id);
  await store.db.comparison.deleteMany();
  if (stored) return stored.id;
  await seed(store, client);
  return (await client.listSweeps()).items[0]!.id;
}

const cleanups: (() => unknown)[] = [];

async function ownServers(): Promise<{ database: string; redis: string }> {
  const [postgres, redis] = await Promise.all([startPostgres(), startRedis()]);
  cleanups.push(postgres.stop, redis.stop);
  return { database: await postgres.createDatabase(), redis: redis.url };
}

async function run(): Promise<void> {
  const { values } = parseArgs({ options: { database: { type: 'string' }, redis: { type: 'string' } } });
  const { database, redis } = values.database ? values : await ownServers();
  const home = mkdtempSync(join(tmpdir(), 'verbalab-load-'));
  cleanups.push(() => rmSync(home, { recursive: true, force: true }));
  Object.assign(process.env, {
    DATABASE_URL: database,
    REDIS_URL: redis ?? '',
    VERBALAB_HOME: home,
    VERBALAB_ARTIFACTS: '',
    VERBALAB_LOG_LEVEL: 'warn',
  });
  const store = await openStore();
  const api = new Role<ApiGreeting>('api', ['--port=0']);
  cleanups.push(
    () => store.close(),
    () => api.stop(),
  );
  const client = new Client(await api.ready);
  const storedId = await prepare(store, client);

  const stored = `${await store.db.experiment.count()} experiments and ${await store.db.prediction.count()} predictions`;
  console.log(
    `${availableParallelism()} cores of ${cpus()[0]?.model}; ${stored}; 20 clients unless stated\n`,
  );
  console.log('| what | n | median, ms | p95, ms | target |\n| --- | --: | --: | --: | --- |');
  await timeLab(client);
  await timeLargeSweeps(client);
  await timePredictionPages(client, storedId, await timeLongRuns(store, client));
  await timeTables(client, storedId);
  await timeDuringScoring(client);
  const worker = new Role('worker', ['--gpus=none']);
  cleanups.push(() => worker.stop());
  await worker.ready;
  await timePickup(client);
}

try {
  await run();
} finally {
  for (const cleanup of cleanups.toReversed()) await cleanup();
}
