import type { ReactNode } from 'react';
import type { SweepState, TableName } from '../../../lib/client/index.ts';
import { api } from '../data/session.ts';
import { axesOf } from '../experiments/names.ts';
import { TableOptions, useTableQuery } from './options.tsx';
import { TablePanel } from './panel.tsx';

export function TableView({ sweep, name }: { sweep: SweepState; name: TableName }): ReactNode {
  const query = useTableQuery();
  const axes = axesOf(sweep);
  return (
    <>
      <TableOptions name={name} axes={axes} />
      <TablePanel
        asked={[sweep.id, name, query]}
        revision={sweep.progress}
        load={() => api().getTable(sweep.id, name, query)}
        axes={axes}
      />
    </>
  );
}
