import { skipToken, useQuery, type UseQueryResult } from '@tanstack/react-query';
import { allItems, type DatasetHistoryEntry, type DatasetSummary } from '../../../lib/client/index.ts';
import { withoutPin } from '../../../lib/domain/dataset.ts';
import { api } from '../data/session.ts';

/** The dataset of a name that may pin a version. */
export function datasetNamed(written: string, datasets: DatasetSummary[] = []): DatasetSummary | undefined {
  return (
    datasets.find(({ name }) => name === written) ?? datasets.find(({ name }) => name === withoutPin(written))
  );
}

export function useVersions(name: string | undefined): UseQueryResult<DatasetHistoryEntry[]> {
  return useQuery({
    queryKey: ['versions', name],
    queryFn: name ? () => allItems((page) => api().listDatasetVersions(name, page)) : skipToken,
  });
}
