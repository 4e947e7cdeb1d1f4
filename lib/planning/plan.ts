import { fieldsOf, findDataProblems } from '../datasets/suitability.ts';
import { isEndpoint } from '../domain/endpoint.ts';
import { type PlannedExperiment, ENGINE_VERSION, type Plan } from '../domain/plan.ts';
import { GROUPS } from '../domain/settings.ts';
import {
  DEFAULTS,
  type Objection,
  type SettingName,
  type Spec,
  varyingSettings,
  settingsOf,
} from '../domain/spec.ts';
import { labelsIn, mentions, SWEEP_LIMITS, type Sweep } from '../domain/sweep.ts';
import { isUploaded } from '../domain/upload.ts';
import { identifyEndpoint } from '../models/endpoint/index.ts';
import type { ModelIdentity } from '../models/family.ts';
import { familyFor } from '../models/lookup.ts';
import { InvalidInputError } from '../platform/errors.ts';
import { mapPaced, paced } from '../platform/paced.ts';
import { MAX_FIELD_ERRORS, ValidationError, type FieldError } from '../platform/validation.ts';
import { unknownDataset, type Catalog } from './catalog.ts';
import { hasKnownCells, standIns } from './check.ts';
import { expandSweep, type Identify } from './expand.ts';
import { fitToModels } from './fit.ts';
import { evaluationKey, lineageOf, trainingKey } from './keys.ts';
import { identifyScorers } from './scorers.ts';
import { identifyUploaded } from './uploaded.ts';
import { holdOutWarnings, validationDataOf } from './validation-split.ts';
import { objectionsToWatching } from './watching.ts';

export interface PlanOptions {
  /** Those of `checkSweep`. With any, the sweep is refused for them and for all that planning finds. */
  faults?: readonly FieldError[];
  /** A check that has to read data. */
  objectionsTo?: (spec: Spec, modelRevision: string | null) => Promise<Objection[]>;
}

/** Only the store knows of uploads, and of the endpoints that workers have. */
async function identifyModel(model: string, { uploads, endpoints }: Catalog): Promise<ModelIdentity> {
  if (isUploaded(model)) return identifyUploaded(model, uploads);
  return isEndpoint(model) ? identifyEndpoint(model, endpoints) : familyFor(model).identify(model);
}

async function identifyModels(
  sweep: Sweep,
  catalog: Catalog,
): Promise<{ identities: Map<string, ModelIdentity>; unknown: FieldError[] }> {
  const places = mentions(sweep, 'model');
  const models = [...new Set(places.map(({ value }) => value))];
  const identities = new Map<string, ModelIdentity>();
  if (models.length > SWEEP_LIMITS.models) {
    const { pointer } = places.find(({ value }) => value === models[SWEEP_LIMITS.models])!;
    const detail = `names ${models.length} models, and the limit is ${SWEEP_LIMITS.models}`;
    return {
      identities,
      unknown: [{ pointer: pointer.startsWith('/include') ? '/include' : '/grid/model', detail }],
    };
  }
  const refusals = new Map<string, string>();
  await Promise.all(
    models.map(async (model) => {
      try {
        identities.set(model, await identifyModel(model, catalog));
      } catch (error) {
        if (!(error instanceof InvalidInputError)) throw error;
        refusals.set(model, error.message);
      }
    }),
  );
  const unknown = places.filter(({ value }) => refusals.has(value));
  return {
    identities,
    unknown: unknown.map(({ value, pointer }) => ({ pointer, detail: refusals.get(value)! })),
  };
}

function unknownDatasets(sweep: Sweep, catalog: Catalog): FieldError[] {
  return [...mentions(sweep, 'dataset'), ...mentions(sweep, 'testDataset')]
    .filter(({ value }) => !catalog.versions.has(value))
    .slice(0, MAX_FIELD_ERRORS)
    .map(({ value, pointer }) => ({ pointer, detail: unknownDataset(value, catalog) }));
}

/** Settings that are valid alone, but not with the data or the model of their cell. */
function unsuitableSettings(spec: Spec, catalog: Catalog): Objection[] {
  const { versions, statistics } = catalog;
  const [training, test] = [versions.get(spec.dataset)!, versions.get(spec.testDataset)!];
  const validation = validationDataOf(spec, catalog);
  const family = isUploaded(spec.model) ? null : familyFor(spec.model);
  const ofModel = family?.objections?.(spec, {
    train: fieldsOf(training, 'train', statistics),
    validation: validation && fieldsOf(validation, 'validation', statistics),
    test: fieldsOf(test, 'test', statistics),
  });
  const all = [
    ...findDataProblems(spec, training, test, statistics, validation),
    ...objectionsToWatching(spec, training),
    ...(ofModel ?? []),
  ];
  return all.filter(({ setting }, at) => all.findIndex((one) => one.setting === setting) === at);
}

function modelWarnings(model: string, { revision, warning }: ModelIdentity, specs: Spec[]): string[] {
  if (revision === null)
    return [`${model} cannot be reached from the server, so the first worker will look for it`];
  if (!isUploaded(model)) return warning ? [warning] : [];
  const unaffected: SettingName[] = [
    'masking',
    'case',
    'unmaskable',
    'trainFraction',
    'trainVariant',
    'beams',
    'maxNewTokens',
  ];
  return varyingSettings(specs.filter((spec) => spec.model === model))
    .filter((name) => unaffected.includes(name))
    .map((name) => `the predictions of ${model} are the same for every ${name}`);
}

function namesUnusedEncoder({ metrics, bertScoreModel, bertScoreLayer }: Spec): boolean {
  return (
    !metrics.includes('bertScore') && (bertScoreModel !== DEFAULTS.bertScoreModel || bertScoreLayer !== null)
  );
}

function planExperiment(
  spec: Spec,
  identity: ModelIdentity,
  modelRevision: string | null,
  catalog: Catalog,
): PlannedExperiment {
  const { versions } = catalog;
  const training = {
    settings: settingsOf(spec, GROUPS.training),
    data: versions.get(spec.dataset)!,
    modelRevision,
    engineVersion: ENGINE_VERSION,
    parameters: identity.parameters,
  };
  const evaluation = {
    settings: settingsOf(spec, GROUPS.evaluation),
    data: versions.get(spec.testDataset)!,
    validationData: validationDataOf(spec, catalog),
  };
  const key = trainingKey(training, identity.canonicalName);
  return {
    spec,
    training: { key, lineage: lineageOf(training, identity.canonicalName), ...training },
    evaluation: { key: evaluationKey(evaluation, key), ...evaluation },
  };
}

/** Turns a sweep into experiments with their keys, or names all that is wrong with it. It downloads no weights. */
export async function planSweep(
  sweep: Sweep,
  catalog: Catalog,
  { faults = [], objectionsTo }: PlanOptions = {},
): Promise<Plan> {
  const { identities, unknown } = await identifyModels(sweep, catalog);
  const errors = [...faults, ...unknownDatasets(sweep, catalog), ...unknown];
  if (!hasKnownCells(sweep, faults)) throw new ValidationError(errors);

  const identify: Identify = (model) => identities.get(model) ?? { canonicalName: model, defaults: {} };
  const { specs: expanded, placeOf, warnings } = await expandSweep(sweep, identify);
  const cells = expanded.filter(
    ({ model, dataset, testDataset }) =>
      identities.has(model) && catalog.versions.has(dataset) && catalog.versions.has(testDataset),
  );
  const standsIn = standIns(sweep, faults);
  function refuse(cell: Spec, { setting, message }: Objection): void {
    const error = { pointer: placeOf(cell, setting), detail: message };
    if (errors.length >= MAX_FIELD_ERRORS || standsIn(setting, error.pointer)) return;
    if (!errors.some(({ pointer, detail }) => pointer === error.pointer && detail === message))
      errors.push(error);
  }
  const fitted = await fitToModels(cells, identities, catalog, refuse, warnings);
  for await (const { cell, spec, revision } of paced(fitted)) {
    const objections = [
      ...unsuitableSettings(spec, catalog),
      ...((await objectionsTo?.(spec, revision)) ?? []),
    ];
    for (const objection of objections) refuse(cell, objection);
  }
  const { scorers, ...ofScorers } = await identifyScorers(cells, placeOf);
  errors.push(...ofScorers.faults);
  warnings.push(...ofScorers.warnings);
  if (errors.length > 0) throw new ValidationError(errors);
  if (fitted.length === 0) throw new ValidationError([{ pointer: '/exclude', detail: 'leaves no cell' }]);

  const specs = fitted.map(({ spec }) => spec);
  if (cells.some(({ wordVectors }) => wordVectors) && !specs.some(({ wordVectors }) => wordVectors)) {
    warnings.push('no model of the sweep reads wordVectors');
  }
  if (specs.some(namesUnusedEncoder))
    warnings.push('bertScoreModel and bertScoreLayer do nothing until metrics has bertScore');
  warnings.push(...holdOutWarnings(cells, catalog));
  for (const [model, identity] of identities) warnings.push(...modelWarnings(model, identity, specs));
  return {
    ...labelsIn(sweep),
    priority: sweep.priority ?? 0,
    experiments: await mapPaced(fitted, ({ spec, revision }) =>
      planExperiment(spec, identities.get(spec.model)!, revision, catalog),
    ),
    scorers,
    warnings,
  };
}
