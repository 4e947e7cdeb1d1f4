import type { AddedColumn } from '../../../lib/metrics/added.ts';
import { buildTable } from '../../../lib/reports/build.ts';
import { scoreSubsets } from '../../../lib/reports/column-subsets.ts';
import type { TableName, TableQuery } from '../../../lib/reports/query.ts';
import { renderTable, type TableFormat } from '../../../lib/reports/render.ts';
import type {
  ChosenRows,
  Compare,
  ComparisonRequest,
  ReportExperiment,
  TableSource,
} from '../../../lib/reports/types.ts';
import { outcomeOf, type Outcome } from './refusals.ts';

export interface TableOrder {
  name: TableName;
  format: TableFormat;
  query: TableQuery;
}

export interface DrawnTable {
  body: string;
  pending: boolean;
}

export async function drawTable(
  { name, format, query }: TableOrder,
  source: TableSource,
): Promise<DrawnTable> {
  const table = await buildTable(name, source, query);
  return { body: renderTable(table, format), pending: table.pendingTests > 0 };
}

export interface LargeTable {
  order: TableOrder;
  /** Each as JSON, because the event loop would stand still while objects are copied. */
  experiments: string[];
}

export interface TestedTable extends LargeTable {
  /** By the key of their request. */
  tests: Map<string, Awaited<ReturnType<Compare>>[number]>;
}

function sourceOf({ experiments }: LargeTable, compare: Compare): TableSource {
  return {
    experiments: experiments.map((json) => JSON.parse(json) as ReportExperiment),
    compare,
    describe: () => Promise.reject(new Error('a table of scores describes no dataset')),
  };
}

/** A step of its own, so that no thread is held while the tests are computed. */
export function listTests(table: LargeTable): Promise<Outcome> {
  return outcomeOf(async () => {
    let wanted: readonly ComparisonRequest[] = [];
    const note: Compare = async (requests) => {
      wanted = wanted.concat(requests);
      return requests.map(() => 'pending');
    };
    await buildTable(table.order.name, sourceOf(table, note), table.order.query);
    return wanted;
  });
}

export function drawTested(table: TestedTable): Promise<Outcome> {
  const source = sourceOf(table, async (requests) => requests.map(({ key }) => table.tests.get(key) ?? null));
  return outcomeOf(() => drawTable(table.order, source));
}

export function scoreColumn({
  predictions,
  subsets,
  added,
}: {
  predictions: string;
  subsets: ChosenRows[];
  added: AddedColumn[];
}): Promise<Outcome> {
  return outcomeOf(() => scoreSubsets(JSON.parse(predictions), subsets, added));
}
