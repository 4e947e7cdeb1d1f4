import { unreadableColumns } from '../../datasets/browse.ts';
import { unpackColumns } from '../../datasets/pack-columns.ts';
import { type Split, withoutPin } from '../../domain/dataset.ts';
import { storableText } from '../../platform/storable.ts';
import type { Store, Transaction } from '../database/store.ts';
import { readDatasetFile } from '../sweeps/dataset-files.ts';

/** The hash of the columns that these rows had when they were last stored under this name. */
export async function keptColumnsOf(
  db: Transaction,
  name: string,
  split: Split,
  rowsHash: string,
): Promise<string | null> {
  const changes = await db.datasetChange.findMany({
    where: { [split]: rowsHash },
    omit: { warnings: true },
    orderBy: [{ listed: 'desc' }, { id: 'desc' }],
  });
  const wanted = storableText(name);
  // A dataset's own name may end like a pin, which a caller has then taken off.
  const change =
    changes.find((one) => one.name === wanted) ?? changes.find((one) => withoutPin(one.name) === wanted);
  return change?.[`${split}Columns`] ?? null;
}

/** Changes whenever any kept columns do. Entries are only added, with rising ids, or removed. */
export async function testColumnsRevision({ db }: Store): Promise<string> {
  const { _count, _max } = await db.datasetChange.aggregate({ _count: true, _max: { id: true } });
  return `${_count}.${_max.id}`;
}

/**
 * Each column has a text for every row of the split, also for one without a sentence, so a prediction's `index` finds
 * its own. A column with more than `maxValues` distinct texts is left out, and let go of as soon as that shows.
 */
export async function loadTestColumns(
  store: Store,
  name: string,
  testHash: string,
  maxValues = Infinity,
): Promise<Record<string, string[]>> {
  const hash = await keptColumnsOf(store.db, name, 'test', testHash);
  if (hash === null) return {};
  let columns: { name: string; place: number; texts: string[]; distinct: Map<string, string> }[] = [];
  const visit = (values: readonly string[], index: number, names: readonly string[]): void => {
    if (index === 0)
      columns = names.map((one, place) => ({ name: one, place, texts: [], distinct: new Map() }));
    for (const { place, texts, distinct } of columns) {
      const value = values[place] ?? '';
      if (!distinct.has(value)) distinct.set(value, value);
      // Equal texts share one string.
      texts.push(distinct.get(value)!);
    }
    columns = columns.filter(({ distinct }) => distinct.size <= maxValues);
  };
  await unpackColumns(await readDatasetFile(store, hash), hash, visit).catch((error: unknown) => {
    throw unreadableColumns(name, 'test', error);
  });
  return Object.fromEntries(columns.map((column) => [column.name, column.texts]));
}
