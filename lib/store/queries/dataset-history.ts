import { versionHash } from '../../datasets/versions.ts';
import type { ColumnStatistics, Split, SplitStatistics } from '../../domain/dataset.ts';
import { storableText } from '../../platform/storable.ts';
import type { Page, PageQuery } from '../../protocol/common.ts';
import type { DatasetHistoryEntry } from '../../protocol/datasets.ts';
import type { Store } from '../database/store.ts';
import type { DatasetChange } from '../generated/client.ts';
import { entryId, filesIn, type Transition } from '../sweeps/datasets.ts';
import { findDataset, loadStatistics } from './datasets.ts';
import { decodeCursor, placeSchema, toPage } from './paging.ts';

type FileStatistics = SplitStatistics | ColumnStatistics;

function describeChange(
  change: DatasetChange,
  current: boolean,
  statistics: ReadonlyMap<string, FileStatistics>,
): DatasetHistoryEntry {
  const stored = (split: Split): DatasetHistoryEntry['splits'][Split] => {
    const [hash, columns] = [change[split], change[`${split}Columns`]];
    if (hash === null) return null;
    const kept = columns && {
      columns: { hash: columns, names: (statistics.get(columns) as ColumnStatistics).names },
    };
    return { hash, rows: statistics.get(hash)!.rows, ...kept };
  };
  return {
    id: entryId(change),
    version: versionHash(change),
    current,
    createdAt: change.createdAt.toISOString(),
    author: change.author,
    cause: change.cause,
    warnings: change.warnings as string[],
    splits: { train: stored('train'), validation: stored('validation'), test: stored('test') },
  };
}

export async function describeTransition(
  store: Store,
  { current, previous }: Transition,
): Promise<{ current: DatasetHistoryEntry; previous: DatasetHistoryEntry | null }> {
  const statistics = await loadStatistics<FileStatistics>(store, [current, previous ?? {}].flatMap(filesIn));
  return {
    current: describeChange(current, true, statistics),
    previous: previous && describeChange(previous, false, statistics),
  };
}

/** The newest first. A built-in set never changes, so its history is empty. */
export async function listDatasetVersions(
  store: Store,
  written: string,
  { cursor, limit }: PageQuery,
): Promise<Page<DatasetHistoryEntry>> {
  const { name } = await findDataset(store, written);
  const changes = await store.db.datasetChange.findMany({
    where: { name: storableText(name), listed: true, id: { lt: decodeCursor(cursor, placeSchema) } },
    orderBy: { id: 'desc' },
    take: limit + 1,
  });
  const statistics = await loadStatistics<FileStatistics>(store, changes.flatMap(filesIn));
  const newest = cursor === undefined ? changes[0] : undefined;
  return toPage(
    changes,
    limit,
    ({ id }) => id,
    (change) => describeChange(change, change === newest, statistics),
  );
}
