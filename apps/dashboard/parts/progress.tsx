import { Progress as Bar } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Progress, SweepSummary } from '../../../lib/client/index.ts';
import { describeProgress, describeTally } from '../../../lib/client/wording.ts';
import { allWorkOf } from '../../../lib/domain/scoring.ts';

const COLOURS = { succeeded: 'green', failed: 'red', cancelled: 'gray', running: 'blue' } as const;

export function SweepProgress({ sweep }: { sweep: SweepSummary }): ReactNode {
  const work = allWorkOf(sweep);
  const total = Object.values(work).reduce((sum, count) => sum + count, 0);
  return (
    <div>
      <Bar.Root aria-hidden size="md" mt={6} mb={2}>
        {(['succeeded', 'failed', 'cancelled', 'running'] as const).map((status) => (
          <Bar.Section
            key={status}
            value={(100 * work[status]) / total}
            color={COLOURS[status]}
            striped={status === 'running'}
          />
        ))}
      </Bar.Root>
      <span className="detail">{describeTally(sweep)}</span>
    </div>
  );
}

export function JobProgress({ progress }: { progress: Progress }): ReactNode {
  const { step, total, stalledSeconds } = progress;
  const stalled = stalledSeconds !== undefined;
  return (
    <div>
      <Bar
        aria-label="Progress"
        size="md"
        mt={6}
        mb={2}
        color={stalled ? 'yellow' : undefined}
        value={total > 0 ? (100 * step) / total : 0}
      />
      <span className="detail prose">
        {stalled && <span className="tag warn">stalled</span>} {describeProgress(progress)}
      </span>
    </div>
  );
}
