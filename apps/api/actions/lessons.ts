import type { Lessons } from '../../../lib/datasets/lessons.ts';
import type { DatasetVersion } from '../../../lib/domain/dataset.ts';
import { memo } from '../../../lib/platform/memo.ts';
import type { Store } from '../../../lib/store/database/store.ts';
import { offload } from '../threads/offload.ts';
import { filesOf } from './datasets.ts';

/** A count that is unknown until a download is asked for again. */
const known = memo<Lessons>(1000, ({ unmaskable }) => (unmaskable ? undefined : 1));

/** From the rows, since the statistics that were stored with older uploads do not tell. */
export function lessonsOf(store: Store, data: DatasetVersion): Promise<Lessons> {
  return known([data], async () => offload('lessons', [data], await filesOf(store, [data, 'train'])));
}
