import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { packagePath } from '../../lib/platform/paths.ts';
import { migrate, shippedMigrations } from '../../lib/store/database/migrate.ts';
import { openStore } from '../../lib/store/database/open.ts';
import { PIECE_BYTES, readDatasetFile } from '../../lib/store/sweeps/dataset-files.ts';
import { schemaSql } from '../../scripts/schema-sql.mjs';
import { useCluster } from '../support/cluster.ts';
import { freePort, hasServers } from '../support/servers.ts';

const cluster = useCluster();

async function connect(url?: string) {
  const client = new pg.Client(url ?? (await cluster.postgres.createDatabase()));
  await client.connect();
  onTestFinished(() => client.end());
  return client;
}

async function catalogOf(client: pg.Client) {
  const { rows } = await client.query(`
    SELECT concat_ws(' ', table_name, column_name, udt_name, datetime_precision, is_nullable, column_default) AS line
    FROM information_schema.columns WHERE table_schema = 'public'
    UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
    UNION ALL SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'public'::regnamespace
    UNION ALL SELECT enumtypid::regtype || ' ' || enumlabel FROM pg_enum
    ORDER BY 1`);
  return rows.map(({ line }) => line as string).filter((line) => !line.includes('_prisma_migrations'));
}

describe.skipIf(!hasServers)('migrations', () => {
  test('build the database that schema.prisma describes', async () => {
    const [migrated, described] = [await connect(), await connect()];
    await migrate(migrated, await shippedMigrations());
    const sql: string = await schemaSql(readFileSync(packagePath('prisma', 'schema.prisma'), 'utf8'));
    await described.query(sql);

    expect(await catalogOf(described)).toContain('predictions hypothesis text NO');
    expect(await catalogOf(migrated)).toEqual(await catalogOf(described));
  });

  test("keep the attempts of the first release's database", async () => {
    const client = await connect();
    const all = await shippedMigrations();
    await migrate(client, all.slice(0, 1));
    await client.query(`
      INSERT INTO trainings (key, settings, data, engine_version, memory_bytes) VALUES ('k', '{}', '{}', 1, 0);
      INSERT INTO attempts (id, training_key, number, trains, status, worker_id, host, slot, device, code_version, lease_expires_at)
      VALUES ('a', 'k', 1, true, 'succeeded', 'w', 'h', 0, 'cpu', '0.1.0', now())`);
    const before = await client.query('SELECT * FROM attempts');
    await migrate(client, all);
    expect((await client.query('SELECT * FROM attempts')).rows).toEqual([
      { ...before.rows[0], engine: null },
    ]);
  });

  test("give a worker of the first release no job, which it would run without today's settings", async () => {
    const client = await connect();
    const all = await shippedMigrations();
    const choose = () => client.query('SELECT training_key FROM jobs WHERE engine_version = 1');
    await migrate(client, all.slice(0, 1));
    await choose();
    await migrate(client, all);
    await expect(choose()).rejects.toThrow('column "engine_version" does not exist');
  });

  test("keep the first release's uploads, whole and without owners, and mark what it imported", async () => {
    const url = await cluster.postgres.createDatabase();
    const client = await connect(url);
    await migrate(client, (await shippedMigrations()).slice(0, 1));
    const content = randomBytes(2.5 * PIECE_BYTES);
    await client.query(`INSERT INTO dataset_files VALUES ('large', '{}', $1), ('empty', '{}', '')`, [
      content,
    ]);
    await client.query(`
      INSERT INTO dataset_splits (name, split, hash, warnings)
      VALUES ('old', 'train', 'large', '["a", "b"]'), ('old', 'test', 'empty', '["c"]'), ('part', 'test', 'large', '[]');
      UPDATE dataset_splits SET updated_at = CASE split WHEN 'train' THEN '2026-02-03Z' ELSE '2026-01-02Z' END::timestamptz;
      INSERT INTO uploaded_outputs VALUES ('rival', 'old', -1, 'large', 'h', '[]');
      INSERT INTO trainings (key, settings, data, engine_version, memory_bytes) VALUES ('k', '{}', '{}', 1, 0);
      INSERT INTO attempts (id, training_key, number, trains, status, worker_id, host, slot, code_version, lease_expires_at)
      VALUES ('archived', 'k', 1, true, 'succeeded', 'w', 'h', 0, '0.1.0', now()),
        ('local', 'k', 2, false, 'succeeded', 'w', 'h', 0, '0.1.0', now() + '30 s');
      INSERT INTO evaluations (key, training_key, settings, data, status, attempt_id)
      SELECT id, 'k', '{}', '{}', 'succeeded', id FROM attempts`);

    const store = await openStore({ databaseUrl: url, redisUrl: '' });
    onTestFinished(() => store.close());
    expect(content.equals(await readDatasetFile(store, 'large'))).toBe(true);
    expect(await store.db.datasetPiece.count()).toBe(3);
    expect(await store.db.ownedName.findMany({ orderBy: { name: 'asc' } })).toEqual([
      { kind: 'dataset', name: 'old', owner: null },
      { kind: 'dataset', name: 'part', owner: null },
      { kind: 'system', name: 'rival', owner: null },
    ]);
    expect(await store.db.datasetChange.findMany({ orderBy: { name: 'asc' } })).toMatchObject([
      {
        name: 'old',
        train: 'large',
        validation: null,
        test: 'empty',
        author: null,
        warnings: ['a', 'b', 'c'],
        createdAt: new Date('2026-02-03'),
      },
      { name: 'part', train: null, validation: null, test: 'large', warnings: [] },
    ]);
    expect(await store.db.evaluation.findMany({ where: { imported: true } })).toMatchObject([
      { key: 'archived' },
    ]);
  });

  test('are applied once when many processes start together', async () => {
    const url = await cluster.postgres.createDatabase();
    const stores = await Promise.all(
      Array.from({ length: 6 }, () => openStore({ databaseUrl: url, redisUrl: '' })),
    );
    await Promise.all(stores.map((store) => store.close()));

    const { rowCount } = await (await connect(url)).query('SELECT FROM _prisma_migrations');
    expect(rowCount).toBe((await shippedMigrations()).length);
  });

  test('are applied all or none, and a database from another version is refused', async () => {
    const client = await connect();
    const [first, second] = ['first', 'second'].map((name) => ({
      name,
      sql: `CREATE TABLE ${name} (x int)`,
    }));
    await expect(migrate(client, [first!, { name: 'broken', sql: 'NONSENSE' }])).rejects.toThrow(
      'syntax error',
    );
    expect(await catalogOf(client)).toEqual([]);

    await migrate(client, [first!]);
    await migrate(client, [first!, second!]);
    expect(await catalogOf(client)).toHaveLength(2);
    await expect(migrate(client, [first!])).rejects.toThrow('a newer version of verbalab (migration second)');
    await expect(migrate(client, [first!, { ...second!, sql: '' }])).rejects.toThrow(
      'migration second differs',
    );
  });
});

test('a store that cannot be opened says why, without the password', async () => {
  const port = await freePort();
  const databaseUrl = `postgresql://me:hush-hush@127.0.0.1:${port}/lab`;
  await expect(openStore({ databaseUrl, redisUrl: '' })).rejects.toThrow(
    new RegExp(`^cannot reach Postgres at 127.0.0.1:${port}: connect ECONNREFUSED [\\d.:]+$`),
  );
  await expect(openStore({ databaseUrl: 'mysql://x' })).rejects.toThrow(
    'DATABASE_URL must start with postgresql://',
  );
  await expect(openStore({ databaseUrl: '', redisUrl: 'redis://x' })).rejects.toThrow('without DATABASE_URL');
});
