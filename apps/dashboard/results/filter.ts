import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { ResultChoices, ResultFilter } from '../../../lib/client/index.ts';
import { isUnfinished, type Status } from '../../../lib/domain/status.ts';
import { FILTER_NAMES, type FilterName } from '../../../lib/protocol/results.ts';
import type { TableList } from '../../../lib/protocol/tables.ts';
import { useParams } from '../data/address.ts';
import { BUSY_MS, IDLE_MS, paceOfScores } from '../data/queries.ts';
import { api } from '../data/session.ts';

/** The address spells a filter as the API does, and the API checks it. */
export type Filter = Partial<Record<FilterName, string[]>>;

export const forApi = (filter: Filter): ResultFilter => filter as ResultFilter;

export function useFilter(names: readonly FilterName[] = FILTER_NAMES): Filter {
  const params = useParams();
  const given = names.map((name) => [name, [...new Set(params.getAll(name))].filter(Boolean)] as const);
  return Object.fromEntries(given.filter(([, values]) => values.length > 0));
}

/** Those of the filters in which the results differ. A filter's choices also hold values that would widen it. */
export function differing<Name extends FilterName>(
  names: readonly Name[],
  filter: Filter,
  choices: ResultChoices | undefined,
): Name[] {
  const found = (name: Name): unknown[] =>
    choices?.[name].filter(({ value }) => filter[name]?.includes(value) ?? true) ?? [];
  return names.filter((name) => found(name).length > 1);
}

/** The counts change whenever a result does, so they also tell when to load a list or a table again. */
export function useChoices(filter: Filter): UseQueryResult<ResultChoices> {
  return useQuery({
    queryKey: ['choices', filter],
    queryFn: () => api().getResultChoices(forApi(filter)),
    refetchInterval: ({ state }) =>
      state.data?.status.some(({ value }) => isUnfinished(value as Status)) ? BUSY_MS : IDLE_MS,
    placeholderData: keepPreviousData,
  });
}

/** Only another sweep can bring a table or a column that the results did not have, but a score comes at any time. */
export function useTableList(filter: Filter, choices: ResultChoices | undefined): TableList | undefined {
  return useQuery({
    queryKey: ['tables', filter, choices?.sweep.length],
    queryFn: () => api().listResultTables(forApi(filter)),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => paceOfScores(state.data),
    enabled: choices !== undefined,
  }).data;
}
