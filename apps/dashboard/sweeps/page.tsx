import { Button } from '@mantine/core';
import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import type { SweepState } from '../../../lib/client/index.ts';
import { describeCounts } from '../../../lib/client/wording.ts';
import { foretellsLeaks } from '../../../lib/domain/plan.ts';
import { allWorkOf } from '../../../lib/domain/scoring.ts';
import { isUnfinished } from '../../../lib/domain/status.ts';
import { TABLE_NAMES } from '../../../lib/reports/query.ts';
import { oneOf } from '../data/address.ts';
import { useMay } from '../data/caller.ts';
import { moment } from '../data/format.ts';
import { useSweep } from '../data/queries.ts';
import { api, queries } from '../data/session.ts';
import { Confirm } from '../parts/buttons.tsx';
import { Page, Tabs, tabsUnder } from '../parts/layout.tsx';
import { SweepProgress } from '../parts/progress.tsx';
import { Failure, Loaded, StatusTag, Warnings } from '../parts/states.tsx';
import { tableLabels } from '../tables/tabs.ts';
import { TableView } from '../tables/view.tsx';
import { Definition } from './definition.tsx';
import { SweepExperiments } from './experiments.tsx';
import { EditLabels, TagLinks } from './labels.tsx';
import { AddMetrics, ScoringFailures } from './metrics.tsx';
import { timeOf } from './status.tsx';

const refresh = (): Promise<void> => queries.invalidateQueries();

function Actions({ sweep }: { sweep: SweepState }): ReactNode {
  const { id, status } = sweep;
  const { failed, cancelled } = allWorkOf(sweep);
  const retry = useMutation({ mutationFn: () => api().retrySweep(id), onSuccess: refresh });
  const remove = async (): Promise<void> => {
    await api().deleteSweep(id);
    queries.removeQueries({ queryKey: ['sweeps'] });
    navigate('/', { replace: true });
  };
  return (
    <>
      <Failure error={retry.error} />
      {failed + cancelled > 0 && (
        <Button loading={retry.isPending} onClick={() => retry.mutate()}>
          Retry
        </Button>
      )}
      <AddMetrics sweep={sweep} />
      <EditLabels sweep={sweep} />
      {isUnfinished(status) ? (
        <Confirm key="cancel" label="Cancel sweep" action={() => api().cancelSweep(id).then(refresh)}>
          Its unfinished experiments and scores stop. Finished ones are kept, and Retry runs the others again.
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

function Sweep({ sweep, tab }: { sweep: SweepState; tab: string }): ReactNode {
  const { id, name, tags, note, status, counts, owner, createdAt, progress } = sweep;
  const may = useMay();
  const suited = useQuery({
    queryKey: ['tables', id],
    queryFn: () => api().listTables(id),
    staleTime: Infinity,
  });
  const table = oneOf(TABLE_NAMES, tab);
  const labels = { ...tableLabels(suited.data, tab), experiments: 'Experiments', file: 'Sweep file' };
  // A table of results has its own count of leaks, which is of the rows that were trained on.
  const hasOwnCount = table !== undefined && progress.succeeded > 0;
  const warnings = sweep.warnings.filter((warning) => !(hasOwnCount && foretellsLeaks(warning)));
  return (
    <Page
      title={name}
      parent={<Link href="/">Sweeps</Link>}
      badge={<StatusTag status={status} />}
      summary={`${describeCounts(counts)} · ${owner} · ${moment(createdAt)} · ${timeOf(sweep)}`}
      actions={may('write', owner) && <Actions sweep={sweep} />}
    >
      <TagLinks tags={tags} />
      {note && <div className="prose">{note}</div>}
      {status !== 'succeeded' && <SweepProgress sweep={sweep} />}
      {progress.failed > 0 && (
        <div>
          <Link href={`/sweeps/${id}/experiments?status=failed`}>See what failed</Link>
        </div>
      )}
      <ScoringFailures sweep={sweep} />
      <Warnings warnings={[sweep.waitingReason, ...warnings]} />
      <Tabs label="Views of the sweep" tabs={tabsUnder(`/sweeps/${id}`, labels, tab)} />
      {table ? (
        <TableView key={table} sweep={sweep} name={table} />
      ) : tab === 'file' ? (
        <Definition sweep={sweep} />
      ) : (
        <SweepExperiments sweep={sweep} />
      )}
    </Page>
  );
}

export function SweepPage({ id, tab = 'masking' }: { id: string; tab?: string }): ReactNode {
  return <Loaded query={useSweep(id)}>{(sweep) => <Sweep sweep={sweep} tab={tab} />}</Loaded>;
}
