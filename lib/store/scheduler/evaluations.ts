import type { PendingEvaluation, ScoredEvaluation } from '../../domain/attempt.ts';
import type { Failure } from '../../domain/failure.ts';
import { GROUPS } from '../../domain/settings.ts';
import { settingsOf } from '../../domain/spec.ts';
import type { Store, Transaction } from '../database/store.ts';
import { jsonText } from '../database/text.ts';
import { lockState, transact } from '../database/transaction.ts';
import type { Job } from '../generated/client.ts';
import { recordPrompts } from '../given-prompts.ts';
import { insertPredictions } from '../sweeps/predictions.ts';
import { asAttempt, currentJob } from './current.ts';
import { closeAttempt, giveUp, restoreTries } from './end.ts';
import { settle, settleEvaluation } from './settle.ts';

/**
 * Gives the attempt the next evaluation that is wanted of its training, which may be one that came after it began.
 * Whatever then ends the attempt is that evaluation's fault.
 */
export async function takeEvaluation(
  { db }: Store,
  attemptId: string,
  passedOver: readonly number[] = [],
): Promise<PendingEvaluation | null> {
  const [row] = await db.$queryRaw<PendingEvaluation[]>`
    WITH taken AS (
      UPDATE jobs j SET evaluation_id = (
        SELECT id FROM evaluations
        WHERE training_key = j.training_key AND status = 'running' AND id <> ALL(${passedOver}::int[])
        ORDER BY id LIMIT 1
      )
      WHERE attempt_id = ${attemptId} RETURNING evaluation_id
    )
    SELECT id, settings, data, validation_data AS "validationData"
    FROM evaluations WHERE id = (SELECT evaluation_id FROM taken)`;
  return row ? { ...row, settings: settingsOf(row.settings, GROUPS.evaluation) } : null;
}

export async function putBackEvaluation({ db }: Store, attemptId: string): Promise<void> {
  await db.job.updateMany({ where: { attemptId }, data: { evaluationId: null } });
}

/** An attempt ends in the transaction that records its last evaluation. Returns whether it did. */
async function finishIfLast(
  tx: Transaction,
  { attemptId, trainingKey }: Job,
  evaluationId: number,
  failure?: Failure,
): Promise<boolean> {
  const others = await tx.$queryRaw<unknown[]>`
    SELECT id FROM evaluations WHERE training_key = ${trainingKey} AND status = 'running' ORDER BY id LIMIT 1`;
  if (others.length > 0) {
    await settleEvaluation(tx, trainingKey, evaluationId);
    return false;
  }
  await closeAttempt(tx, attemptId!, failure ? 'failed' : 'succeeded', failure);
  await settle(tx, [trainingKey]);
  return true;
}

/** Rolls the predictions back. */
class NotWanted extends Error {}

/**
 * Stores the result with all its predictions, or nothing. One that was cancelled meanwhile, or is recorded
 * already, is dropped. Returns whether the attempt is over.
 */
export async function recordEvaluation(
  store: Store,
  attemptId: string,
  evaluationId: number,
  { result, predictions, prompts, seconds }: ScoredEvaluation,
): Promise<boolean> {
  try {
    return await transact(store, async (tx) => {
      const present = await tx.$queryRaw<
        unknown[]
      >`SELECT id FROM evaluations WHERE id = ${evaluationId} FOR KEY SHARE`;
      if (present.length > 0) {
        await insertPredictions(tx, evaluationId, predictions);
        await recordPrompts(tx, evaluationId, prompts);
      }
      await lockState(tx);
      const job = await currentJob(tx, attemptId);
      const recorded = await tx.$executeRaw`
        UPDATE evaluations
        SET status = 'succeeded', result = ${jsonText(result)}::jsonb, attempt_id = ${attemptId}, seconds = ${seconds}, finished_at = now()
        WHERE id = ${evaluationId} AND training_key = ${job.trainingKey} AND status = 'running'`;
      if (recorded === 0) throw new NotWanted();
      await restoreTries(tx, job.trainingKey);
      return finishIfLast(tx, job, evaluationId);
    });
  } catch (error) {
    if (error instanceof NotWanted) return false;
    throw error;
  }
}

/** Fails one evaluation for good and leaves the training's others alone. Returns whether the attempt is over. */
export function failEvaluation(
  store: Store,
  attemptId: string,
  evaluationId: number,
  failure: Failure,
): Promise<boolean> {
  return asAttempt(store, attemptId, async (tx, job) => {
    await giveUp(tx, { ...job, evaluationId }, failure);
    return finishIfLast(tx, job, evaluationId, failure);
  });
}
