// The part of `settle` that concerns scorers. A scoring is to its scorer what an evaluation is to its training, and
// a request for a score is to its scoring what an experiment is to its evaluation.
import type { Transaction } from '../database/store.ts';
import { Prisma } from '../generated/client.ts';

/** Of the scoring `g`: it is wanted, and its predictions exist. */
export const IS_READY = Prisma.sql`
  g.status IN ('queued', 'running') AND (SELECT status FROM evaluations WHERE id = g.evaluation_id) = 'succeeded'`;

/** Of the scoring `g`. A scorer that the server could not reach has no signature to insist on. */
export const HAS_SCORE = Prisma.sql`EXISTS (
  SELECT FROM added_scores s
  WHERE s.evaluation_id = g.evaluation_id AND s.name = g.metric AND s.variant = g.variant
    AND coalesce(s.summary #>> '{whole,signature}' = (SELECT scorer ->> 'signature' FROM trainings WHERE key = g.scorer_key), true)
  OFFSET 0)`;

export interface TouchedScorings {
  ids: number[];
  /** Of the trainings and scorers that have changed. All of such a scorer's scorings are among the ids. */
  keys: readonly string[];
}

async function touchedBy(tx: Transaction, keys: readonly string[]): Promise<TouchedScorings> {
  const [{ ids }] = await tx.$queryRaw<[{ ids: number[] }]>`
    SELECT ARRAY(
      SELECT id FROM scorings WHERE scorer_key = ANY(${keys})
      UNION
      SELECT id FROM scorings WHERE evaluation_id = ANY(ARRAY(
        SELECT id FROM evaluations WHERE training_key = ANY(${keys}) AND status = 'succeeded'))
    ) AS ids`;
  return { ids, keys };
}

/** Ends the scorings whose score is there already, as from an archive. Returns their scorers. */
export async function adoptScores(tx: Transaction, ids: readonly number[]): Promise<string[]> {
  const scorers = await tx.$queryRaw<{ key: string }[]>`
    WITH adopted AS (
      UPDATE scorings g SET status = 'succeeded', error = NULL
      WHERE g.id = ANY(${ids}::int[]) AND g.status <> 'succeeded' AND ${HAS_SCORE} RETURNING scorer_key
    )
    SELECT DISTINCT scorer_key AS key FROM adopted`;
  return scorers.map(({ key }) => key);
}

/** Ends those that need no work, of these scorers and of these trainings' predictions. */
export async function closeScorings(tx: Transaction, keys: readonly string[]): Promise<TouchedScorings> {
  let touched = await touchedBy(tx, keys);
  if (touched.ids.length === 0) return touched;
  const relieved = await adoptScores(tx, touched.ids);
  if (relieved.length > 0) touched = await touchedBy(tx, [...keys, ...relieved]);
  await tx.$executeRaw`
    UPDATE scorings g SET status = 'cancelled'
    WHERE g.id = ANY(${touched.ids}::int[]) AND g.status IN ('queued', 'running') AND NOT EXISTS (
      SELECT FROM score_requests WHERE scoring_id = g.id AND status NOT IN ('cancelled', 'succeeded') OFFSET 0)`;
  return touched;
}

/**
 * A scorer's job joins the end of its sweep's queue, so that its model is loaded once for all the cells that have
 * finished by then. One that is only partly touched moves to another sweep only if that is more urgent.
 */
async function ensureJobs(tx: Transaction, { ids, keys }: TouchedScorings): Promise<void> {
  await tx.$executeRaw`
    INSERT INTO jobs (training_key, sweep_id, needed_engine, memory_bytes)
    SELECT t.key, wanted.sweep_id, t.engine_version, t.memory_bytes
    FROM (
      SELECT DISTINCT ON (g.scorer_key) g.scorer_key, r.sweep_id
      FROM scorings g
      CROSS JOIN LATERAL (
        SELECT sweep_id FROM score_requests WHERE scoring_id = g.id AND status NOT IN ('cancelled', 'succeeded') OFFSET 0
      ) r
      JOIN sweeps s ON s.id = r.sweep_id
      WHERE g.id = ANY(${ids}::int[]) AND ${IS_READY}
      ORDER BY g.scorer_key, s.priority DESC, (s.counts ->> 'experiments')::int, s.created_at
    ) wanted
    JOIN trainings t ON t.key = wanted.scorer_key
    ON CONFLICT (training_key) DO UPDATE SET sweep_id = excluded.sweep_id
    WHERE jobs.sweep_id <> excluded.sweep_id AND (jobs.training_key = ANY(${keys})
      OR (SELECT priority FROM sweeps WHERE id = excluded.sweep_id) > (SELECT priority FROM sweeps WHERE id = jobs.sweep_id))`;
  await tx.$executeRaw`
    WITH running AS MATERIALIZED (SELECT training_key, number FROM attempts WHERE status = 'running')
    UPDATE scorings g
    SET status = CASE g.status WHEN 'queued' THEN 'running' ELSE 'queued' END::status,
      attempts = g.attempts || ARRAY(SELECT number FROM running WHERE training_key = g.scorer_key)
    WHERE g.id = ANY(${ids}::int[]) AND ${IS_READY}
      AND (g.status = 'running') <> (g.scorer_key IN (SELECT training_key FROM running))`;
}

/**
 * Writes the events of the requests in `changed`, which has their columns and an `error`. Of a cell that has no
 * predictions yet, they are no news.
 */
export const TELL_OF_REQUESTS = Prisma.sql`
  INSERT INTO events (sweep_id, type, data)
  SELECT x.sweep_id, 'experiment', jsonb_build_object('id', x.id, 'status', x.status, 'error', NULL,
    'scoring', jsonb_build_object('metric', changed.metric, 'status', changed.status, 'error', changed.error))
  FROM changed CROSS JOIN LATERAL (
    SELECT * FROM experiments WHERE id = changed.experiment_id AND status = 'succeeded' OFFSET 0) x
  ORDER BY x.position, changed.metric`;

/** Gives jobs to those that are ready, and their status to the requests. Returns the sweeps of those that changed. */
export async function advanceScorings(tx: Transaction, touched: TouchedScorings): Promise<string[]> {
  if (touched.ids.length === 0) return [];
  await ensureJobs(tx, touched);
  // A cell shows a score that another sweep has had computed, so that ends even a request that was cancelled.
  const sweeps = await tx.$queryRaw<{ id: string }[]>`
    WITH changed AS (
      UPDATE score_requests r SET status = g.status
      FROM scorings g
      WHERE g.id = ANY(${touched.ids}::int[]) AND r.scoring_id = g.id
        AND r.status NOT IN ('succeeded', g.status) AND (r.status <> 'cancelled' OR g.status = 'succeeded')
      RETURNING r.experiment_id, r.sweep_id, r.metric, r.status, g.error
    ), told AS (${TELL_OF_REQUESTS})
    SELECT DISTINCT sweep_id AS id FROM changed`;
  return sweeps.map(({ id }) => id);
}

export async function scoringsOf(tx: Transaction, evaluationId: number): Promise<TouchedScorings> {
  const found = await tx.scoring.findMany({ where: { evaluationId }, select: { id: true } });
  return { ids: found.map(({ id }) => id), keys: [] };
}
