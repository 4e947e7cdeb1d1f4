import { shareOf } from '../../datasets/selection.ts';
import type { DatasetVersion, Split } from '../../domain/dataset.ts';
import { isEndpoint } from '../../domain/endpoint.ts';
import type { PlannedEvaluation, PlannedExperiment } from '../../domain/plan.ts';
import type { EvaluationSettings } from '../../domain/spec.ts';
import type { Store } from '../database/store.ts';
import { fromJson } from '../database/text.ts';
import type { Reuse } from '../sweeps/reuse.ts';

type Evaluation = Pick<PlannedEvaluation, 'settings' | 'data' | 'validationData'>;
export type CountRows = (data: DatasetVersion, split: Split) => Promise<number>;

/** Lists of rows, by all that decides their requests. Each is asked from its start, up to a length. */
async function listsOf(
  { key, data: trainData, settings: { validationFraction } }: PlannedExperiment['training'],
  { settings, data, validationData }: Evaluation,
  countRows: CountRows,
): Promise<[string, number][]> {
  const { maxNewTokens, answerFrom, testVariant, correctedNames, testLimit } = settings;
  const named = (...rows: unknown[]): string => JSON.stringify([key, maxNewTokens, answerFrom, ...rows]);
  const validationRows = validationData
    ? await countRows(validationData, 'validation')
    : validationFraction && shareOf(await countRows(trainData, 'train'), validationFraction);
  return [
    [
      named(data.test, testVariant, testVariant === 'corrected' && correctedNames),
      Math.min(await countRows(data, 'test'), testLimit ?? Infinity),
    ],
    [named('validation', validationData?.validation), validationRows],
  ];
}

/**
 * The requests that these cells would send to endpoints: one a row, less those of finished results. Rows that
 * repeat, and answers that an unfinished run has stored, make it fewer.
 */
export async function countRequests(
  { db }: Store,
  experiments: readonly PlannedExperiment[],
  { finishedEvaluations }: Reuse,
  countRows: CountRows,
): Promise<number> {
  const open = experiments.filter(
    ({ spec, evaluation }) => isEndpoint(spec.model) && !finishedEvaluations.has(evaluation.key),
  );
  if (open.length === 0) return 0;
  const trainings = new Map(open.map(({ training }) => [training.key, training]));
  const finished = await db.evaluation.findMany({
    where: { trainingKey: { in: [...trainings.keys()] }, status: 'succeeded', imported: false },
    select: { trainingKey: true, settings: true, data: true, validationData: true },
  });
  const asked = new Map<string, number>();
  async function ask(training: PlannedExperiment['training'], evaluation: Evaluation): Promise<number> {
    let more = 0;
    for (const [list, rows] of await listsOf(training, evaluation, countRows)) {
      const before = asked.get(list) ?? 0;
      asked.set(list, Math.max(before, rows));
      more += Math.max(0, rows - before);
    }
    return more;
  }
  for (const { trainingKey, settings, data, validationData } of finished) {
    await ask(trainings.get(trainingKey)!, {
      settings: fromJson<EvaluationSettings>(settings),
      data: fromJson<DatasetVersion>(data),
      validationData: fromJson<DatasetVersion | null>(validationData) ?? undefined,
    });
  }
  let requests = 0;
  for (const { training, evaluation } of open) requests += await ask(training, evaluation);
  return requests;
}
