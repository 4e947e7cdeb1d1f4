import type { PlannedExperiment } from '../../../lib/domain/plan.ts';
import { UnavailableError } from '../../../lib/platform/errors.ts';
import { memo } from '../../../lib/platform/memo.ts';
import type { Store } from '../../../lib/store/database/store.ts';
import { countRequests, type CountRows } from '../../../lib/store/queries/requests.ts';
import { loadThroughput } from '../../../lib/store/queries/throughput.ts';
import type { Reuse } from '../../../lib/store/sweeps/reuse.ts';
import { describeVersion } from './datasets.ts';

/** Of a dataset that only workers can download, the known size stands in. */
export function requestsOf(
  store: Store,
  experiments: readonly PlannedExperiment[],
  reuse: Reuse,
): Promise<number> {
  const counted = memo<number>(1000);
  const countRows: CountRows = (data, split) =>
    counted([data[split]], async () => {
      try {
        return (await describeVersion(store, data)).statistics[split]!.rows;
      } catch (error) {
        if (!(error instanceof UnavailableError)) throw error;
        return (await loadThroughput(store)).rows.get(data[split]!)!;
      }
    });
  return countRequests(store, experiments, reuse, countRows);
}
