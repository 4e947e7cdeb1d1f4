import type { Transaction } from '../database/store.ts';
import { Prisma } from '../generated/client.ts';
import { handOverCheckpoints } from './lineage.ts';
import { advanceScorings, closeScorings, IS_READY, scoringsOf } from './settle-scorings.ts';

export const LARGE_CHANGE = 500;

async function cancelUnwanted(tx: Transaction, keys: readonly string[]): Promise<void> {
  await tx.$executeRaw`
    UPDATE evaluations v SET status = 'cancelled'
    WHERE v.training_key = ANY(${keys}) AND v.status IN ('queued', 'running')
      AND NOT EXISTS (SELECT FROM experiments x WHERE x.evaluation_id = v.id AND x.status <> 'cancelled' OFFSET 0)`;
  const ended = await tx.$queryRaw<{ key: string }[]>`
    WITH idle AS (
      DELETE FROM jobs j
      WHERE j.training_key = ANY(${keys}) AND NOT EXISTS (
        SELECT FROM evaluations v WHERE v.training_key = j.training_key AND v.status IN ('queued', 'running') OFFSET 0)
        AND NOT EXISTS (SELECT FROM scorings g WHERE g.scorer_key = j.training_key AND ${IS_READY} OFFSET 0)
      RETURNING j.attempt_id, j.training_key, j.lineage
    ), cancelled AS (
      UPDATE attempts SET status = 'cancelled', ended_at = now()
      WHERE id = ANY(ARRAY(SELECT attempt_id FROM idle WHERE attempt_id IS NOT NULL))
    )
    SELECT training_key AS key FROM idle WHERE lineage IS NOT NULL`;
  await handOverCheckpoints(
    tx,
    ended.map(({ key }) => key),
  );
}

/** A shared job waits in the most urgent sweep that wants it, and among equals in the smallest. */
async function ensureJobs(tx: Transaction, keys: readonly string[]): Promise<void> {
  await tx.$executeRaw`
    INSERT INTO jobs (training_key, sweep_id, needed_engine, memory_bytes, lineage, epochs, endpoint)
    SELECT t.key, wanted.sweep_id, t.engine_version, t.memory_bytes, t.lineage, (t.settings ->> 'epochs')::int,
      CASE WHEN t.settings ->> 'model' LIKE 'endpoint:%' THEN concat(t.settings ->> 'model', '@', t.model_revision) END
    FROM trainings t
    CROSS JOIN LATERAL (
      SELECT x.sweep_id, x.position
      FROM evaluations v
      CROSS JOIN LATERAL (
        SELECT sweep_id, position FROM experiments WHERE evaluation_id = v.id AND status <> 'cancelled' OFFSET 0
      ) x
      JOIN sweeps s ON s.id = x.sweep_id
      WHERE v.training_key = t.key AND v.status IN ('queued', 'running')
      ORDER BY s.priority DESC, (s.counts ->> 'trainings')::int, s.created_at, x.position
      LIMIT 1
    ) wanted
    WHERE t.key = ANY(${keys})
    ORDER BY wanted.position
    ON CONFLICT (training_key) DO UPDATE SET sweep_id = excluded.sweep_id WHERE jobs.sweep_id <> excluded.sweep_id`;
  await tx.$executeRaw`
    UPDATE evaluations v SET status = CASE v.status WHEN 'queued' THEN 'running' ELSE 'queued' END::status
    WHERE v.training_key = ANY(${keys}) AND v.status IN ('queued', 'running')
      AND (v.status = 'running') <> (v.training_key = ANY(ARRAY(SELECT training_key FROM jobs WHERE attempt_id IS NOT NULL)))`;
}

/** For the evaluations `v` that `which` picks. Returns the sweeps of the experiments that changed. */
async function updateExperiments(tx: Transaction, which: Prisma.Sql): Promise<string[]> {
  const sweeps = await tx.$queryRaw<{ id: string }[]>`
    WITH changed AS (
      UPDATE experiments x SET status = v.status
      FROM evaluations v
      WHERE ${which} AND x.evaluation_id = v.id AND x.status <> 'cancelled' AND x.status <> v.status
      RETURNING x.id, x.sweep_id, x.position, x.status, v.error
    ), told AS (
      INSERT INTO events (sweep_id, type, data)
      SELECT sweep_id, 'experiment', jsonb_build_object('id', id, 'status', status, 'error', error)
      FROM changed ORDER BY position
    )
    SELECT DISTINCT sweep_id AS id FROM changed`;
  return sweeps.map(({ id }) => id);
}

/** By its experiments, and the scores that those with predictions ask for. Returns how many changed. */
async function updateSweeps(tx: Transaction, ids: readonly string[]): Promise<number> {
  if (ids.length === 0) return 0;
  // Asked in order, a status is found in the index, also where statistics promise an early match to a scan.
  return tx.$executeRaw`
    WITH found AS (
      SELECT s.id, ARRAY(
        SELECT wanted FROM unnest(enum_range(NULL::status)) AS wanted
        WHERE wanted = (SELECT status FROM experiments WHERE sweep_id = s.id AND status >= wanted ORDER BY status LIMIT 1)
          OR EXISTS (
            SELECT FROM score_requests r WHERE r.sweep_id = s.id AND r.status = wanted
              AND (SELECT status FROM experiments WHERE id = r.experiment_id) = 'succeeded' OFFSET 0)
      ) AS statuses
      FROM sweeps s WHERE s.id = ANY(${ids})
    ), judged AS MATERIALIZED (
      SELECT id, CASE
        WHEN statuses = '{queued}' THEN 'queued'
        WHEN statuses && '{queued,running}' THEN 'running'
        WHEN 'cancelled' = ANY(statuses) THEN 'cancelled'
        WHEN 'failed' = ANY(statuses) THEN 'failed'
        ELSE 'succeeded'
      END::status AS status
      FROM found
    ), changed AS (
      UPDATE sweeps s
      SET status = judged.status, finished_at = CASE WHEN judged.status NOT IN ('queued', 'running') THEN now() END
      FROM judged WHERE s.id = judged.id AND s.status <> judged.status
      RETURNING s.id, s.status
    )
    INSERT INTO events (sweep_id, type, data) SELECT id, 'sweep', jsonb_build_object('status', status) FROM changed`;
}

/**
 * Every state change ends here. It brings the jobs, evaluations, scorings, experiments and sweeps of these trainings
 * and scorers into agreement, and writes an event for each status that changes.
 *
 * `OFFSET 0` keeps a subquery an index lookup for each row: just after a large submission the planner's
 * statistics are far off, and a join that it chose freely could take quadratic time.
 */
export async function settle(
  tx: Transaction,
  trainingKeys: readonly string[],
  sweepId?: string,
): Promise<void> {
  // After a large sweep is deleted, statistics call these tables empty, which misleads even index lookups.
  const large = trainingKeys.length >= LARGE_CHANGE;
  if (large) {
    await tx.$executeRaw`
      ANALYZE trainings (key), evaluations (id, training_key, status), experiments (sweep_id, evaluation_id, status)`;
  }
  const scorings = await closeScorings(tx, trainingKeys);
  await cancelUnwanted(tx, scorings.keys);
  await ensureJobs(tx, trainingKeys);
  if (large) await tx.$executeRaw`ANALYZE jobs`;
  const sweepIds = await updateExperiments(tx, Prisma.sql`v.training_key = ANY(${trainingKeys})`);
  sweepIds.push(...(await advanceScorings(tx, scorings)));
  if (sweepId) sweepIds.push(sweepId);
  await updateSweeps(tx, sweepIds);
}

/** `settle` for one evaluation that has ended while its attempt goes on, at a cost that the others do not add to. */
export async function settleEvaluation(tx: Transaction, trainingKey: string, id: number): Promise<void> {
  const sweepIds = await updateExperiments(tx, Prisma.sql`v.id = ${id}`);
  sweepIds.push(...(await advanceScorings(tx, await scoringsOf(tx, id))));
  const endedSweeps = await updateSweeps(tx, sweepIds);
  // The job may have counted as one of theirs.
  if (endedSweeps > 0) await ensureJobs(tx, [trainingKey]);
}
