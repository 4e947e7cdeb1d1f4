import { Readable } from 'node:stream';
import type { Prediction } from '../../../lib/domain/results.ts';
import type { PredictionFilter } from '../../../lib/protocol/predictions.ts';
import {
  type DownloadName,
  type Downloads,
  downloadsFor,
  lineWriter,
  type Portion,
  savedName,
} from '../../../lib/reports/downloads.ts';
import { NotFoundError } from '../../../lib/store/database/errors.ts';
import type { Store } from '../../../lib/store/database/store.ts';
import type { ShownEvaluation } from '../../../lib/store/queries/added-rows.ts';
import { finishedEvaluationOf } from '../../../lib/store/queries/experiments.ts';
import { countPredictions, eachPrediction, referenceCounts } from '../../../lib/store/queries/predictions.ts';

async function portionOf(
  store: Store,
  evaluation: ShownEvaluation,
  filter: PredictionFilter,
): Promise<Portion> {
  const [rows, allRows] = await Promise.all([
    countPredictions(store, evaluation, filter),
    countPredictions(store, evaluation),
  ]);
  return { rows, allRows };
}

export async function listDownloads(
  store: Store,
  experimentId: string,
  filter: PredictionFilter,
): Promise<Downloads> {
  const evaluation = await finishedEvaluationOf(store, experimentId);
  const { id, spec } = evaluation;
  const [counts, portion] = await Promise.all([
    referenceCounts(store, id),
    portionOf(store, evaluation, filter),
  ]);
  if (portion.rows === 0) return { files: [], commands: [], ...portion };
  return { ...downloadsFor(counts, spec.chrfWordOrder, (file) => savedName(file, portion)), ...portion };
}

/** Under a filter, a file holds some of the whole file's lines, unchanged and in their order. */
export async function openDownload(
  store: Store,
  experimentId: string,
  file: DownloadName,
  filter: PredictionFilter,
): Promise<{ name: string; lines: Readable }> {
  const evaluation = await finishedEvaluationOf(store, experimentId);
  const lineFor = lineWriter(file, await referenceCounts(store, evaluation.id));
  if (!lineFor)
    throw new NotFoundError(
      'the numbers of references vary too much for the sacrebleu command to give this TER',
    );
  return {
    name: savedName(file, await portionOf(store, evaluation, filter)),
    lines: Readable.from(eachPrediction(store, evaluation, filter)).map(
      (prediction: Prediction) => `${lineFor(prediction)}\n`,
    ),
  };
}
