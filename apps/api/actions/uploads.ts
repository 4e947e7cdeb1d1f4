import type { PlannedExperiment } from '../../../lib/domain/plan.ts';
import { isUploaded } from '../../../lib/domain/upload.ts';
import type { OutputsQuery, OutputsUpload } from '../../../lib/protocol/uploads.ts';
import type { Store } from '../../../lib/store/database/store.ts';
import { deleteUploadedPredictions } from '../../../lib/store/sweeps/delete-data.ts';
import { findReuse } from '../../../lib/store/sweeps/reuse.ts';
import {
  readUploadedPredictions,
  recordUploadedResult,
  saveUploadedPredictions,
} from '../../../lib/store/sweeps/uploads.ts';
import type { Caller } from '../http/access.ts';
import { offload } from '../threads/offload.ts';
import { filesOf, findSplit } from './datasets.ts';
import { admitDeleter, admitUploader } from './uploader.ts';

export async function uploadPredictions(
  store: Store,
  caller: Caller,
  { name, dataset }: { name: string; dataset: string },
  query: OutputsQuery,
  readFile: () => Promise<Buffer>,
): Promise<OutputsUpload> {
  const uploader = await admitUploader(store, caller, { kind: 'system', name });
  const data = await findSplit(store, dataset, 'test');
  const files = await filesOf(store, [data, 'test']);
  const { outputs, warnings, read } = await offload('readOutputs', [data, await readFile(), query], files);
  const place = { system: name, dataset, seed: query.seed ?? null, testHash: data.test! };
  return { ...(await saveUploadedPredictions(store, { ...place, warnings }, outputs, uploader)), read };
}

export async function removePredictions(
  store: Store,
  caller: Caller,
  { name, dataset, seed }: { name: string; dataset: string; seed?: number },
): Promise<void> {
  const uploader = await admitDeleter(store, caller, { kind: 'system', name });
  await deleteUploadedPredictions(store, { system: name, dataset, seed: seed ?? null }, uploader);
}

export async function scoreUploadedCells(
  store: Store,
  experiments: readonly PlannedExperiment[],
): Promise<void> {
  const cells = experiments.filter(({ spec }) => isUploaded(spec.model));
  if (cells.length === 0) return;
  const { finishedEvaluations } = await findReuse(store.db, cells);
  for (const cell of cells) {
    const { training, evaluation } = cell;
    if (finishedEvaluations.has(evaluation.key)) continue;
    const files = await filesOf(
      store,
      [training.data, 'train'],
      [evaluation.data, 'train'],
      [evaluation.data, 'test'],
    );
    const outputs = await readUploadedPredictions(store, training.modelRevision!);
    await recordUploadedResult(store, cell, await offload('scoreUpload', [cell, outputs], files));
  }
}
