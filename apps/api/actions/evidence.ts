import { Readable } from 'node:stream';
import { SPLITS } from '../../../lib/domain/dataset.ts';
import { NotFoundError } from '../../../lib/store/database/errors.ts';
import type { Store } from '../../../lib/store/database/store.ts';
import { getExperiment } from '../../../lib/store/queries/experiments.ts';
import { readDatasetFile } from '../../../lib/store/sweeps/dataset-files.ts';

/** By hash and not by name, since the name may have moved on, or have been taken when the rows were imported. */
export async function openExperimentData(store: Store, id: string, hash: string): Promise<Readable> {
  const { trainData, validationData, testData } = (await getExperiment(store, id)).provenance;
  const isUsed = [trainData, validationData, testData].some(
    (data) => data?.origin === 'uploaded' && SPLITS.some((split) => data[split] === hash),
  );
  if (!isUsed) throw new NotFoundError(`the experiment ${id} has no uploaded rows with the hash ${hash}`);
  return Readable.from([await readDatasetFile(store, hash)]);
}
