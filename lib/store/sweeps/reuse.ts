import type { Plan, PlannedExperiment } from '../../domain/plan.ts';
import type { SweepCounts } from '../../domain/sweep.ts';
import { variantOf } from '../../metrics/added.ts';
import { MODEL_METRIC_NAMES } from '../../metrics/model-metrics.ts';
import { askedAs } from '../../planning/scorers.ts';
import { counted } from '../../platform/numbers.ts';
import type { Transaction } from '../database/store.ts';

export interface Reuse {
  counts: SweepCounts;
  /** Trainings that the sweep does not cause: under way, with stored weights, or with all it asks for scored. */
  reusedTrainings: Set<string>;
  finishedEvaluations: Set<string>;
}

/** What submitting these experiments now would reuse. It changes nothing. */
export async function findReuse(db: Transaction, experiments: readonly PlannedExperiment[]): Promise<Reuse> {
  const trainingKeys = [...new Set(experiments.map(({ training }) => training.key))];
  const found = await db.$queryRaw<{ key: string; isTraining: boolean }[]>`
    SELECT training_key AS key, true AS "isTraining" FROM jobs WHERE training_key = ANY(${trainingKeys})
    UNION ALL
    SELECT training_key, true FROM artifacts
    WHERE training_key = ANY(${trainingKeys}) AND kind = 'weights' AND state = 'stored'
    UNION ALL
    SELECT key, false FROM evaluations WHERE training_key = ANY(${trainingKeys}) AND status = 'succeeded'`;
  const available = new Set(found.filter((row) => row.isTraining).map(({ key }) => key));
  const finished = new Set(found.filter((row) => !row.isTraining).map(({ key }) => key));

  const reusedTrainings = new Set(trainingKeys);
  const finishedEvaluations = new Set<string>();
  for (const { training, evaluation } of experiments) {
    if (finished.has(evaluation.key)) finishedEvaluations.add(evaluation.key);
    else if (!available.has(training.key)) reusedTrainings.delete(training.key);
  }
  const counts = {
    experiments: experiments.length,
    trainings: trainingKeys.length,
    reused: reusedTrainings.size,
  };
  return { counts, reusedTrainings, finishedEvaluations };
}

/** The cells that lack a score which their `metrics` ask for, and a warning for each such metric. */
export async function findUnscored(
  db: Transaction,
  { experiments, scorers = [] }: Pick<Plan, 'experiments' | 'scorers'>,
): Promise<{ cells: Set<PlannedExperiment>; warnings: string[] }> {
  const asked = experiments.flatMap((cell) => cell.spec.metrics.map((metric) => ({ cell, metric })));
  const stored = await db.$queryRaw<{ score: string; signature: string }[]>`
    SELECT concat_ws(' ', v.key, s.name, s.variant) AS score, s.summary #>> '{whole,signature}' AS signature
    FROM evaluations v JOIN added_scores s ON s.evaluation_id = v.id
    WHERE v.key = ANY(${asked.map(({ cell }) => cell.evaluation.key)})`;
  const signatures = new Map(stored.map(({ score, signature }) => [score, signature]));
  const wanted = new Map(
    scorers.map(({ metric, settings, signature }) => [askedAs(metric, settings), signature]),
  );
  const lacking = asked.filter(({ cell: { spec, evaluation }, metric }) => {
    const found = signatures.get(`${evaluation.key} ${metric} ${variantOf(metric, spec)}`);
    return found === undefined || found !== (wanted.get(askedAs(metric, spec)) ?? found);
  });
  return {
    cells: new Set(lacking.map(({ cell }) => cell)),
    warnings: MODEL_METRIC_NAMES.flatMap((name) => {
      const count = lacking.filter(({ metric }) => metric === name).length;
      return count > 0
        ? `${name} is yet to be scored for ${counted(count, 'cell')}, which the time estimate leaves out`
        : [];
    }),
  };
}
