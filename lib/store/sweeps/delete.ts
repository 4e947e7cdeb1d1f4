import { uploadedHashes } from '../../datasets/versions.ts';
import type { DatasetVersion } from '../../domain/dataset.ts';
import type { Store } from '../database/store.ts';
import { changeState } from '../database/transaction.ts';
import { settle } from '../scheduler/settle.ts';
import { forgetUnaskedScorings } from './ask-for-scores.ts';
import { freeDatasetFiles } from './dataset-files.ts';
import { trainingsOf } from './trainings-of.ts';

/** Removes a sweep with the results, weights and rows that nothing else holds. Upkeep then removes the files. */
export function deleteSweep(store: Store, id: string): Promise<void> {
  return changeState(store, async (tx) => {
    const keys = await trainingsOf(tx, id);
    const datasets = await tx.$queryRaw<{ data: DatasetVersion }[]>`
      SELECT data FROM trainings WHERE key = ANY(${keys})
      UNION SELECT unnest(ARRAY[data, coalesce(validation_data, data)]) FROM evaluations WHERE training_key = ANY(${keys})`;
    await tx.sweep.deleteMany({ where: { id } });
    await tx.$executeRaw`
      DELETE FROM evaluations v
      WHERE v.training_key = ANY(${keys}) AND NOT EXISTS (SELECT FROM experiments WHERE evaluation_id = v.id OFFSET 0)`;
    await forgetUnaskedScorings(tx, keys);
    await settle(tx, keys);
    await tx.$executeRaw`
      DELETE FROM trainings t
      WHERE (t.key = ANY(${keys}) OR t.scorer IS NOT NULL)
        AND NOT EXISTS (SELECT FROM evaluations WHERE training_key = t.key OFFSET 0)
        AND NOT EXISTS (SELECT FROM scorings WHERE scorer_key = t.key OFFSET 0)`;
    await tx.artifact.updateMany({ where: { trainingKey: null }, data: { state: 'discarded' } });
    await freeDatasetFiles(
      tx,
      datasets.flatMap(({ data }) => uploadedHashes(data)),
    );
  });
}
