import { isRating } from '../../../lib/metrics/descriptions.ts';
import type { TableName } from '../../../lib/reports/query.ts';
import type { ReportExperiment } from '../../../lib/reports/types.ts';
import type { Store } from '../../../lib/store/database/store.ts';
import { loadRated } from '../../../lib/store/queries/rated.ts';

/** Agreement is over the outputs of all that a table shows, so no summary of one experiment can hold it. */
export async function withRatings(
  store: Store,
  experiments: readonly ReportExperiment[],
  table: TableName,
): Promise<readonly ReportExperiment[]> {
  const hasRating = ({ result }: ReportExperiment): boolean =>
    Object.keys(result?.scores ?? {}).some(isRating);
  const keys = experiments.filter(hasRating).map(({ evaluationKey }) => evaluationKey);
  if (keys.length === 0) return experiments;
  const rated = await loadRated(store, keys, table === 'ratings');
  return experiments.map((one) =>
    one.result && rated.has(one.evaluationKey) ? { ...one, rated: rated.get(one.evaluationKey) } : one,
  );
}
