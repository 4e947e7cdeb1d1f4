import { createHash } from 'node:crypto';
import type { DatasetVersion } from '../domain/dataset.ts';
import { ENGINE_VERSION, type PlannedEvaluation, type PlannedTraining } from '../domain/plan.ts';
import type { PlannedScorer } from '../domain/scoring.ts';
import { GROUPS, type Stage } from '../domain/settings.ts';
import { SETTING_NAMES, type Spec, settingOf, trainsNothing } from '../domain/spec.ts';
import { variantOf } from '../metrics/added.ts';
import { METRICS_VERSION } from '../metrics/scores.ts';
import { isStartOfLongerRuns } from '../models/schedules.ts';

const hashOf = (ingredients: object): string =>
  createHash('sha256').update(JSON.stringify(ingredients)).digest('hex');

/** Stored results are found by these keys, so what is hashed, and its order, must never change. */
function keyOf(
  stage: Stage,
  start: object,
  { settings, data }: { settings: Partial<Spec>; data: DatasetVersion },
): string {
  const ingredients: Record<string, unknown> = { kind: `${stage}/1`, ...start };
  for (const name of SETTING_NAMES) {
    const { group, key, presets, default: usual = presets?.standard } = settingOf(name);
    if (key === 'never' || !GROUPS[stage].some((member) => member === group)) continue;
    if (typeof key === 'function') Object.assign(ingredients, key(settings, data));
    else if (key === 'always' || settings[name] !== usual) ingredients[name] = settings[name];
  }
  return hashOf(ingredients);
}

export function trainingKey(training: Omit<PlannedTraining, 'key'>, model: string): string {
  const { engineVersion: engine, modelRevision: revision, data } = training;
  return keyOf('training', { engine, model, revision, train: data.train }, training);
}

/** Of a model whose revision is unknown, two workers might find different ones. */
export function lineageOf(training: Omit<PlannedTraining, 'key'>, model: string): string | undefined {
  const { settings, modelRevision } = training;
  if (trainsNothing(settings) || !isStartOfLongerRuns(settings) || modelRevision === null) return undefined;
  return trainingKey({ ...training, settings: { ...settings, epochs: 0 } }, model);
}

export function evaluationKey(evaluation: Omit<PlannedEvaluation, 'key'>, training: string): string {
  const { data, validationData } = evaluation;
  // JSON leaves out what is undefined, so a dataset without a validation split keeps its keys.
  const start = {
    metrics: METRICS_VERSION,
    training,
    test: data.test,
    validation: validationData?.validation,
  };
  return keyOf('evaluation', start, evaluation);
}

/** One for each test set, which bounds the references that it keeps. One that was not found goes by its name. */
export function scorerKey({ metric, signature, settings }: PlannedScorer, { test }: DatasetVersion): string {
  const model = signature === null ? { variant: variantOf(metric, settings) } : { signature };
  return hashOf({ kind: 'scorer/1', engine: ENGINE_VERSION, metric, ...model, test });
}
