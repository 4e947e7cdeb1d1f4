import { Button, Code, Group, Text } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Status, SweepSummary } from '../../../lib/client/index.ts';
import { describeCounts } from '../../../lib/client/wording.ts';
import { isUnfinished } from '../../../lib/domain/status.ts';
import { useParams } from '../data/address.ts';
import { useMay } from '../data/caller.ts';
import { moment } from '../data/format.ts';
import { paceOf, useSweep } from '../data/queries.ts';
import { api } from '../data/session.ts';
import { ParamInput } from '../parts/inputs.tsx';
import { Page, Panel } from '../parts/layout.tsx';
import { SweepProgress } from '../parts/progress.tsx';
import { Pager, Rows, usePage, type Column } from '../parts/rows.tsx';
import { Empty, Loaded, StatusTag } from '../parts/states.tsx';
import { TagLinks } from './labels.tsx';
import { StatusFilter, timeOf, useStatusFilter } from './status.tsx';

/** A list carries no estimates, so each running sweep is asked for its own. */
function TimeLeft({ id }: { id: string }): ReactNode {
  const { data } = useSweep(id);
  return data && timeOf(data);
}

const COLUMNS: Column<SweepSummary>[] = [
  {
    heading: 'Sweep',
    kind: 'prose',
    cell: ({ id, name, tags, note, counts }) => (
      <>
        <Link href={`/sweeps/${id}`}>
          <b>{name}</b>
        </Link>
        <span className="detail">{describeCounts(counts)}</span>
        {note && (
          <Text size="xs" lineClamp={2}>
            {note}
          </Text>
        )}
        <TagLinks tags={tags} />
      </>
    ),
  },
  { heading: 'Status', cell: ({ status }) => <StatusTag status={status} /> },
  { heading: 'Progress', width: '22%', cell: (sweep) => <SweepProgress sweep={sweep} /> },
  {
    heading: 'Time',
    kind: 'prose',
    cell: (sweep) =>
      sweep.status === 'running' ? (
        <TimeLeft id={sweep.id} />
      ) : isUnfinished(sweep.status) ? (
        ''
      ) : (
        timeOf(sweep)
      ),
  },
  { heading: 'Owner', kind: 'prose', cell: ({ owner }) => owner },
  { heading: 'Submitted', kind: 'figure', cell: ({ createdAt }) => moment(createdAt) },
];

function NoSweeps({
  status,
  tag,
  mayWrite,
}: {
  status?: Status;
  tag?: string;
  mayWrite: boolean;
}): ReactNode {
  if (status ?? tag)
    return (
      <Empty title={['No', status, 'sweeps', tag && `with the tag “${tag}”`].filter(Boolean).join(' ')} />
    );
  return (
    <Empty title="No sweeps yet">
      A sweep is a grid of experiments.{' '}
      {mayWrite && (
        <>
          <Link href="/sweeps/new">Build one here</Link>, or submit a file with{' '}
          <Code>verbalab run sweep.yaml</Code>.
        </>
      )}
    </Empty>
  );
}

export function SweepListPage(): ReactNode {
  const mayWrite = useMay()('write');
  const query = { ...usePage(), status: useStatusFilter(), tag: useParams().get('tag')?.trim() || undefined };
  const sweeps = useQuery({
    queryKey: ['sweeps', query],
    queryFn: () => api().listSweeps(query),
    refetchInterval: ({ state }) => paceOf(...(state.data?.items ?? [])),
    placeholderData: keepPreviousData,
  });
  return (
    <Page
      title="Sweeps"
      actions={
        mayWrite && (
          <Button component={Link} href="/sweeps/new">
            New sweep
          </Button>
        )
      }
    >
      <Panel>
        <Group>
          <StatusFilter />
          <ParamInput name="tag" label="Tag" placeholder="any" />
        </Group>
        <Loaded query={sweeps}>
          {({ items, nextCursor }) => (
            <>
              {items.length > 0 && <Rows label="Sweeps" items={items} columns={COLUMNS} />}
              {items.length === 0 && <NoSweeps {...query} mayWrite={mayWrite} />}
              <Pager next={nextCursor} busy={sweeps.isPlaceholderData} />
            </>
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}
