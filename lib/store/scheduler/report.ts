import type { LogEntry, LossEntry, Provenance } from '../../domain/attempt.ts';
import type { Progress } from '../../domain/progress.ts';
import type { CurvePoint } from '../../domain/results.ts';
import type { MemoryNeed } from '../../engine/backend.ts';
import { PROCESS_BYTES } from '../../planning/memory.ts';
import { withoutSecrets } from '../../platform/log.ts';
import { storableText } from '../../platform/storable.ts';
import type { Store, Transaction } from '../database/store.ts';
import { jsonText, jsonValue } from '../database/text.ts';
import { type Job, Prisma } from '../generated/client.ts';
import { asAttempt } from './current.ts';

export interface Report {
  progress?: Progress;
  /** How long the work in hand may take before the run counts as standing still. It holds until the next. */
  quietSeconds?: number;
  losses: LossEntry[];
  log: LogEntry[];
}

/** The event replaces the training's last one, under a new id, so days of progress take one row. */
async function publishProgress(
  tx: Transaction,
  { attemptId, trainingKey, evaluationId }: Job,
  progress: Progress,
  quietSeconds?: number,
): Promise<void> {
  const data = withoutSecrets(jsonText(progress));
  const inHand = evaluationId === null ? Prisma.empty : Prisma.sql`AND x.evaluation_id = ${evaluationId}`;
  await tx.$executeRaw`
    WITH noted AS (
      UPDATE attempts SET progress = ${data}::jsonb || jsonb_strip_nulls(jsonb_build_object(
        'movedAt', extract(epoch FROM now()) * 1000,
        'quietSeconds', coalesce(to_jsonb(${quietSeconds ?? null}::float8), progress -> 'quietSeconds')))
      WHERE id = ${attemptId}
    ), at_work AS (
      SELECT x.id, x.sweep_id, x.position, NULL AS metric
      FROM evaluations v JOIN experiments x ON x.evaluation_id = v.id
      WHERE v.training_key = ${trainingKey} AND x.status = 'running' ${inHand}
      UNION ALL
      SELECT x.id, x.sweep_id, x.position, r.metric
      FROM scorings g JOIN score_requests r ON r.scoring_id = g.id
      JOIN experiments x ON x.id = r.experiment_id AND x.evaluation_id = g.evaluation_id
      WHERE g.scorer_key = ${trainingKey} AND g.status = 'running' AND r.status = 'running' ${inHand}
    )
    INSERT INTO events (sweep_id, type, topic, data)
    SELECT x.sweep_id, 'progress', ${trainingKey}::text, ${data}::jsonb || jsonb_strip_nulls(jsonb_build_object(
      'attemptId', ${attemptId}::text, 'trainingKey', ${trainingKey}::text, 'experimentIds', jsonb_agg(x.id ORDER BY x.position),
      'metric', min(x.metric)))
    FROM at_work x
    GROUP BY x.sweep_id
    ON CONFLICT (topic, sweep_id) DO UPDATE SET id = excluded.id, data = excluded.data, at = excluded.at`;
}

export function recordReport(
  store: Store,
  attemptId: string,
  { progress, quietSeconds, losses, log }: Report,
): Promise<void> {
  return asAttempt(store, attemptId, async (tx, job) => {
    if (progress) await publishProgress(tx, job, progress, quietSeconds);
    else if (quietSeconds !== undefined) {
      await tx.$executeRaw`
        UPDATE attempts SET progress = progress || jsonb_build_object('quietSeconds', ${quietSeconds}::float8)
        WHERE id = ${attemptId}`;
    }
    if (losses.length > 0) {
      // A resumed run repeats the steps since its checkpoint.
      await tx.$executeRaw`
        INSERT INTO loss_points (training_key, step, loss)
        SELECT ${job.trainingKey}, r.* FROM jsonb_to_recordset(${jsonText(losses)}::jsonb) AS r(step int, loss float8)
        ON CONFLICT (training_key, step) DO NOTHING`;
    }
    if (log.length > 0) {
      await tx.logLine.createMany({
        data: log.map((line) => ({
          ...line,
          attemptId,
          message: storableText(withoutSecrets(line.message)),
        })),
      });
    }
  });
}

export function recordProvenance(store: Store, attemptId: string, provenance: Provenance): Promise<void> {
  const { modelRevision, device, engine, trains, resumedFromStep } = provenance;
  return asAttempt(store, attemptId, async (tx, { trainingKey }) => {
    await tx.$executeRaw`
      WITH pinned AS (
        UPDATE trainings SET model_revision = ${storableText(modelRevision)} WHERE key = ${trainingKey} AND model_revision IS NULL
      )
      UPDATE attempts SET device = ${storableText(device)}, engine = ${engine && storableText(engine)}, trains = ${trains},
        resumed_from_step = ${resumedFromStep}
      WHERE id = ${attemptId}`;
  });
}

/**
 * Brings the job's estimate within what the compiler reports. It is raised only to what no split of the batch can
 * save, so that a smaller slot may still take the job.
 */
export function recordMemoryNeed(store: Store, attemptId: string, need: MemoryNeed): Promise<void> {
  const [least, most] = [PROCESS_BYTES + need.heldBytes, PROCESS_BYTES + need.peakBytes];
  return asAttempt(store, attemptId, async (tx, { trainingKey }) => {
    await tx.$executeRaw`
      WITH corrected AS (
        UPDATE trainings SET memory_bytes = greatest(${least}::float8, least(memory_bytes, ${most}::float8))
        WHERE key = ${trainingKey} RETURNING memory_bytes
      )
      UPDATE jobs SET memory_bytes = (SELECT memory_bytes FROM corrected) WHERE training_key = ${trainingKey}`;
  });
}

export function recordCurvePoint(store: Store, attemptId: string, point: CurvePoint): Promise<void> {
  const row = { ...point, scores: jsonValue(point.scores) };
  return asAttempt(store, attemptId, async (tx, { trainingKey }) => {
    await tx.curvePoint.upsert({
      where: { trainingKey_epoch: { trainingKey, epoch: point.epoch } },
      create: { ...row, trainingKey },
      update: row,
    });
  });
}
