import {
  allItems,
  type Client,
  type Experiment,
  type ResultFilter,
  type SweepState,
  type Table,
  type TableFormat,
  type TableName,
  type TableQuery,
} from '../../lib/client/index.ts';
import { describeTally } from '../../lib/client/wording.ts';
import { isUnfinished } from '../../lib/domain/status.ts';
import { counted } from '../../lib/platform/numbers.ts';
import { pause } from '../../lib/platform/timing.ts';
import type { TableList } from '../../lib/protocol/tables.ts';
import { renderTable } from '../../lib/reports/render.ts';
import type { ServerOptions } from './connection.ts';
import { EXIT } from './exit.ts';
import { withWorker, type WorkerOptions } from './local-worker.ts';
import { note, printEither } from './output.ts';
import { describeScoringFailures } from './scorings.ts';
import { watchSweep } from './watch.ts';

const MOST_CAUSES = 10;

/** Waits for the significance tests that the server is still computing. */
export async function completeTable(load: () => Promise<Table>): Promise<Table> {
  for (let tries = 0; ; tries++) {
    const table = await load();
    if (!table.pendingTests) return table;
    if (tries === 0)
      note(`Computing ${counted(table.pendingTests, 'significance test')} for the ${table.name} table`);
    await pause(1000);
  }
}

/** The tables of one sweep, or of the results that a filter keeps. */
export interface Tables {
  list: () => Promise<TableList>;
  get: (name: TableName, query?: TableQuery) => Promise<Table>;
}

export function tablesOf(client: Client, scope: string | ResultFilter): Tables {
  return typeof scope === 'string'
    ? { list: () => client.listTables(scope), get: (name, query) => client.getTable(scope, name, query) }
    : {
        list: () => client.listResultTables(scope),
        get: (name, query) => client.getResultTable(name, { ...scope, ...query }),
      };
}

export async function suitableTables({ list, get }: Tables): Promise<Table[]> {
  const tables: Table[] = [];
  for (const { name } of (await list()).items) tables.push(await completeTable(() => get(name)));
  return tables;
}

/** For `print`, which adds the last line end, and would show those of CSV as control characters. */
export function asLines(document: string): string {
  return document.replaceAll('\r\n', '\n').trimEnd();
}

export function tablesAsText(tables: Table[], format: TableFormat = 'text'): string {
  return tables
    .map((table) => asLines(renderTable(table, format, { width: process.stdout.columns })))
    .join('\n\n');
}

function explainFailures(experiments: Experiment[]): void {
  const byCause = new Map<string, string[]>();
  for (const { id, error } of experiments) {
    if (error) byCause.set(error.message, [...(byCause.get(error.message) ?? []), id]);
  }
  for (const [cause, ids] of [...byCause].slice(0, MOST_CAUSES)) {
    note(`error: ${counted(ids.length, 'experiment')} failed: ${cause}\n  see: verbalab logs ${ids[0]}`);
  }
}

async function report(client: Client, sweepId: string, options: ServerOptions): Promise<void> {
  const sweep = await client.getSweep(sweepId);
  const experiments = await allItems((page) => client.listExperiments(sweepId, page));
  const tables = sweep.progress.succeeded > 0 ? await suitableTables(tablesOf(client, sweepId)) : [];
  if (options.json || tables.length > 0)
    printEither(options, { ...sweep, experiments, tables }, () => tablesAsText(tables));
  explainFailures(experiments);
  for (const line of describeScoringFailures(sweep)) note(line);
  note(`${sweep.id} ${sweep.status}: ${describeTally(sweep)}`);
  if (sweep.status !== 'succeeded') process.exitCode = EXIT.failed;
}

/** Shows a sweep's progress to its end, then its tables. The exit code tells how it ended. */
export async function seeThrough(
  client: Client,
  sweep: SweepState,
  options: WorkerOptions,
  interrupted: AbortSignal,
): Promise<void> {
  if (isUnfinished(sweep.status) && !interrupted.aborted) {
    await withWorker(client, options, (abandoned) =>
      watchSweep(client, sweep, AbortSignal.any([interrupted, abandoned])),
    ).catch((error: unknown) => {
      if (!interrupted.aborted) throw error;
    });
  }
  if (!interrupted.aborted) return report(client, sweep.id, options);
  const next = options.server
    ? `It goes on at the server. To follow it: verbalab watch ${sweep.id} --server ${options.server}`
    : `To go on from here, run the same command again, or: verbalab watch ${sweep.id}`;
  note(`Interrupted; the sweep and its results are kept. ${next}`);
  process.exitCode = EXIT.interrupted;
}
