// Trainings of one lineage differ only in their epochs, so each is the start of the longer ones. They run as a
// chain, shortest first. Who waits for whom is never stored: it follows from the jobs that exist.
import { HISTORY_FILE } from '../../domain/attempt.ts';
import type { Store, Transaction } from '../database/store.ts';
import { Prisma } from '../generated/client.ts';

/** Of the job `j`: it has neither weights nor a checkpoint. */
const STARTS_AFRESH = Prisma.sql`
  NOT EXISTS (SELECT FROM artifacts WHERE training_key = j.training_key AND state = 'stored' OFFSET 0)`;

/**
 * The epochs of the run that the job `j` waits for, or null. That run is under way, or else wanted by the same sweep,
 * so that nobody waits for the turn of a less urgent one.
 */
export const AWAITED_EPOCHS = Prisma.sql`
  CASE WHEN j.lineage IS NOT NULL THEN (
    SELECT shorter.epochs FROM jobs shorter
    WHERE shorter.lineage = j.lineage AND shorter.epochs < j.epochs AND ${STARTS_AFRESH}
      AND NOT EXISTS (
        SELECT FROM artifacts WHERE training_key = shorter.training_key AND kind = 'weights' AND state = 'stored' OFFSET 0)
      AND (shorter.attempt_id IS NOT NULL OR shorter.sweep_id = j.sweep_id OR EXISTS (
        SELECT FROM evaluations v
        CROSS JOIN LATERAL (SELECT sweep_id, status FROM experiments WHERE evaluation_id = v.id OFFSET 0) x
        WHERE v.training_key = shorter.training_key AND x.sweep_id = j.sweep_id AND x.status IN ('queued', 'running')
        OFFSET 0))
    ORDER BY shorter.epochs DESC LIMIT 1
  ) END`;

/** The key of the job that would go on from the training `t`. */
const HEIR = Prisma.sql`
  SELECT j.training_key FROM jobs j
  WHERE j.lineage = t.lineage AND j.epochs > (t.settings ->> 'epochs')::int AND j.attempt_id IS NULL AND ${STARTS_AFRESH}
  ORDER BY j.epochs LIMIT 1`;

export async function hasHeir({ db }: Store, trainingKey: string): Promise<boolean> {
  const rows = await db.$queryRaw<unknown[]>`
    SELECT key FROM trainings t WHERE key = ${trainingKey} AND EXISTS (${HEIR})`;
  return rows.length > 0;
}

/**
 * Gives the checkpoints of trainings that have ended, in whatever way, to their heirs. An heir then resumes as from
 * its own, and owes nothing more to the shorter training, which may be deleted. Of two with one heir, the further
 * one gives. A checkpoint without the run's history would leave a gap in the heir's curves.
 */
export async function handOverCheckpoints(tx: Transaction, endedKeys: readonly string[]): Promise<void> {
  if (endedKeys.length === 0) return;
  await tx.$executeRaw`
    WITH whole AS MATERIALIZED (
      SELECT path, training_key, step FROM artifacts
      WHERE training_key = ANY(${endedKeys}) AND kind = 'checkpoint' AND state = 'stored'
        AND files @> jsonb_build_array(jsonb_build_object('name', ${HISTORY_FILE}::text))
    ), gifts AS (
      SELECT DISTINCT ON (heir.training_key) t.key AS giver, heir.training_key AS heir
      FROM whole JOIN trainings t ON t.key = whole.training_key CROSS JOIN LATERAL (${HEIR}) heir
      ORDER BY heir.training_key, whole.step DESC
    )
    UPDATE artifacts a SET training_key = gifts.heir, used_at = now()
    FROM whole JOIN gifts ON gifts.giver = whole.training_key WHERE a.path = whole.path`;
}
