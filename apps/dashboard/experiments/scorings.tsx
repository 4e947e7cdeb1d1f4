import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Experiment } from '../../../lib/client/index.ts';
import { Panel } from '../parts/layout.tsx';
import { JobProgress } from '../parts/progress.tsx';
import { Rows } from '../parts/rows.tsx';
import { StatusTag } from '../parts/states.tsx';

/** The metrics that the experiment asks for and still lacks. */
export function Scorings({ experiment: { id, scorings } }: { experiment: Experiment }): ReactNode {
  const lacking = scorings.filter(({ status }) => status !== 'succeeded');
  if (lacking.length === 0) return null;
  return (
    <Panel title="Scores that it lacks">
      <Rows
        label="Work on metrics"
        items={lacking}
        columns={[
          {
            heading: 'Metric',
            cell: ({ metric }) => <Link href={`/experiments/${id}/log?metric=${metric}`}>{metric}</Link>,
          },
          { heading: 'Status', cell: ({ status }) => <StatusTag status={status} /> },
          {
            heading: 'Detail',
            kind: 'prose',
            cell: ({ progress, waitingReason, error }) =>
              progress ? <JobProgress progress={progress} /> : (error?.message ?? waitingReason),
          },
        ]}
      />
    </Panel>
  );
}
