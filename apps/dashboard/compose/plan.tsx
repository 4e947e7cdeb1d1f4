import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { DryRun } from '../../../lib/client/index.ts';
import {
  describeCounts,
  describeRequests,
  describeSharing,
  distinguishing,
  duration,
  workOf,
} from '../../../lib/client/wording.ts';
import { briefValue } from '../../../lib/reports/long-text.ts';
import { Rows, type Column } from '../parts/rows.tsx';
import { Warnings } from '../parts/states.tsx';

type Cell = DryRun['cells'][number];

export function Plan({ plan }: { plan: DryRun }): ReactNode {
  const { cells, counts, secondsLeft, warnings, unfinishedSweepId } = plan;
  const work = workOf(plan);
  const settings = distinguishing(cells.map(({ spec }) => spec)).map((name): Column<Cell> => ({
    heading: name,
    cell: ({ spec }) => String(briefValue(name, spec[name])),
  }));
  return (
    <>
      <div role="status">
        <b>{describeCounts(counts)}</b>
        <span className="detail">
          {secondsLeft === null
            ? 'There is no time estimate until each model has run once.'
            : `About ${duration(secondsLeft)}.`}{' '}
          {describeSharing(plan)} {describeRequests(plan)}
        </span>
      </div>
      <Warnings warnings={warnings} />
      {unfinishedSweepId && (
        <div>
          <Link href={`/sweeps/${unfinishedSweepId}`}>
            You have an unfinished sweep with these very cells.
          </Link>
        </div>
      )}
      <Rows
        label="Cells"
        items={cells}
        columns={[...settings, { heading: 'work', cell: (_cell, at) => work[at] }]}
      />
    </>
  );
}
