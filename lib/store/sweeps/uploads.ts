import { createHash } from 'node:crypto';
import { uploadedHashes } from '../../datasets/versions.ts';
import type { Scored } from '../../domain/attempt.ts';
import type { PlannedExperiment } from '../../domain/plan.ts';
import { completeSpec } from '../../domain/spec.ts';
import { type UploadedPredictions, UPLOADED_PREFIX } from '../../domain/upload.ts';
import { ConflictError } from '../database/errors.ts';
import type { Store, Transaction } from '../database/store.ts';
import { fromJson, jsonText } from '../database/text.ts';
import { changeState, transact } from '../database/transaction.ts';
import { settle } from '../scheduler/settle.ts';
import { checkFilesStored } from './dataset-files.ts';
import { insertEvaluations, insertTrainings } from './insert.ts';
import { claimForUpload, type Uploader } from './owners.ts';
import { insertPredictions } from './predictions.ts';

/** The seed is part of the primary key, which cannot hold null. */
export const NO_SEED = -1;

export function listUploadedPredictions({ db }: { db: Transaction }): Promise<UploadedPredictions[]> {
  return db.$queryRaw`
    SELECT ${UPLOADED_PREFIX}::text || system AS model, system, dataset, nullif(seed, ${NO_SEED}) AS seed, test_hash AS "testHash", hash, warnings,
      jsonb_array_length(outputs) AS rows, (SELECT owner FROM owned_names WHERE kind = 'system' AND name = system) AS owner
    FROM uploaded_outputs ORDER BY system, dataset, seed`;
}

/** Replaces an earlier upload. Results that were scored from that one keep their own copy of its text. */
export function saveUploadedPredictions(
  store: Store,
  upload: Omit<UploadedPredictions, 'model' | 'hash' | 'rows' | 'owner'>,
  outputs: readonly string[],
  uploader: Uploader,
): Promise<UploadedPredictions> {
  const json = jsonText(outputs);
  const hash = createHash('sha256').update(json).digest('hex');
  const warnings = jsonText(upload.warnings);
  return transact(store, async (tx) => {
    const owner = await claimForUpload(tx, { kind: 'system', name: upload.system }, uploader);
    await tx.$executeRaw`
      INSERT INTO uploaded_outputs (system, dataset, seed, test_hash, hash, outputs, warnings)
      VALUES (${upload.system}, ${upload.dataset}, ${upload.seed ?? NO_SEED}, ${upload.testHash}, ${hash}, ${json}::jsonb, ${warnings}::jsonb)
      ON CONFLICT (system, dataset, seed) DO UPDATE
      SET test_hash = excluded.test_hash, hash = excluded.hash, outputs = excluded.outputs,
        warnings = excluded.warnings, updated_at = now()`;
    // Release 0.1.0 checked nothing, and its result for the same outputs is reused, not scored again.
    if (upload.warnings.length > 0) {
      await tx.$executeRaw`
        UPDATE evaluations v SET result = v.result || jsonb_build_object('warnings', ${warnings}::jsonb)
        FROM trainings t WHERE t.key = v.training_key AND t.model_revision = ${hash}
          AND v.data ->> 'test' = ${upload.testHash} AND v.status = 'succeeded' AND v.result -> 'warnings' IS NULL`;
    }
    return { model: UPLOADED_PREFIX + upload.system, ...upload, hash, rows: outputs.length, owner };
  });
}

export const uploadIsGone = (): Error =>
  new ConflictError('the uploaded predictions were replaced or deleted meanwhile; submit the sweep again');

export async function readUploadedPredictions({ db }: Store, hash: string): Promise<string[]> {
  const upload = await db.uploadedOutput.findFirst({ where: { hash }, select: { outputs: true } });
  if (!upload) throw uploadIsGone();
  return upload.outputs as string[];
}

/** A sweep's uploaded cells that lack their result, as they were planned. Release 0.1.0 could leave such. */
export async function unscoredUploadedCells({ db }: Store, sweepId: string): Promise<PlannedExperiment[]> {
  const cells = await db.experiment.findMany({
    where: {
      sweepId,
      spec: { path: ['model'], string_starts_with: UPLOADED_PREFIX },
      evaluation: { status: { not: 'succeeded' } },
    },
    include: { evaluation: { include: { training: true } } },
  });
  return cells.map(({ spec, evaluation: { key, settings, data, training } }) => ({
    spec: completeSpec(fromJson(spec)),
    training: { ...training, settings: fromJson(training.settings), data: fromJson(training.data) },
    evaluation: { key, settings: fromJson(settings), data: fromJson(data) },
  }));
}

/** Stores a result that no worker made, where a sweep that asks for it then finds it. */
export function recordUploadedResult(
  store: Store,
  { training, evaluation }: PlannedExperiment,
  { result, predictions }: Scored,
): Promise<void> {
  return changeState(store, async (tx) => {
    await checkFilesStored(tx, [training.data, evaluation.data].flatMap(uploadedHashes));
    await insertTrainings(tx, [{ ...training, memoryBytes: 0 }]);
    await insertEvaluations(tx, [{ ...evaluation, trainingKey: training.key }], 'cancelled');
    const [recorded] = await tx.$queryRaw<{ id: number }[]>`
      UPDATE evaluations SET status = 'succeeded', result = ${jsonText(result)}::jsonb, error = NULL, finished_at = now()
      WHERE key = ${evaluation.key} AND status <> 'succeeded' RETURNING id`;
    if (recorded) await insertPredictions(tx, recorded.id, predictions);
    await settle(tx, [training.key]);
  });
}
