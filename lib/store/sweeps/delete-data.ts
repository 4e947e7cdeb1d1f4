// Deleting what was uploaded. It and every submission hold the state lock, so each sees the other whole or not at all.
import { splitHashes, versionHash } from '../../datasets/versions.ts';
import { type DatasetVersion, pinned, withoutPin } from '../../domain/dataset.ts';
import type { PlannedExperiment } from '../../domain/plan.ts';
import { DEFAULTS } from '../../domain/spec.ts';
import { isUploaded, nameOfUpload, UPLOADED_PREFIX, type UploadedPredictions } from '../../domain/upload.ts';
import { isScoredBy } from '../../planning/uploaded.ts';
import { counted, whole } from '../../platform/numbers.ts';
import { ConflictError, NotFoundError } from '../database/errors.ts';
import type { Store, Transaction } from '../database/store.ts';
import { changeState } from '../database/transaction.ts';
import { Prisma } from '../generated/client.ts';
import { freeDatasetFiles } from './dataset-files.ts';
import { changesOf, filesIn } from './datasets.ts';
import { claimForUpload, type Uploader } from './owners.ts';
import { listUploadedPredictions, NO_SEED, uploadIsGone } from './uploads.ts';

const SWEEPS_NAMED = 10;

/** `uses` is a condition on the experiment `e`. */
async function refuseWhileUsed(tx: Transaction, what: string, uses: Prisma.Sql): Promise<void> {
  const sweeps = await tx.$queryRaw<{ id: string; name: string }[]>`
    SELECT id, name FROM sweeps WHERE id IN (SELECT sweep_id FROM experiments e WHERE ${uses}) ORDER BY created_at, id`;
  if (sweeps.length === 0) return;
  const named = sweeps.slice(0, SWEEPS_NAMED).map(({ id, name }) => `${JSON.stringify(name)} (${id})`);
  const more = sweeps.length > named.length ? ` and ${whole(sweeps.length - named.length)} more` : '';
  throw new ConflictError(
    `${what} is used by ${counted(sweeps.length, 'sweep')}: ${named.join(', ')}${more}; ` +
      `delete ${sweeps.length === 1 ? 'that' : 'those'} first`,
  );
}

/** Removes all its versions, and frees its name. Predictions that were uploaded for it are their owners' to delete. */
export function deleteDataset(store: Store, name: string, uploader: Uploader): Promise<void> {
  return changeState(store, async (tx) => {
    await claimForUpload(tx, { kind: 'dataset', name }, uploader);
    const changes = await changesOf(tx, name);
    if (changes.length === 0) throw new NotFoundError(`unknown dataset ${JSON.stringify(name)}`);
    const names = [name, ...changes.map((change) => pinned(name, versionHash(change)))];
    await refuseWhileUsed(
      tx,
      `the dataset ${JSON.stringify(name)}`,
      Prisma.sql`e.spec ->> 'dataset' = ANY(${names}) OR e.spec ->> 'testDataset' = ANY(${names})`,
    );
    await tx.datasetChange.deleteMany({ where: { name } });
    await tx.ownedName.deleteMany({ where: { kind: 'dataset', name } });
    await freeDatasetFiles(tx, changes.flatMap(filesIn));
  });
}

type Place = Pick<UploadedPredictions, 'system' | 'dataset' | 'seed'>;

function noSuchUpload({ system, dataset, seed }: Place, ofSystem: UploadedPredictions[]): Error {
  const wanted = nameOfUpload({ model: UPLOADED_PREFIX + system, dataset, seed });
  const others = ofSystem.filter((upload) => withoutPin(upload.dataset) === withoutPin(dataset));
  const hint = others.length > 0 ? `; there is ${others.slice(0, 10).map(nameOfUpload).join('; ')}` : '';
  return new NotFoundError(
    `there is no upload ${wanted}${seed === null && hint ? ' without a seed' : ''}${hint}`,
  );
}

/** The name of the system becomes free once no upload and no experiment has it. */
export function deleteUploadedPredictions(store: Store, place: Place, uploader: Uploader): Promise<void> {
  const { system, dataset, seed } = place;
  return changeState(store, async (tx) => {
    await claimForUpload(tx, { kind: 'system', name: system }, uploader);
    const ofSystem = (await listUploadedPredictions({ db: tx })).filter((one) => one.system === system);
    const upload = ofSystem.find((one) => one.dataset === dataset && one.seed === seed);
    if (!upload) throw noSuchUpload(place, ofSystem);
    const namesIt = Prisma.sql`e.spec ->> 'model' = ${upload.model}`;
    await refuseWhileUsed(
      tx,
      nameOfUpload(upload),
      Prisma.sql`${namesIt} AND e.spec ->> 'seed' = ${String(seed ?? DEFAULTS.seed)} AND e.evaluation_id IN (
        SELECT v.id FROM evaluations v JOIN trainings t ON t.key = v.training_key
        WHERE t.model_revision = ${upload.hash} AND v.data ->> 'test' = ${upload.testHash})
        AND (e.spec ->> 'testDataset' = ${withoutPin(dataset)}
          OR starts_with(e.spec ->> 'testDataset', ${pinned(withoutPin(dataset), '')}))`,
    );
    await tx.uploadedOutput.deleteMany({ where: { system, dataset, seed: seed ?? NO_SEED } });
    if (ofSystem.length > 1) return;
    await tx.$executeRaw`
      DELETE FROM owned_names
      WHERE kind = 'system' AND name = ${system} AND NOT EXISTS (SELECT FROM experiments e WHERE ${namesIt})`;
  });
}

/** For a submission, under the state lock: throws if something that its plan found has been deleted since. */
export async function checkUploadsRemain(
  tx: Transaction,
  experiments: readonly PlannedExperiment[],
): Promise<void> {
  const datasets = new Set<DatasetVersion>();
  for (const { training, evaluation } of experiments) datasets.add(training.data).add(evaluation.data);
  for (const data of datasets) {
    if (data.origin !== 'uploaded') continue;
    const where = { name: data.name, ...splitHashes(data) };
    if ((await tx.datasetChange.count({ where })) === 0)
      throw new ConflictError(`the dataset ${JSON.stringify(data.name)} was deleted meanwhile`);
  }
  const cells = experiments.filter(({ spec }) => isUploaded(spec.model));
  const uploads = cells.length > 0 ? await listUploadedPredictions({ db: tx }) : [];
  if (!cells.every((cell) => uploads.some((upload) => isScoredBy(upload, cell)))) throw uploadIsGone();
}
