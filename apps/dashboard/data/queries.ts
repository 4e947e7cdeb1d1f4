import { queryOptions, useQuery, type UseQueryOptions, type UseQueryResult } from '@tanstack/react-query';
import {
  allItems,
  type DatasetSummary,
  type Experiment,
  type Status,
  type SweepState,
  type UploadedPredictions,
} from '../../../lib/client/index.ts';
import { isUnfinished } from '../../../lib/domain/status.ts';
import type { TableList } from '../../../lib/protocol/tables.ts';
import { api } from './session.ts';

/**
 * Pages poll, and only while they are visible. An event stream for each tab would use up the six connections
 * that a browser allows a host.
 */
export const BUSY_MS = 1500;
export const IDLE_MS = 10_000;

export function paceOf(...items: ({ status: Status } | undefined)[]): number {
  return items.some((item) => isUnfinished(item?.status)) ? BUSY_MS : IDLE_MS;
}

/** Scores and ratings are added to experiments whose status stays as it is. */
export function paceOfScores(list: TableList | undefined): number {
  return list?.added?.awaited ? BUSY_MS : IDLE_MS;
}

export function useSweep(id: string): UseQueryResult<SweepState> {
  return useQuery({
    queryKey: ['sweep', id],
    queryFn: () => api().getSweep(id),
    refetchInterval: ({ state }) => paceOf(state.data),
  });
}

export function experimentQuery(id: string): UseQueryOptions<Experiment, Error, Experiment, string[]> {
  return queryOptions({
    queryKey: ['experiment', id],
    queryFn: () => api().getExperiment(id),
    refetchInterval: ({ state }) => paceOf(state.data, ...(state.data?.scorings ?? [])),
  });
}

export function useDatasets(): UseQueryResult<DatasetSummary[]> {
  return useQuery({ queryKey: ['datasets'], queryFn: () => allItems((page) => api().listDatasets(page)) });
}

export function useUploads(): UseQueryResult<UploadedPredictions[]> {
  return useQuery({ queryKey: ['systems'], queryFn: () => allItems((page) => api().listSystems(page)) });
}
