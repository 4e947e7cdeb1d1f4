/** Plays a worker's part against the store, without any process. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { builtinVersion } from '../../lib/datasets/builtin.ts';
import { loadRows } from '../../lib/datasets/load.ts';
import { prepareTest } from '../../lib/datasets/test-items.ts';
import { DEFAULTS, PROTOCOLS } from '../../lib/domain/spec.ts';
import { seenIn } from '../../lib/evaluation/realize.ts';
import { scoreOutputs } from '../../lib/evaluation/score-outputs.ts';
import { storeFiles } from '../../lib/store/artifacts/files.ts';
import { beginArtifact, commitCheckpoint, commitWeights } from '../../lib/store/artifacts/ledger.ts';
import type { Store } from '../../lib/store/database/store.ts';
import { claimJob, type Claimant } from '../../lib/store/scheduler/claim.ts';
import { recordEvaluation, takeEvaluation } from '../../lib/store/scheduler/evaluations.ts';
import { recordScoring, takeScoring } from '../../lib/store/scheduler/scorings.ts';
import { readDatasetFile } from '../../lib/store/sweeps/dataset-files.ts';

export const claim = (store: Store, more: Partial<Claimant> = {}) =>
  claimJob(store, { workerId: 'wk_test', slot: 0, freeBytes: 1e12, leaseSeconds: 60, ...more });

export async function scoredRows(store: Store, count: number) {
  const settings = { ...DEFAULTS, ...PROTOCOLS.standard, testLimit: 1 };
  const { items } = prepareTest(
    await loadRows(builtinVersion('sample')!, 'test', { readStored: (hash) => readDatasetFile(store, hash) }),
    settings,
  );
  const context = { seen: seenIn([]), canWrite: () => true };
  const { result, predictions } = scoreOutputs(
    items,
    [{ template: ['it is.'], stopReason: 'end' }],
    settings,
    context,
  );
  return {
    result: { ...result, rows: count },
    predictions: Array.from({ length: count }, (_, index) => ({ ...predictions[0]!, index })),
    seconds: 1,
  };
}

/** Returns its path. */
export async function writeArtifact(
  store: Store,
  attemptId: string,
  kind: 'checkpoint' | 'weights',
  step: number,
  content: string | Buffer = 'numbers',
) {
  const path = await beginArtifact(store, attemptId, kind, step);
  await store.artifacts.create(path);
  writeFileSync(join(store.artifacts.localFolder(path), 'weights'), content);
  const files = await storeFiles(store.artifacts, path);
  const summary = { examples: 1, steps: step, secondsPerStep: 1, rowCounts: {} };
  await (kind === 'weights'
    ? commitWeights(store, attemptId, path, files, summary)
    : commitCheckpoint(store, attemptId, path, files));
  await store.artifacts.release(path);
  return path;
}

export async function recordAll(store: Store, attemptId: string) {
  for (let evaluation; (evaluation = await takeEvaluation(store, attemptId));) {
    await recordEvaluation(store, attemptId, evaluation.id, await scoredRows(store, 2));
  }
}

/** Returns whether the attempt has more to score. */
export async function scoreNext(store: Store, attemptId: string) {
  const pending = await takeScoring(store, attemptId);
  if (!pending) return false;
  const { training } = await store.db.attempt.findUniqueOrThrow({
    where: { id: attemptId },
    include: { training: true },
  });
  const signature = (training.scorer as any).signature ?? 'found by the worker';
  const rows = pending.examples.map(() => [100, 0.5, 0.3, 0.2]);
  return !(await recordScoring(store, attemptId, pending.evaluationId, { signature, rows, seconds: 1 }));
}

/** Trains, evaluates and scores every job that waits. */
export async function finishJobs(store: Store) {
  for (let job = await claim(store); job; job = await claim(store)) {
    if (job.scorer) while (await scoreNext(store, job.attemptId));
    else {
      await writeArtifact(store, job.attemptId, 'weights', 5);
      await recordAll(store, job.attemptId);
    }
  }
}
