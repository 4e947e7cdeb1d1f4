import { isBuiltin } from '../../datasets/builtin.ts';
import { versionHash } from '../../datasets/versions.ts';
import { type DatasetVersion, pinned, type SplitHashes, SPLITS } from '../../domain/dataset.ts';
import { isUploaded } from '../../domain/upload.ts';
import { storableText } from '../../platform/storable.ts';
import type { ImportedDataset } from '../../protocol/sweeps.ts';
import type { Transaction } from '../database/store.ts';
import { changeDataset, changesOf, type Contents, contentsOf, uploadedVersion } from '../sweeps/datasets.ts';
import { claimName } from '../sweeps/owners.ts';
import type { Outline } from './outline.ts';

type Hashes = Partial<SplitHashes>;

/** The uploaded datasets, by the names that the sweep's cells use. */
function datasetsOf({ experiments, evaluations, trainings }: Outline): Map<string, Hashes> {
  const evaluationAt = new Map(evaluations.map((evaluation) => [evaluation.key, evaluation]));
  const trainingAt = new Map(trainings.map((training) => [training.key, training]));
  const datasets = new Map<string, Hashes>();

  // Work may be shared with another name or version, which has only the splits that were `used` in common.
  function note(name: unknown, data: DatasetVersion, used: Hashes): void {
    if (data.origin !== 'uploaded' || typeof name !== 'string') return;
    const { train, validation, test } = data.name === name ? data : ({} as Hashes);
    const known = datasets.get(name) ?? {};
    datasets.set(name, {
      train: known.train ?? train,
      // Null says that a cell ran without one.
      validation: known.validation === undefined ? validation : known.validation,
      test: known.test ?? test,
      ...used,
    });
  }

  for (const { spec, evaluationKey } of experiments) {
    const { trainingKey, data: tested, validationData } = evaluationAt.get(evaluationKey)!;
    const trained = trainingAt.get(trainingKey)!.data;
    const validates = !isUploaded(String(spec.model));
    note(spec.dataset, trained, {
      train: trained.train,
      ...(validates && { validation: validationData?.validation ?? null }),
    });
    note(spec.testDataset, tested, { test: tested.test });
  }
  return datasets;
}

function withColumns(name: string, hashes: Hashes, { kept }: Outline): Contents {
  const contents = contentsOf(hashes);
  for (const one of kept)
    if (one.name === name && one.rows === hashes[one.split]) contents[`${one.split}Columns`] = one.columns;
  return contents;
}

/** Keeps a version beside the history of a name that is in use. False where the name has that version already. */
async function shelve(tx: Transaction, name: string, contents: Contents, author: string): Promise<boolean> {
  const changes = await changesOf(tx, name);
  if (changes.some((change) => versionHash(change) === versionHash(contents))) return false;
  await tx.datasetChange.create({
    data: {
      name: storableText(name),
      ...contents,
      cause: 'import',
      author: storableText(author),
      listed: false,
    },
  });
  return true;
}

/** Gives each of an archive's datasets its name, where that is free. What a name in use stands for never changes. */
export async function registerDatasets(
  tx: Transaction,
  outline: Outline,
  owner: string,
): Promise<ImportedDataset[]> {
  const pins = new Map(outline.pins.map((pin) => [pinned(pin.name, versionHash(pin)), pin]));
  const named = [...datasetsOf(outline)].filter(([written]) => !pins.has(written));
  const fresh = new Set<string>();

  async function register(name: string, hashes: Hashes, isPin: boolean): Promise<ImportedDataset['outcome']> {
    if (isBuiltin(name)) return 'taken';
    await claimName(tx, { kind: 'dataset', name }, owner);
    const contents = withColumns(name, hashes, outline);
    const present = fresh.has(name) ? null : await uploadedVersion(tx, name);
    if (!present) {
      fresh.add(name);
      await changeDataset(tx, name, contents, { cause: 'import', author: owner });
      return 'registered';
    }
    if (isPin) return (await shelve(tx, name, contents, owner)) ? 'registered' : 'present';
    if (SPLITS.every((split) => !hashes[split] || present[split] === hashes[split])) return 'present';
    if (SPLITS.some((split) => contents[`${split}Columns`])) await shelve(tx, name, contents, owner);
    return 'taken';
  }

  // What the sweep names without a pin comes last, and so is the current version of a name that was free.
  const datasets: ImportedDataset[] = [];
  for (const [written, pin] of pins)
    datasets.push({ name: written, outcome: await register(pin.name, pin, true) });
  for (const [name, hashes] of named) datasets.push({ name, outcome: await register(name, hashes, false) });
  return datasets;
}
