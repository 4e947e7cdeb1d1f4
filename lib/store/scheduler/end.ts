import { hostname } from 'node:os';
import type { Failure } from '../../domain/failure.ts';
import type { TrainingSettings } from '../../domain/spec.ts';
import { withoutSecrets } from '../../platform/log.ts';
import type { Store, Transaction } from '../database/store.ts';
import { fromJson, jsonText } from '../database/text.ts';
import { type AttemptStatus, type Job, Prisma } from '../generated/client.ts';
import { asAttempt } from './current.ts';
import { settle } from './settle.ts';
import { holdJob } from './waiting.ts';

const MOST_FAILURES = 3;
const PAUSES_FOR_ROOM = 30;

export function failureText(failure: Failure): string {
  return jsonText({ ...failure, message: withoutSecrets(failure.message) });
}

/** Ends the attempt and frees its job. The caller settles. */
export async function closeAttempt(
  tx: Transaction,
  attemptId: string,
  status: AttemptStatus,
  failure?: Failure,
): Promise<void> {
  await tx.$executeRaw`
    WITH freed AS (UPDATE jobs SET attempt_id = NULL WHERE attempt_id = ${attemptId})
    UPDATE attempts
    SET status = ${status}::attempt_status, error = ${failure ? failureText(failure) : null}::jsonb, ended_at = now()
    WHERE id = ${attemptId}`;
}

/** Fails the evaluation or scoring that the job had in hand, or else all that it was to run. The caller settles. */
export async function giveUp(
  tx: Transaction,
  { trainingKey, evaluationId }: Pick<Job, 'trainingKey' | 'evaluationId'>,
  failure: Failure,
): Promise<void> {
  const blamed = (column: string): Prisma.Sql =>
    evaluationId === null ? Prisma.empty : Prisma.sql`AND ${Prisma.raw(column)} = ${evaluationId}`;
  const error = failureText(failure);
  await tx.$executeRaw`
    WITH of_scorer AS (
      UPDATE scorings SET status = 'failed', error = ${error}::jsonb
      WHERE scorer_key = ${trainingKey} AND status = 'running' ${blamed('evaluation_id')}
    )
    UPDATE evaluations SET status = 'failed', error = ${error}::jsonb, finished_at = now()
    WHERE training_key = ${trainingKey} AND status IN ('queued', 'running') ${blamed('id')}`;
  await restoreTries(tx, trainingKey);
}

/** For a job that has got further. */
export async function restoreTries(tx: Transaction, trainingKey: string): Promise<void> {
  await tx.$executeRaw`
    UPDATE jobs SET failures = 0, losses = 0 WHERE training_key = ${trainingKey} AND failures + losses > 0`;
}

/** For a worker that is told to stop. It spends no retry. */
export function handBack(store: Store, attemptId: string): Promise<void> {
  return asAttempt(store, attemptId, async (tx, { trainingKey }) => {
    await closeAttempt(tx, attemptId, 'interrupted');
    await settle(tx, [trainingKey]);
  });
}

export interface FailureOptions {
  /** It happened in a training step, where a smaller piece of the batch needs less memory. */
  inStep: boolean;
  /** The pause before the second attempt; the third waits four times as long. */
  retrySeconds: number;
}

/** Decides what follows: a split batch, a wait for room on the disk, another attempt after a pause, or the end. */
export function failAttempt(
  store: Store,
  attemptId: string,
  failure: Failure,
  options: FailureOptions,
): Promise<void> {
  return asAttempt(store, attemptId, async (tx, job) => {
    const { trainingKey, parts, failures } = job;
    await closeAttempt(tx, attemptId, 'failed', failure);
    const { settings } = await tx.training.findUniqueOrThrow({
      where: { key: trainingKey },
      select: { settings: true },
    });
    const { batchSize } = fromJson<TrainingSettings>(settings);
    const hopeless = failure.kind === 'invalid' || failure.kind === 'diverged';

    if (failure.kind === 'out-of-memory' && options.inStep && parts < batchSize) {
      await tx.job.updateMany({ where: { trainingKey }, data: { parts: Math.min(parts * 2, batchSize) } });
    } else if (failure.kind === 'disk-full') {
      const reason = `on ${hostname()}, ${withoutSecrets(failure.message)}; it goes on when there is room`;
      await holdJob(tx, trainingKey, reason, options.retrySeconds * PAUSES_FOR_ROOM);
    } else if (!hopeless && failures + 1 < MOST_FAILURES) {
      await tx.$executeRaw`
        UPDATE jobs SET failures = failures + 1, not_before = now() + make_interval(secs => ${options.retrySeconds * 4 ** failures})
        WHERE training_key = ${trainingKey}`;
    } else {
      await giveUp(tx, job, failure);
    }
    await settle(tx, [trainingKey]);
  });
}
