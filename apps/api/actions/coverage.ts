import type { DatasetVersion } from '../../../lib/domain/dataset.ts';
import type { Objection, Spec } from '../../../lib/domain/spec.ts';
import { isUploaded } from '../../../lib/domain/upload.ts';
import { describeShortfall } from '../../../lib/evaluation/score-upload.ts';
import type { Catalog } from '../../../lib/planning/catalog.ts';
import { memo } from '../../../lib/platform/memo.ts';
import type { Store } from '../../../lib/store/database/store.ts';
import { offload } from '../threads/offload.ts';
import { filesOf } from './datasets.ts';

const firstScoredRows = memo<number>(1000);

/** The index of the first test row from `start` on that has a sentence to score against; Infinity if none has. */
function firstScoredRow(store: Store, data: DatasetVersion, start: number): Promise<number> {
  return firstScoredRows([data, start], async () => {
    const rest = await offload(
      'rows',
      [data, 'test', [start, Infinity]],
      await filesOf(store, [data, 'test']),
    );
    const found = rest.findIndex(({ references }) => references.length > 0);
    return found < 0 ? Infinity : start + found;
  });
}

/** Refuses a cell that asks for more rows than its upload has, without the cost of scoring it. */
export async function uncoveredRows(
  store: Store,
  { uploads, versions }: Catalog,
  spec: Spec,
  modelRevision: string | null,
): Promise<Objection[]> {
  if (!isUploaded(spec.model)) return [];
  const { rows } = uploads.find(({ hash }) => hash === modelRevision)!;
  const limit = spec.testLimit ?? Infinity;
  if (limit <= rows || limit <= (await firstScoredRow(store, versions.get(spec.testDataset)!, rows)))
    return [];
  return [{ setting: 'testLimit', message: describeShortfall(spec, rows) }];
}
