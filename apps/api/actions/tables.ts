import { createHash } from 'node:crypto';
import { isBuiltInSubset } from '../../../lib/domain/results.ts';
import { listOf } from '../../../lib/domain/sweep.ts';
import { isRating } from '../../../lib/metrics/descriptions.ts';
import { memo } from '../../../lib/platform/memo.ts';
import { mapPaced } from '../../../lib/platform/paced.ts';
import type { ResultFilter } from '../../../lib/protocol/results.ts';
import type { TableList } from '../../../lib/protocol/tables.ts';
import { addedNamesOf } from '../../../lib/reports/added-scores.ts';
import { narrow, tablesFor } from '../../../lib/reports/build.ts';
import type { TableName } from '../../../lib/reports/query.ts';
import type { ComparisonRequest, ReportExperiment, TableSource } from '../../../lib/reports/types.ts';
import type { Store } from '../../../lib/store/database/store.ts';
import { testColumnsRevision } from '../../../lib/store/queries/dataset-columns.ts';
import { findDataset } from '../../../lib/store/queries/datasets.ts';
import { select, type Selection } from '../../../lib/store/queries/selection.ts';
import type { Context } from '../http/route.ts';
import { callOnThread } from '../threads/offload.ts';
import { drawTable, type DrawnTable, type TableOrder } from '../threads/tables.ts';
import { listColumnSubsets, withColumnSubsets } from './column-subsets.ts';
import { storedComparisons } from './comparisons.ts';
import { describeVersion } from './datasets.ts';
import { withRatings } from './rated.ts';

/** How long a table whose tests are still being computed is served again as it is. */
const INCOMPLETE_FOR_MS = 2000;

/** A table of more experiments can take seconds. One of fewer takes less time than starting a thread. */
const MOST_ON_EVENT_LOOP = 100;

const rendered = memo<{ body: Buffer; pending: boolean }>(200, ({ pending }) =>
  pending ? INCOMPLETE_FOR_MS : undefined,
);
const lists = memo<TableList>(50);

async function experimentsOf(selection: Selection): Promise<ReportExperiment[]> {
  return (await selection.entries()).map(({ experiment }) => experiment);
}

function addedIn(experiments: readonly ReportExperiment[], { key }: Selection): TableList['added'] {
  const names = addedNamesOf(experiments);
  if (names.length === 0) return undefined;
  return {
    names,
    awaited: experiments.some(
      ({ spec, result }) => result && spec.metrics.some((name) => !result.scores[name]),
    ),
    revision: createHash('sha1').update(key).digest('hex'),
  };
}

export async function listTables(store: Store, filter: ResultFilter): Promise<TableList> {
  const [selection, revision] = await Promise.all([select(store, filter), testColumnsRevision(store)]);
  return lists([selection.key, revision], async () => {
    const experiments = await experimentsOf(selection);
    const rated: TableName[] = addedNamesOf(experiments).some(isRating) ? ['ratings'] : [];
    return {
      items: [...tablesFor(experiments.map(({ spec }) => spec)), ...rated].map((name) => ({ name })),
      nextCursor: null,
      columns: await listColumnSubsets(store, experiments, revision),
      added: addedIn(experiments, selection),
    };
  });
}

async function drawOnThread(order: TableOrder, source: TableSource): Promise<DrawnTable> {
  const table = { order, experiments: await mapPaced(source.experiments, (one) => JSON.stringify(one)) };
  const requests = await callOnThread<ComparisonRequest[]>('tables', 'listTests', table);
  const outcomes = await source.compare(requests);
  const tests = new Map(requests.map(({ key }, at) => [key, outcomes[at]]));
  return callOnThread('tables', 'drawTested', { ...table, tests });
}

/** These draw few rows however many the experiments, and copying those to a thread would take far longer. */
const SHORT_TABLES: readonly TableName[] = ['datasets', 'examples', 'leaderboard'];

export async function getTable(context: Context, filter: ResultFilter, order: TableOrder): Promise<Buffer> {
  const { store } = context;
  const { name, format } = order;
  const selection = await select(store, filter);
  const { subset } = order.query;
  const byColumn =
    subset && !isBuiltInSubset(subset)
      ? { asked: subset, takesColumn: name === 'subsets', revision: await testColumnsRevision(store) }
      : null;
  const { body } = await rendered([selection.key, order, byColumn], async () => {
    const { experiments, query } = narrow(name, await experimentsOf(selection), order.query);
    // A misspelt name must not pass for a test set without results.
    if (experiments.length === 0)
      for (const given of listOf(filter.testDataset ?? [])) await findDataset(store, given);
    const source: TableSource = {
      experiments: await withRatings(
        store,
        byColumn ? await withColumnSubsets(store, experiments, byColumn) : experiments,
        name,
      ),
      compare: storedComparisons(context),
      describe: (data) => describeVersion(store, data),
    };
    // The rows of a subset would be copied to a thread once for each experiment.
    const draw =
      name === 'ratings' ||
      (!byColumn && !SHORT_TABLES.includes(name) && experiments.length > MOST_ON_EVENT_LOOP)
        ? drawOnThread
        : drawTable;
    const { body: text, pending } = await draw({ name, format, query }, source);
    return { body: Buffer.from(text), pending };
  });
  return body;
}
