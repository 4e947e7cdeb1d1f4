import { Drawer } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Experiment } from '../../../lib/client/index.ts';
import type { SettingName } from '../../../lib/domain/spec.ts';
import { isUnfinished } from '../../../lib/domain/status.ts';
import type { Cell } from '../../../lib/reports/types.ts';
import { setParams, useParams } from '../data/address.ts';
import { BUSY_MS } from '../data/queries.ts';
import { api } from '../data/session.ts';
import { ExperimentList } from '../experiments/list.tsx';
import { Loaded, Warnings } from '../parts/states.tsx';
import { rowsOf, scoresBehind } from './behind.ts';
import { experimentsOf } from './cell-names.ts';

/** Each takes a request. */
const MOST_EXPERIMENTS = 100;

/** A gain lists its baseline's experiments first, and its system's last. */
function pairIn(experiments: Experiment[]): string[] {
  const first = experiments[0]!;
  const { seed, dataset } = first.spec;
  const others = experiments.slice(Math.ceil(experiments.length / 2));
  const partner = others.find(({ spec }) => spec.seed === seed && spec.dataset === dataset) ?? others.at(-1);
  return partner ? [first.id, partner.id] : [];
}

function Behind({ cell, axes }: { cell: Cell; axes?: SettingName[] }): ReactNode {
  const all = [...new Set(experimentsOf(cell))];
  const ids = all.slice(0, MOST_EXPERIMENTS);
  const complete = ids.length === all.length;
  const experiments = useQuery({
    queryKey: ['behind', ids],
    queryFn: () => Promise.all(ids.map((id) => api().getExperiment(id))),
    refetchInterval: ({ state }) =>
      state.data?.some(({ status }) => isUnfinished(status)) === true && BUSY_MS * Math.ceil(ids.length / 10),
  });
  return (
    <Loaded query={experiments}>
      {(items) => (
        <>
          <Warnings
            warnings={complete ? [] : [`These are the first ${ids.length} of ${all.length} experiments.`]}
          />
          <div className="dim prose">Scores on {rowsOf(cell)}</div>
          <ExperimentList
            columns={scoresBehind(cell, items)}
            experiments={items}
            axes={axes}
            pair={cell.kind === 'gain' && complete ? pairIn(items) : []}
          />
        </>
      )}
    </Loaded>
  );
}

export function CellDrawer({ names, axes }: { names: Map<Cell, string>; axes?: SettingName[] }): ReactNode {
  const asked = useParams().get('cell');
  const [cell] = [...names].find(([, name]) => name === asked) ?? [];
  return (
    <>
      <Warnings warnings={[asked && !cell ? `This table has no cell “${asked}”.` : null]} />
      <Drawer
        position="right"
        size="62rem"
        opened={cell !== undefined}
        onClose={() => setParams({ cell: null })}
        title={<b className="prose">{asked}</b>}
      >
        {cell && <Behind key={asked} cell={cell} axes={axes} />}
      </Drawer>
    </>
  );
}
