import { createHash, randomUUID } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import pg from 'pg';
import { codeOf, messageOf, UnavailableError } from '../../platform/errors.ts';
import { packagePath } from '../../platform/paths.ts';
import {
  assertSchemaCompatibility,
  DEFAULT_SCHEMA,
  LATEST_SCHEMA_VERSION,
  runMigrations,
  SchemaMigrationRequiredError,
} from './bullmq.ts';

export interface Migration {
  name: string;
  sql: string;
}

// The lock and the ledger are Prisma's own, so `prisma migrate` accepts a database that was set up here.
const PRISMA_LOCK = 72707369;
const CREATE_LEDGER = `CREATE TABLE IF NOT EXISTS _prisma_migrations (
  id varchar(36) PRIMARY KEY,
  checksum varchar(64) NOT NULL,
  finished_at timestamptz,
  migration_name varchar(255) NOT NULL,
  logs text,
  rolled_back_at timestamptz,
  started_at timestamptz NOT NULL DEFAULT now(),
  applied_steps_count integer NOT NULL DEFAULT 0
)`;

export async function shippedMigrations(): Promise<Migration[]> {
  const entries = await readdir(packagePath('prisma', 'migrations'), { withFileTypes: true });
  const names = entries.filter((entry) => entry.isDirectory()).map((entry) => entry.name);
  return Promise.all(
    names.toSorted().map(async (name) => ({
      name,
      sql: await readFile(packagePath('prisma', 'migrations', name, 'migration.sql'), 'utf8'),
    })),
  );
}

const checksumOf = ({ sql }: Migration): string =>
  createHash('sha256').update(sql.replaceAll('\r\n', '\n')).digest('hex');

/** Postgres asks for the right to create schemas even where this one is there already. */
const withoutCreateSchema = (sql: string): string =>
  sql.replace(/^CREATE SCHEMA IF NOT EXISTS "[^"]+";?$/m, '');

/** Where the search path finds our tables, or else where it puts new ones. */
export async function findSchema(client: pg.ClientBase): Promise<string> {
  const { rows } = await client.query<{ name: string | null }>(`
    SELECT coalesce(
      (SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = to_regclass('sweeps')),
      current_schema()) AS name`);
  if (rows[0]!.name) return rows[0]!.name;
  throw new UnavailableError("the database's search_path names no schema that this role may use");
}

function explainRefusal(error: unknown): never {
  if (codeOf(error) !== '42501') throw error;
  throw new UnavailableError(
    `this role cannot use, set up or upgrade the database (${messageOf(error)}); ` +
      'see docs/servers.md for the grants, or run `verbalab token list` once as a role that has them',
  );
}

async function findPending(
  client: pg.ClientBase,
  schema: string,
  migrations: readonly Migration[],
): Promise<readonly Migration[]> {
  const ledgers = await client.query(
    "SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = '_prisma_migrations'",
    [schema],
  );
  if (ledgers.rowCount === 0) return migrations;
  const { rows } = await client.query<{ name: string; checksum: string }>(
    `SELECT migration_name AS name, checksum FROM ${pg.escapeIdentifier(schema)}._prisma_migrations
     WHERE rolled_back_at IS NULL`,
  );
  for (const { name, checksum } of rows) {
    const known = migrations.find((migration) => migration.name === name);
    if (!known) {
      throw new UnavailableError(
        `the database was set up by a newer version of verbalab (migration ${name}); upgrade this installation`,
      );
    }
    if (checksumOf(known) !== checksum) {
      throw new UnavailableError(
        `the database's migration ${name} differs from this version's; ` +
          'use the version that set it up, or another database or VERBALAB_HOME',
      );
    }
  }
  return migrations.filter((migration) => !rows.some(({ name }) => name === migration.name));
}

async function applyPending(client: pg.ClientBase, migrations: readonly Migration[]): Promise<void> {
  const schema = await findSchema(client);
  if ((await findPending(client, schema, migrations)).length === 0) return;
  await client.query('BEGIN');
  try {
    await client.query(`SELECT pg_advisory_xact_lock(${PRISMA_LOCK})`);
    await client.query(`SET LOCAL search_path = ${pg.escapeIdentifier(schema)}`);
    for (const migration of await findPending(client, schema, migrations)) {
      await client.query(CREATE_LEDGER);
      await client.query(withoutCreateSchema(migration.sql));
      await client.query(
        `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
         VALUES ($1, $2, $3, now(), 1)`,
        [randomUUID(), checksumOf(migration), migration.name],
      );
    }
    await client.query('COMMIT');
  } catch (error) {
    await client.query('ROLLBACK').catch(() => undefined);
    throw error;
  }
}

/**
 * Applies all that are pending or none. Any number of processes may call it at once, and where none is pending it
 * only reads.
 */
export function migrate(client: pg.ClientBase, migrations: readonly Migration[]): Promise<void> {
  return applyPending(client, migrations).catch(explainRefusal);
}

/** The same for BullMQ's tables. They go beside ours, so that one schema and its grants serve for both. */
export async function migrateQueue(client: pg.ClientBase): Promise<void> {
  const schema = pg.escapeIdentifier(await findSchema(client));
  // BullMQ refuses a name such as "my-lab", so ours takes the place of its own in each statement.
  const query = (sql: string, values?: readonly unknown[]): Promise<pg.QueryResult> =>
    client.query(
      withoutCreateSchema(sql).replaceAll(`"${DEFAULT_SCHEMA}"`, () => schema),
      values && [...values],
    );
  const version = await assertSchemaCompatibility({ query }).catch((error: unknown) =>
    error instanceof SchemaMigrationRequiredError ? 0 : explainRefusal(error),
  );
  if (version < LATEST_SCHEMA_VERSION) await runMigrations({ query }).catch(explainRefusal);
}
