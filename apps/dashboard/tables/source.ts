import { keepPreviousData, queryOptions, useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { Table } from '../../../lib/client/index.ts';
import type { SettingName } from '../../../lib/domain/spec.ts';
import { BUSY_MS } from '../data/queries.ts';
import { queries } from '../data/session.ts';

/** Where a table comes from: one sweep, a filter over all sweeps, or the leaderboard. */
export interface TableSource {
  /** All that says which table is meant. */
  asked: unknown[];
  /** Changes whenever a cell does. */
  revision: unknown;
  load: () => Promise<Table>;
  /** The settings that a sweep varies. Left out across sweeps. */
  axes?: SettingName[];
}

export interface LiveTable {
  /** A table stays in view while the next one loads. */
  query: UseQueryResult<{ table: Table }>;
  /** The table in view answers an earlier choice of filters or options. */
  stale: boolean;
  /** The table in view, or the one that is about to replace a stale one. */
  wanted: () => Promise<Table>;
}

export function useTable({ asked, revision, load }: TableSource): LiveTable {
  const question = JSON.stringify(asked);
  const options = queryOptions({
    queryKey: ['table', question, revision],
    queryFn: async () => ({ question, table: await load() }),
    gcTime: 10_000,
  });
  const query = useQuery({
    ...options,
    refetchInterval: ({ state }) => (state.data?.table.pendingTests ? BUSY_MS : false),
    placeholderData: keepPreviousData,
  });
  const current = query.data?.question === question ? query.data : undefined;
  return {
    query,
    stale: !current,
    wanted: async () => (current ?? (await queries.fetchQuery(options))).table,
  };
}
