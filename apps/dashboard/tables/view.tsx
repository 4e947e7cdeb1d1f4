import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { SweepState, TableName } from '../../../lib/client/index.ts';
import { paceOfScores } from '../data/queries.ts';
import { api } from '../data/session.ts';
import { axesOf } from '../experiments/names.ts';
import { TableOptions, useTableQuery } from './options.tsx';
import { TablePanel } from './panel.tsx';

export function TableView({ sweep, name }: { sweep: SweepState; name: TableName }): ReactNode {
  const query = useTableQuery();
  const axes = axesOf(sweep);
  const list = useQuery({
    queryKey: ['tables', sweep.id, sweep.status],
    placeholderData: keepPreviousData,
    queryFn: () => api().listTables(sweep.id),
    refetchInterval: ({ state }) => paceOfScores(state.data),
  });
  return (
    <>
      <TableOptions name={name} axes={axes} list={list.data} />
      <TablePanel
        asked={[sweep.id, name, query]}
        revision={[sweep.progress, sweep.scorings, list.data?.added?.revision]}
        load={() => api().getTable(sweep.id, name, query)}
        axes={axes}
      />
    </>
  );
}
