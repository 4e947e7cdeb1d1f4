import { pipeline, Readable } from 'node:stream';
import { createGzip } from 'node:zlib';
import { uploadedHashes } from '../../datasets/versions.ts';
import type { DatasetVersion } from '../../domain/dataset.ts';
import { isEndpoint } from '../../domain/endpoint.ts';
import type { EvaluationResult } from '../../domain/results.ts';
import { completeSpec, type Spec } from '../../domain/spec.ts';
import { isModelMetric, isShown } from '../../metrics/added.ts';
import { grouped } from '../../platform/grouped.ts';
import { CODE_VERSION } from '../../platform/version.ts';
import { readAddedScores } from '../added-scores.ts';
import { ConflictError } from '../database/errors.ts';
import type { Store } from '../database/store.ts';
import { fromJson } from '../database/text.ts';
import type { DatasetFile, Evaluation } from '../generated/client.ts';
import { promptsOf } from '../given-prompts.ts';
import { readRatings } from '../ratings.ts';
import { readDatasetPiece } from '../sweeps/dataset-files.ts';
import { filesIn } from '../sweeps/datasets.ts';
import { trainingsOf } from '../sweeps/trainings-of.ts';
import { findAttachments } from './attachments.ts';
import { ARCHIVE_FORMAT } from './version-1.ts';

const PREDICTIONS_A_LINE = 1000;

function hasWarnings({ result }: Pick<Evaluation, 'result'>): boolean {
  return Boolean(fromJson<EvaluationResult | null>(result)?.warnings?.length);
}

/** An older release would pass these over, and show the result as that of a plain fine-tuning with five scores. */
function hasSettingsOfVersion3({ model, prompt, shots, adapter, metrics }: Spec): boolean {
  return isEndpoint(model) || prompt !== null || shots > 0 || adapter !== 'none' || metrics.length > 0;
}

function deletedMeanwhile(): never {
  throw new ConflictError('the sweep was deleted while it was being exported');
}

function filesWith({ db }: Store, hashes: string[]): Promise<DatasetFile[]> {
  return db.datasetFile.findMany({ where: { hash: { in: [...new Set(hashes)] } }, orderBy: { hash: 'asc' } });
}

async function* fileRecords(
  store: Store,
  type: 'dataset' | 'columns',
  { hash, statistics, pieces }: DatasetFile,
): AsyncGenerator<object> {
  for (const [place, piece] of pieces.entries()) {
    const content = Buffer.from(await readDatasetPiece(store, piece)).toString('base64');
    yield place === 0 ? { type, hash, statistics, content } : { type: 'piece', content };
  }
}

async function trainingRecord({ db }: Store, key: string): Promise<object> {
  const points = { omit: { trainingKey: true }, orderBy: { step: 'asc' } } as const;
  const training = await db.training.findUniqueOrThrow({
    where: { key },
    omit: { createdAt: true, lineage: true },
    include: {
      attempts: {
        where: { status: { not: 'running' } },
        omit: { trainingKey: true, progress: true, leaseExpiresAt: true },
        orderBy: { number: 'asc' },
      },
      losses: points,
      curve: points,
    },
  });
  const curve = training.curve.map((point) => ({ ...point, loss: point.loss ?? undefined }));
  return { type: 'training', ...training, curve };
}

async function* evaluationRecords(
  { db }: Store,
  { id, validationData, ...evaluation }: Omit<Evaluation, 'status' | 'imported'>,
): AsyncGenerator<object> {
  yield { type: 'evaluation', ...evaluation, validationData: validationData ?? undefined };
  let left = fromJson<EvaluationResult | null>(evaluation.result)?.rows ?? 0;
  for (let after = -1; left > 0;) {
    const rows = await db.prediction.findMany({
      where: { evaluationId: id, index: { gt: after } },
      omit: { evaluationId: true },
      orderBy: { index: 'asc' },
      take: PREDICTIONS_A_LINE,
    });
    if (rows.length === 0) deletedMeanwhile();
    yield { type: 'predictions', rows };
    left -= rows.length;
    after = rows.at(-1)!.index;
  }
}

/** Its prompts, all its ratings, and the scores of models that this sweep's cells ask for. Other sweeps may have asked for more. */
async function* recordsOfVersion3(
  store: Store,
  evaluationId: number,
  specs: readonly Spec[],
): AsyncGenerator<object> {
  const { db } = store;
  const prompts = await promptsOf(store, evaluationId);
  if (prompts) yield { type: 'prompts', ...prompts };
  for (const { name, variant, signature, rows } of await readAddedScores(db, evaluationId)) {
    if (isModelMetric(name) && specs.some((spec) => isShown({ name, variant }, spec)))
      yield { type: 'score', name, variant, signature, rows };
  }
  for (const { raters, ...rating } of await readRatings(db, evaluationId))
    yield { type: 'rating', ...rating, raters: raters.map(({ imported: _imported, ...rater }) => rater) };
}

async function* records(store: Store, sweepId: string): AsyncGenerator<object> {
  const { db } = store;
  const trainingKeys = await trainingsOf(db, sweepId);
  const sweep = await db.sweep.findUniqueOrThrow({
    where: { id: sweepId },
    select: {
      id: true,
      name: true,
      tags: true,
      note: true,
      definition: true,
      warnings: true,
      priority: true,
      counts: true,
      createdAt: true,
    },
  });
  // Read at one moment. A result never changes once it is there, so the rest can be read at leisure.
  const evaluations = await db.evaluation.findMany({
    where: { experiments: { some: { sweepId } } },
    omit: { status: true, imported: true },
    orderBy: { id: 'asc' },
  });
  const trainings = await db.training.findMany({
    where: { key: { in: trainingKeys } },
    select: { key: true, data: true },
  });
  const experiments = await db.experiment.findMany({ where: { sweepId }, orderBy: { position: 'asc' } });
  const trainedOn = new Map(trainings.map(({ key, data }) => [key, data]));
  const evaluationAt = new Map(evaluations.map((evaluation) => [evaluation.id, evaluation]));
  const cells = experiments.map(({ spec, evaluationId }) => ({
    spec: completeSpec(fromJson(spec)),
    evaluationId,
  }));
  const uses = cells.flatMap(({ spec: { dataset, testDataset }, evaluationId }) => {
    const { trainingKey, data, validationData } = evaluationAt.get(evaluationId) ?? deletedMeanwhile();
    return [
      [dataset, trainedOn.get(trainingKey)],
      [dataset, validationData],
      [testDataset, data],
    ].filter(([, used]) => used) as [string, DatasetVersion][];
  });
  const { pins, kept } = await findAttachments(store, uses);
  const datasets = uses.map(([, data]) => data);
  const files = await filesWith(store, [...datasets.flatMap(uploadedHashes), ...pins.flatMap(filesIn)]);
  const columnFiles = await filesWith(
    store,
    kept.map(({ columns }) => columns),
  );
  const outgrowsVersion1 =
    files.some(({ pieces }) => pieces.length > 1) ||
    datasets.some(({ validation }) => validation) ||
    evaluations.some(hasWarnings);
  const ofSweep = { where: { evaluation: { experiments: { some: { sweepId } } } } };
  const outgrowsVersion2 =
    pins.length + kept.length > 0 ||
    cells.some(({ spec }) => hasSettingsOfVersion3(spec)) ||
    (await db.rating.count(ofSweep)) + (await db.givenPrompts.count(ofSweep)) > 0;
  // The oldest that can hold it, so that as many releases as possible read it.
  const version = outgrowsVersion2 ? 3 : outgrowsVersion1 ? 2 : 1;

  yield { format: ARCHIVE_FORMAT, version, codeVersion: CODE_VERSION };
  yield { type: 'sweep', ...sweep };
  for (const file of files) yield* fileRecords(store, 'dataset', file);
  for (const file of columnFiles) yield* fileRecords(store, 'columns', file);
  yield* [...pins, ...kept];
  for (const key of trainingKeys.toSorted()) yield await trainingRecord(store, key);
  const cellsOf = grouped(cells, ({ evaluationId }) => evaluationId);
  for (const evaluation of evaluations) {
    yield* evaluationRecords(store, evaluation);
    const specs = (cellsOf.get(evaluation.id) ?? deletedMeanwhile()).map(({ spec }) => spec);
    if (version === 3 && evaluation.result) yield* recordsOfVersion3(store, evaluation.id, specs);
  }
  for (const { id, spec, evaluationId } of experiments)
    yield { type: 'experiment', id, spec, evaluationKey: evaluationAt.get(evaluationId)!.key };
  yield { type: 'end' };
}

/** A sweep with all that its tables and pages need. It holds no database connection while its reader is slow. */
export function exportSweep(store: Store, sweepId: string): Readable {
  async function* lines(): AsyncGenerator<string> {
    for await (const record of records(store, sweepId)) yield `${JSON.stringify(record)}\n`;
  }
  // An error destroys the last stream too, which is how the reader hears of it.
  return pipeline(Readable.from(lines(), { objectMode: false }), createGzip(), () => undefined);
}
