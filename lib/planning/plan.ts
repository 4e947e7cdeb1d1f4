import { fieldsOf, findDataProblems } from '../datasets/suitability.ts';
import { type PlannedExperiment, ENGINE_VERSION, type Plan } from '../domain/plan.ts';
import { GROUPS } from '../domain/settings.ts';
import { type SettingName, type Spec, varyingSettings, settingsOf } from '../domain/spec.ts';
import { labelsIn, mentions, SWEEP_LIMITS, type Sweep } from '../domain/sweep.ts';
import { isUploaded } from '../domain/upload.ts';
import type { ModelIdentity } from '../models/family.ts';
import { familyFor } from '../models/lookup.ts';
import { InvalidInputError } from '../platform/errors.ts';
import { mapPaced, paced } from '../platform/paced.ts';
import { MAX_FIELD_ERRORS, pointerTo, ValidationError, type FieldError } from '../platform/validation.ts';
import { unknownDataset, type Catalog } from './catalog.ts';
import { expandSweep } from './expand.ts';
import { fitToModels } from './fit.ts';
import { evaluationKey, trainingKey } from './keys.ts';
import { identifyUploaded } from './uploaded.ts';
import { holdOutWarnings, validationDataOf } from './validation-split.ts';

async function identifyModels(
  sweep: Sweep,
  { uploads }: Catalog,
  errors: FieldError[],
): Promise<Map<string, ModelIdentity>> {
  const models = mentions(sweep, 'model');
  if (models.size > SWEEP_LIMITS.models) {
    const detail = `names ${models.size} models, and the limit is ${SWEEP_LIMITS.models}`;
    throw new ValidationError([{ pointer: '/grid/model', detail }]);
  }
  const identities = new Map<string, ModelIdentity>();
  await Promise.all(
    [...models].map(async ([model, pointer]) => {
      try {
        const identity = isUploaded(model)
          ? identifyUploaded(model, uploads)
          : await familyFor(model).identify(model);
        identities.set(model, identity);
      } catch (error) {
        if (!(error instanceof InvalidInputError)) throw error;
        errors.push({ pointer, detail: error.message });
      }
    }),
  );
  return identities;
}

function unknownDatasets(sweep: Sweep, catalog: Catalog): FieldError[] {
  return [...mentions(sweep, 'dataset'), ...mentions(sweep, 'testDataset')]
    .filter(([name]) => !catalog.versions.has(name))
    .slice(0, MAX_FIELD_ERRORS)
    .map(([name, pointer]) => ({ pointer, detail: unknownDataset(name, catalog) }));
}

/** Settings that are valid alone, but not with the data or the model of their cell. */
async function unsuitableSettings(sweep: Sweep, specs: Spec[], catalog: Catalog): Promise<FieldError[]> {
  const { versions, statistics } = catalog;
  const places = new Map<SettingName, Map<unknown, string>>();
  const errors = new Map<string, FieldError>();
  for await (const spec of paced(specs)) {
    const [training, test] = [versions.get(spec.dataset)!, versions.get(spec.testDataset)!];
    const validation = validationDataOf(spec, catalog);
    const family = isUploaded(spec.model) ? null : familyFor(spec.model);
    const objections = family?.objections?.(spec, {
      train: fieldsOf(training, 'train', statistics),
      validation: validation && fieldsOf(validation, 'validation', statistics),
      test: fieldsOf(test, 'test', statistics),
    });
    for (const { setting, message } of [
      ...findDataProblems(spec, training, test, statistics, validation),
      ...(objections ?? []),
    ]) {
      if (!places.has(setting)) places.set(setting, mentions(sweep, setting));
      const pointer = places.get(setting)!.get(spec[setting]) ?? pointerTo('base', setting);
      if (!errors.has(pointer)) errors.set(pointer, { pointer, detail: message });
    }
  }
  return [...errors.values()];
}

function modelWarnings(model: string, { revision, warning }: ModelIdentity, specs: Spec[]): string[] {
  if (revision === null)
    return [`${model} cannot be reached from the server, so the first worker will look for it`];
  if (!isUploaded(model)) return warning ? [warning] : [];
  const unaffected: SettingName[] = ['masking', 'trainFraction', 'trainVariant', 'beams', 'maxNewTokens'];
  return varyingSettings(specs.filter((spec) => spec.model === model))
    .filter((name) => unaffected.includes(name))
    .map((name) => `the predictions of ${model} are the same for every ${name}`);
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
    training: { key, ...training },
    evaluation: { key: evaluationKey(evaluation, key), ...evaluation },
  };
}

/** Turns a sweep into experiments with their keys. It downloads no data and no weights. */
export async function planSweep(sweep: Sweep, catalog: Catalog): Promise<Plan> {
  const unknown = unknownDatasets(sweep, catalog);
  const identities = await identifyModels(sweep, catalog, unknown);
  if (unknown.length > 0) throw new ValidationError(unknown);

  const { specs: cells, warnings } = await expandSweep(sweep, (model) => identities.get(model)!);
  const revisions = await fitToModels(sweep, cells, identities, catalog);
  const specs = [...revisions.keys()];
  if (cells.some(({ wordVectors }) => wordVectors) && !specs.some(({ wordVectors }) => wordVectors)) {
    warnings.push('no model of the sweep reads wordVectors');
  }
  if (specs.length === 0) throw new ValidationError([{ pointer: '/exclude', detail: 'leaves no cell' }]);
  const unsuitable = await unsuitableSettings(sweep, specs, catalog);
  if (unsuitable.length > 0) throw new ValidationError(unsuitable);

  warnings.push(...holdOutWarnings(cells, catalog));
  for (const [model, identity] of identities) warnings.push(...modelWarnings(model, identity, specs));
  return {
    ...labelsIn(sweep),
    priority: sweep.priority ?? 0,
    experiments: await mapPaced(specs, (spec) =>
      planExperiment(spec, identities.get(spec.model)!, revisions.get(spec) ?? null, catalog),
    ),
    warnings,
  };
}
