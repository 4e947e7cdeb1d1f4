// What an archive says of the names of its datasets, beyond what their results hold.
import { splitHashes } from '../../datasets/versions.ts';
import { type DatasetVersion, SPLITS } from '../../domain/dataset.ts';
import type { Store } from '../database/store.ts';
import { keptColumnsOf } from '../queries/dataset-columns.ts';
import { loadCatalog } from '../queries/datasets.ts';
import type { RecordOf } from './version-3.ts';

export interface Attachments {
  pins: RecordOf<'pin'>[];
  kept: RecordOf<'kept'>[];
}

/** Each use is a name as a cell writes it, with the data of that cell's result. */
export async function findAttachments(
  store: Store,
  uses: readonly [written: string, data: DatasetVersion][],
): Promise<Attachments> {
  const uploaded = uses.filter(([, data]) => data.origin === 'uploaded');
  const names = new Set(uploaded.map(([written]) => written));
  const { versions } = await loadCatalog(store);
  const pins = new Map(
    [...versions].filter(([key, data]) => names.has(key) && key !== data.name).toReversed(),
  );
  const splits = new Map<string, Omit<RecordOf<'kept'>, 'type' | 'columns'>>();
  for (const [written, used] of uploaded) {
    const { name, ...hashes } = pins.get(written) ?? { ...used, name: written };
    for (const split of SPLITS) {
      const rows = hashes[split];
      if (rows) splits.set(JSON.stringify([name, split, rows]), { name, split, rows });
    }
  }
  const kept: Attachments['kept'] = [];
  for (const { name, split, rows } of splits.values()) {
    const columns = await keptColumnsOf(store.db, name, split, rows);
    if (columns !== null) kept.push({ type: 'kept', name, split, rows, columns });
  }
  return {
    pins: [...pins.values()].map((data) => ({ type: 'pin', name: data.name, ...splitHashes(data) })),
    kept,
  };
}
