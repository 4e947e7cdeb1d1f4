import { type DatasetVersion, withoutPin } from '../domain/dataset.ts';
import type { Plan, PlannedExperiment } from '../domain/plan.ts';
import { DEFAULTS, type Spec } from '../domain/spec.ts';
import { aboutUpload, type UploadedPredictions } from '../domain/upload.ts';
import { type ModelIdentity, NO_TRAINING } from '../models/family.ts';
import { InvalidInputError } from '../platform/errors.ts';
import { guessOrList, nearest } from '../platform/guess.ts';

export function identifyUploaded(model: string, uploads: readonly UploadedPredictions[]): ModelIdentity {
  const known = uploads.map((upload) => upload.model);
  // Each cell takes its revision from the upload that it scores.
  if (known.includes(model))
    return { canonicalName: model, revision: '', parameters: 0, defaults: NO_TRAINING };
  const hint =
    known.length > 0 ? guessOrList(nearest(model, known), [...new Set(known)]) : '; none have been uploaded';
  throw new InvalidInputError(`there are no predictions under the name ${JSON.stringify(model)}${hint}`);
}

/** An upload serves every version of its dataset that has the test rows which it answers. */
function answers({ dataset, testHash }: UploadedPredictions, { name, test }: DatasetVersion): boolean {
  return testHash === test && (dataset === name || withoutPin(dataset) === name);
}

/** An upload for the cell's own seed goes before one without a seed, and then one under the name as it is written. */
export function uploadFor(
  { model, seed, testDataset }: Spec,
  test: DatasetVersion,
  uploads: readonly UploadedPredictions[],
): UploadedPredictions {
  const rank = (upload: UploadedPredictions): number =>
    Number(!answers(upload, test)) * 2 + Number(upload.dataset !== testDataset);
  const own = uploads
    .filter((upload) => upload.model === model && (upload.dataset === testDataset || answers(upload, test)))
    .toSorted((a, b) => rank(a) - rank(b));
  const upload =
    own.find((candidate) => candidate.seed === seed) ?? own.find((candidate) => candidate.seed === null);
  if (!upload) {
    const what = own.length > 0 ? `"${testDataset}" with seed ${seed}` : `"${testDataset}"`;
    throw new InvalidInputError(
      `${model} has no predictions for ${what}; upload them, or exclude these cells`,
    );
  }
  if (upload.testHash !== test.test) {
    throw new InvalidInputError(
      `the test split of "${testDataset}" was replaced since ${model} was uploaded; ` +
        'upload them again, or pin the version that they answer as NAME@HASH',
    );
  }
  return upload;
}

export function isScoredBy(
  upload: UploadedPredictions,
  { spec, training, evaluation }: PlannedExperiment,
): boolean {
  return (
    training.modelRevision === upload.hash &&
    spec.model === upload.model &&
    spec.seed === (upload.seed ?? DEFAULTS.seed) &&
    answers(upload, evaluation.data)
  );
}

/** The warnings of the uploads that the plan scores. */
export function uploadWarnings({ experiments }: Plan, uploads: readonly UploadedPredictions[]): string[] {
  return uploads
    .filter((upload) => upload.warnings.length > 0 && experiments.some((cell) => isScoredBy(upload, cell)))
    .flatMap((upload) => upload.warnings.map((warning) => aboutUpload(upload, warning)));
}

/** One output counts as one seed, and never as several that happen to agree. */
export function asUploaded(spec: Spec, upload: UploadedPredictions): Spec {
  return {
    ...spec,
    ...NO_TRAINING,
    evalEvery: null,
    keepBest: null,
    patience: null,
    wordVectors: null,
    seed: upload.seed ?? DEFAULTS.seed,
  };
}
