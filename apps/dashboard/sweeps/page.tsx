import { Button } from '@mantine/core';
import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { stringify } from 'yaml';
import type { SweepState } from '../../../lib/client/index.ts';
import { describeCounts } from '../../../lib/client/wording.ts';
import { isUnfinished } from '../../../lib/domain/status.ts';
import { TABLE_NAMES } from '../../../lib/reports/query.ts';
import { editAsNewSweep } from '../compose/draft.ts';
import { oneOf } from '../data/address.ts';
import { moment } from '../data/format.ts';
import { useSweep } from '../data/queries.ts';
import { api, queries } from '../data/session.ts';
import { Confirm, Snippet } from '../parts/buttons.tsx';
import { Page, Panel, Tabs, tabsUnder } from '../parts/layout.tsx';
import { SweepProgress } from '../parts/progress.tsx';
import { Failure, Loaded, StatusTag, Warnings } from '../parts/states.tsx';
import { tableLabels } from '../tables/tabs.ts';
import { TableView } from '../tables/view.tsx';
import { SweepExperiments } from './experiments.tsx';
import { timeOf } from './status.tsx';

const refresh = (): Promise<void> => queries.invalidateQueries();

function Actions({ sweep: { id, status, progress } }: { sweep: SweepState }): ReactNode {
  const retry = useMutation({ mutationFn: () => api().retrySweep(id), onSuccess: refresh });
  const remove = async (): Promise<void> => {
    await api().deleteSweep(id);
    queries.removeQueries({ queryKey: ['sweeps'] });
    navigate('/', { replace: true });
  };
  return (
    <>
      <Failure error={retry.error} />
      {progress.failed + progress.cancelled > 0 && (
        <Button loading={retry.isPending} onClick={() => retry.mutate()}>
          Retry
        </Button>
      )}
      {isUnfinished(status) ? (
        <Confirm key="cancel" label="Cancel sweep" action={() => api().cancelSweep(id).then(refresh)}>
          Its unfinished experiments stop. Finished ones are kept, and Retry runs the others again.
        </Confirm>
      ) : (
        <Confirm key="delete" label="Delete sweep" action={remove}>
          The sweep and its tables are deleted for good. Other sweeps keep the results that they share with
          it.
        </Confirm>
      )}
    </>
  );
}

function Definition({ definition }: { definition: unknown }): ReactNode {
  const text = stringify(definition);
  return (
    <Panel
      title="The sweep as submitted"
      actions={
        <Button variant="default" size="xs" onClick={() => editAsNewSweep(text)}>
          Edit as a new sweep
        </Button>
      }
    >
      <Snippet label="Copy YAML" text={text} />
    </Panel>
  );
}

function Sweep({ sweep, tab }: { sweep: SweepState; tab: string }): ReactNode {
  const { id, name, status, counts, owner, createdAt, progress } = sweep;
  const suited = useQuery({
    queryKey: ['tables', id],
    queryFn: () => api().listTables(id),
    staleTime: Infinity,
  });
  const table = oneOf(TABLE_NAMES, tab);
  const labels = { ...tableLabels(suited.data, tab), experiments: 'Experiments', file: 'Sweep file' };
  return (
    <Page
      title={name}
      parent={<Link href="/">Sweeps</Link>}
      badge={<StatusTag status={status} />}
      summary={`${describeCounts(counts)} · ${owner} · ${moment(createdAt)} · ${timeOf(sweep)}`}
      actions={<Actions sweep={sweep} />}
    >
      {status !== 'succeeded' && <SweepProgress sweep={sweep} />}
      {progress.failed > 0 && (
        <div>
          <Link href={`/sweeps/${id}/experiments?status=failed`}>See what failed</Link>
        </div>
      )}
      <Warnings warnings={[sweep.waitingReason, ...sweep.warnings]} />
      <Tabs label="Views of the sweep" tabs={tabsUnder(`/sweeps/${id}`, labels, tab)} />
      {table ? (
        <TableView key={table} sweep={sweep} name={table} />
      ) : tab === 'file' ? (
        <Definition definition={sweep.definition} />
      ) : (
        <SweepExperiments sweep={sweep} />
      )}
    </Page>
  );
}

export function SweepPage({ id, tab = 'masking' }: { id: string; tab?: string }): ReactNode {
  return <Loaded query={useSweep(id)}>{(sweep) => <Sweep sweep={sweep} tab={tab} />}</Loaded>;
}
