// One name can stand for other rows or other weights in another sweep. Tables go by what it stood for.
import { pinned, withoutPin } from '../domain/dataset.ts';
import type { Spec } from '../domain/spec.ts';
import { isUploaded } from '../domain/upload.ts';
import { grouped } from '../platform/grouped.ts';
import { listed } from './conditions.ts';
import type { HashedVersion, ReportExperiment } from './types.ts';

type DatasetSetting = 'dataset' | 'testDataset';
export type VersionedSetting = DatasetSetting | 'model';

const isPinned = (name: string): boolean => withoutPin(name) !== name;

const SPLIT_OF = { dataset: 'train', testDataset: 'test' } as const;

const rowsOf = ({ origin }: ReportExperiment, setting: DatasetSetting): string | null =>
  origin[SPLIT_OF[setting]][SPLIT_OF[setting]];

/** A plain name finds all its versions, and `NAME@HASH` whatever ran on that version's rows, pinned or not. */
export function datasetMatcher(
  setting: DatasetSetting,
  names: readonly string[],
  all: () => readonly ReportExperiment[],
): (experiment: ReportExperiment) => boolean {
  const pins = names.filter(isPinned);
  const pinnedRows = new Set<string>();
  for (const experiment of pins.length > 0 ? all() : []) {
    const { spec, origin } = experiment;
    const name = withoutPin(spec[setting]);
    if (pins.includes(spec[setting])) pinnedRows.add(`${name} ${rowsOf(experiment, setting)}`);
    for (const version of [origin.train, origin.test]) {
      if (pins.includes(pinned(name, version.hash))) pinnedRows.add(`${name} ${version[SPLIT_OF[setting]]}`);
    }
  }
  return (experiment) => {
    const name = withoutPin(experiment.spec[setting]);
    return (
      names.includes(name) || (pins.length > 0 && pinnedRows.has(`${name} ${rowsOf(experiment, setting)}`))
    );
  };
}

/** The label of each experiment that shares a name, and why there are several, if there are. */
type Versions = { labelOf: (experiment: ReportExperiment) => string; reason?: string };

function byName(
  experiments: readonly ReportExperiment[],
  setting: VersionedSetting,
): Map<string, ReportExperiment[]> {
  return grouped(experiments, ({ spec }) => (setting === 'model' ? spec.model : withoutPin(spec[setting])));
}

function distinct<Value>(
  all: readonly ReportExperiment[],
  valueOf: (one: ReportExperiment) => Value,
): Set<Value> {
  const values = new Set<Value>();
  for (const one of all) values.add(valueOf(one));
  return values;
}

/** A training is shared by all versions with its rows, so the one that it records may be older. */
function pinnedName(
  { spec, origin: { train, test, validation } }: ReportExperiment,
  setting: DatasetSetting,
): string {
  const fits = (version: HashedVersion): boolean =>
    version.train === train.train && (!validation || version.validation === validation);
  const own = setting === 'testDataset' || fits(test) ? test : train;
  return isPinned(spec[setting]) ? spec[setting] : pinned(spec[setting], own.hash);
}

function datasetVersions(name: string, all: readonly ReportExperiment[], setting: DatasetSetting): Versions {
  // Uploaded predictions are not validated, so lacking a validation split does not set a result apart.
  const validations = distinct(all, ({ origin }) => origin.validation);
  validations.delete(null);
  const byValidation = setting === 'dataset' && validations.size > 1;
  const keyOf = (one: ReportExperiment): string | null =>
    byValidation ? `${rowsOf(one, setting)} ${one.origin.validation}` : rowsOf(one, setting);
  const labels = new Map<string | null, string>();
  for (const one of all) {
    if (labels.has(keyOf(one))) continue;
    const label = pinnedName(one, setting);
    const isTaken = [...labels.values()].includes(label);
    labels.set(keyOf(one), isTaken ? `${label} (${labels.size + 1})` : label);
  }
  if (labels.size === 1) {
    const [written, other] = distinct(all, ({ spec }) => spec[setting]);
    return { labelOf: () => (other ? name : written!) };
  }
  const split = setting === 'testDataset' ? 'test' : byValidation ? 'training or validation' : 'training';
  return {
    labelOf: (one) => labels.get(keyOf(one))!,
    reason: `${name} had other ${split} rows in some sweeps, so its versions are kept apart: ${listed([...labels.values()])}.`,
  };
}

const REVISION_DIGITS = 8;

/** An upload has a revision for each seed and test set. The newest of each make up the system as it is now. */
function uploadVersions(name: string, all: readonly ReportExperiment[]): Versions {
  const slotOf = (one: ReportExperiment): string => `${one.spec.seed} ${rowsOf(one, 'testDataset')}`;
  const newest = new Map(all.map((one) => [slotOf(one), one.origin.modelRevision]));
  const labelOf = (one: ReportExperiment): string => {
    const { modelRevision } = one.origin;
    return newest.get(slotOf(one)) === modelRevision
      ? name
      : `${name}@${modelRevision?.slice(0, REVISION_DIGITS)}`;
  };
  const older = [...distinct(all, labelOf)].filter((label) => label !== name);
  if (older.length === 0) return { labelOf };
  return {
    labelOf,
    reason: `${name} was uploaded again, so its earlier predictions are kept apart: ${listed(older)}.`,
  };
}

function modelVersions(name: string, all: readonly ReportExperiment[]): Versions {
  if (isUploaded(name)) return uploadVersions(name, all);
  const engines = distinct(all, ({ origin }) => origin.engineVersion);
  // A revision that no worker has found out yet is taken for the newest.
  const newest = all.findLast(({ origin }) => origin.modelRevision !== null)?.origin.modelRevision ?? '';
  const revisionOf = ({ origin }: ReportExperiment): string => origin.modelRevision ?? newest;
  // Word vectors are part of the revision, and their setting tells those cells apart already.
  const revisions = [...distinct(all, ({ spec }) => spec.wordVectors)].map(
    (vectors) =>
      distinct(
        all.filter(({ spec }) => spec.wordVectors === vectors),
        revisionOf,
      ).size,
  );
  if (engines.size === 1 && revisions.every((count) => count === 1)) return { labelOf: () => name };
  const full = [...distinct(all, revisionOf)];
  const areTold = new Set(full.map((revision) => revision.slice(0, REVISION_DIGITS))).size === full.length;
  const labelOf = (one: ReportExperiment): string =>
    `${name}@${revisionOf(one).slice(0, areTold ? REVISION_DIGITS : undefined)}` +
    (engines.size > 1 ? ` (engine ${one.origin.engineVersion})` : '');
  const what = engines.size > 1 ? 'another revision or version of the engine' : 'another revision';
  return {
    labelOf,
    reason: `${name} had ${what} in some sweeps, so they are kept apart: ${listed([...distinct(all, labelOf)])}.`,
  };
}

export interface ToldApart {
  /** In the same order. Where a name had several meanings, the spec has a label for each. */
  experiments: ReportExperiment[];
  /** The settings that hold such labels. */
  split: VersionedSetting[];
  reasons: string[];
}

/** `all` has the oldest sweep's experiments first. */
export function tellVersionsApart(all: readonly ReportExperiment[]): ToldApart {
  const relabelled = new Map<ReportExperiment, Spec>();
  const split = new Set<VersionedSetting>();
  const reasons: string[] = [];
  for (const setting of ['model', 'dataset', 'testDataset'] as const) {
    for (const [name, group] of byName(all, setting)) {
      const { labelOf, reason } =
        setting === 'model' ? modelVersions(name, group) : datasetVersions(name, group, setting);
      if (reason) {
        reasons.push(reason);
        split.add(setting);
      }
      for (const one of group) {
        const label = labelOf(one);
        if (label !== one.spec[setting])
          relabelled.set(one, { ...(relabelled.get(one) ?? one.spec), [setting]: label });
      }
    }
  }
  const experiments = all.map((one) =>
    relabelled.has(one) ? { ...one, spec: relabelled.get(one)!, written: one.spec } : one,
  );
  return { experiments, split: [...split], reasons };
}
