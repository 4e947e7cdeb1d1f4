import { Code } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { allItems, type Worker } from '../../../lib/client/index.ts';
import { gigabytes } from '../../../lib/platform/numbers.ts';
import { useMay } from '../data/caller.ts';
import { moment } from '../data/format.ts';
import { BUSY_MS, IDLE_MS } from '../data/queries.ts';
import { api, queries } from '../data/session.ts';
import { shortModel } from '../experiments/names.ts';
import { Confirm } from '../parts/buttons.tsx';
import { Page, Panel } from '../parts/layout.tsx';
import { JobProgress } from '../parts/progress.tsx';
import { Rows, type Column } from '../parts/rows.tsx';
import { Empty, Loaded, Warnings } from '../parts/states.tsx';

type Slot = Worker['slots'][number];

const WORK: Column<Pick<Slot, 'running'>>[] = [
  {
    heading: 'Doing',
    kind: 'prose',
    cell: ({ running }) =>
      running ? (
        <>
          <Link href={`/experiments/${running.experimentId}`}>
            {shortModel(running.model)} on {running.dataset}
          </Link>
          <span className="detail">for {running.owner}</span>
        </>
      ) : (
        <span className="dim">idle</span>
      ),
  },
  {
    heading: 'Progress',
    width: '32%',
    cell: ({ running }) => running?.progress && <JobProgress progress={running.progress} />,
  },
];

const DEVICE_COLUMNS: Column<Slot>[] = [
  { heading: 'Device', kind: 'prose', width: '20%', cell: ({ device }) => device },
  {
    heading: 'Memory',
    width: '20%',
    cell: ({ freeBytes, memoryBytes }) => `${gigabytes(freeBytes)} free of ${gigabytes(memoryBytes)}`,
  },
  ...WORK,
];

const ENDPOINT_COLUMNS: Column<Worker['endpoints'][number]>[] = [
  { heading: 'Endpoint', kind: 'prose', width: '20%', cell: ({ model }) => model },
  { heading: 'Revision', kind: 'prose', width: '20%', cell: ({ revision }) => revision },
  ...WORK,
];

function WorkerPanel({
  worker: { id, host, pid, draining, slots, endpoints, codeVersion, engineVersion, startedAt },
}: {
  worker: Worker;
}): ReactNode {
  const may = useMay();
  const drain = (): Promise<void> =>
    api()
      .drainWorker(id)
      .then(() => queries.invalidateQueries());
  return (
    <Panel
      title={`${host}, process ${pid}`}
      actions={
        draining ? (
          <span className="tag warn">draining</span>
        ) : (
          may('admin') && (
            <Confirm label="Drain worker" action={drain}>
              It finishes its running jobs, takes no more, and exits.
            </Confirm>
          )
        )
      }
    >
      {slots.length > 0 && (
        <Rows label={`Devices of process ${pid} on ${host}`} items={slots} columns={DEVICE_COLUMNS} />
      )}
      {endpoints.length > 0 && (
        <Rows label={`Endpoints of process ${pid} on ${host}`} items={endpoints} columns={ENDPOINT_COLUMNS} />
      )}
      <span className="detail">
        Started {moment(startedAt)} · version {codeVersion} · engine {engineVersion}
      </span>
    </Panel>
  );
}

export function WorkersPage(): ReactNode {
  const workers = useQuery({
    queryKey: ['workers'],
    queryFn: () => allItems((page) => api().listWorkers(page)),
    refetchInterval: BUSY_MS,
  });
  const readiness = useQuery({
    queryKey: ['readiness'],
    queryFn: () => api().getReadiness(),
    refetchInterval: IDLE_MS,
  });
  return (
    <Page title="Workers">
      <Warnings warnings={readiness.data?.warnings ?? []} />
      <Loaded query={workers}>
        {(items) =>
          items.length > 0 ? (
            items.map((worker) => <WorkerPanel key={worker.id} worker={worker} />)
          ) : (
            <Panel>
              <Empty title="No worker is running">
                Sweeps wait until <Code>verbalab worker</Code> starts one.
              </Empty>
            </Panel>
          )
        }
      </Loaded>
    </Page>
  );
}
