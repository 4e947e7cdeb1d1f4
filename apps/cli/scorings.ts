import type { Experiment, SweepState } from '../../lib/client/index.ts';
import { describeProgress } from '../../lib/client/wording.ts';
import { counted } from '../../lib/platform/numbers.ts';

export function describeScoringFailures({ scoringFailures = [] }: SweepState): string[] {
  return scoringFailures.map(
    ({ metric, error, experiments, experimentId }) =>
      `error: ${metric} failed for ${counted(experiments, 'experiment')}: ${error.message}\n` +
      `  see: verbalab logs ${experimentId} --metric ${metric}`,
  );
}

/** A line for each metric that the experiment still lacks. An older server knows of none. */
export function describeScorings({ scorings = [] }: Partial<Experiment>): string[] {
  return scorings
    .filter(({ status }) => status !== 'succeeded')
    .map(({ metric, status, progress, waitingReason, error }) =>
      [`${metric} ${status}`, error?.message ?? waitingReason ?? (progress && describeProgress(progress))]
        .filter(Boolean)
        .join(': '),
    );
}
