import type { Outlook } from '../../domain/progress.ts';
import type { Scoring, ScoringFailure } from '../../domain/scoring.ts';
import type { Status } from '../../domain/status.ts';
import { NotFoundError } from '../database/errors.ts';
import type { Store } from '../database/store.ts';
import { Prisma } from '../generated/client.ts';
import { databaseTime, progressAsOf, type StoredProgress } from './progress.ts';

const MOST_CAUSES = 10;

/** Of the request `r` of the experiment `e`. A cell that ends without predictions has none to score. */
const STATUS = Prisma.sql`
  CASE WHEN e.status = 'succeeded' THEN r.status
    WHEN e.status IN ('queued', 'running') AND r.status <> 'cancelled' THEN 'queued' ELSE 'cancelled' END`;

/** The scorings of the experiment `e`, as JSON for `describeScorings`. */
export const SCORINGS = Prisma.sql`(
  SELECT coalesce(json_agg(s ORDER BY s.metric), '[]') FROM (
    SELECT r.metric, ${STATUS} AS status, g.scorer_key AS key,
      CASE WHEN e.status = 'succeeded' AND r.status = 'failed' THEN g.error END AS error,
      CASE WHEN e.status = 'succeeded' AND r.status = 'queued' THEN j.waiting_reason END AS "waitingReason",
      CASE WHEN r.status = 'running' AND coalesce(j.evaluation_id, g.evaluation_id) = g.evaluation_id THEN (
        SELECT progress FROM attempts WHERE id = j.attempt_id) END AS progress,
      (SELECT coalesce(json_agg(a ORDER BY a.number), '[]') FROM (
        SELECT id, number, status, trains, worker_id AS "workerId", host, device, engine,
          resumed_from_step AS "resumedFromStep", error, started_at AS "startedAt", ended_at AS "endedAt"
        FROM attempts WHERE training_key = g.scorer_key AND number = ANY(g.attempts)) a) AS attempts
    FROM score_requests r
    CROSS JOIN LATERAL (SELECT * FROM scorings WHERE id = r.scoring_id OFFSET 0) g
    LEFT JOIN LATERAL (SELECT * FROM jobs WHERE training_key = g.scorer_key OFFSET 0) j ON true
    WHERE r.experiment_id = e.id) s)`;

/** `now` is a `databaseTime`. */
export function describeScorings(rows: readonly Scoring[], now: number): Scoring[] {
  return rows.map((row) => ({
    ...row,
    progress: progressAsOf(row.progress, now),
    attempts: row.attempts.map((attempt) => ({
      ...attempt,
      startedAt: new Date(attempt.startedAt).toISOString(),
      endedAt: attempt.endedAt && new Date(attempt.endedAt).toISOString(),
    })),
  }));
}

/** Picks the attempts that worked on one of an experiment's metrics. */
export async function attemptsOfScoring(
  { db }: Store,
  experimentId: string,
  metric: string,
): Promise<Prisma.AttemptWhereInput> {
  const request = await db.scoreRequest.findUnique({
    where: { experimentId_metric: { experimentId, metric } },
    select: { scoring: { select: { scorerKey: true, attempts: true } } },
  });
  if (!request) throw new NotFoundError(`the experiment ${experimentId} does not ask for ${metric}`);
  return { trainingKey: request.scoring.scorerKey, number: { in: request.scoring.attempts } };
}

export function countScorings(
  { db }: Store,
  sweepIds: readonly string[],
): Promise<{ sweepId: string; status: Status; count: number }[]> {
  return db.$queryRaw`
    SELECT r.sweep_id AS "sweepId", ${STATUS}::text AS status, count(*)::int AS count
    FROM score_requests r CROSS JOIN LATERAL (SELECT status FROM experiments WHERE id = r.experiment_id OFFSET 0) e
    WHERE r.sweep_id = ANY(${sweepIds}) GROUP BY 1, 2`;
}

/** The commonest first. */
export function scoringFailures({ db }: Store, sweepId: string): Promise<ScoringFailure[]> {
  return db.$queryRaw`
    SELECT r.metric, g.error, count(*)::int AS experiments, (array_agg(e.id ORDER BY e.position))[1] AS "experimentId"
    FROM score_requests r
    CROSS JOIN LATERAL (SELECT id, status, position FROM experiments WHERE id = r.experiment_id OFFSET 0) e
    CROSS JOIN LATERAL (SELECT error FROM scorings WHERE id = r.scoring_id OFFSET 0) g
    WHERE r.sweep_id = ${sweepId} AND r.status = 'failed' AND e.status = 'succeeded'
    GROUP BY 1, 2 ORDER BY 3 DESC, min(e.position), 1 LIMIT ${MOST_CAUSES}`;
}

interface BusyScorer {
  /** The sweep's scorings that it has yet to do, and whether it has one of them in hand. */
  pending: number;
  inHand: boolean;
  /** What one took, on average. */
  seconds: number | null;
  progress: StoredProgress | null;
  waitingReason: string | null;
}

function secondsLeftOf({ pending, inHand, seconds, progress }: BusyScorer): number | null {
  const { phase, step = 0, total = 0, secondsLeft } = progress ?? {};
  if (phase !== 'scoring' || secondsLeft === undefined || step >= total) return seconds && seconds * pending;
  const each = seconds ?? (secondsLeft * total) / (total - step);
  return secondsLeft + each * (pending - Number(inHand));
}

/** Of the scores that a sweep still waits for. As if they had one slot to themselves. */
export async function scoringOutlook(
  store: Store,
  sweepId: string,
): Promise<Outlook & { waitingReason: string | null }> {
  const scorers = await store.db.$queryRaw<BusyScorer[]>`
    SELECT cardinality(wanted.evaluations) AS pending, coalesce(j.evaluation_id = ANY(wanted.evaluations), false) AS "inHand",
      (SELECT avg(seconds) FROM scorings WHERE scorer_key = wanted.scorer_key AND status = 'succeeded') AS seconds,
      (SELECT progress FROM attempts WHERE id = j.attempt_id) AS progress, j.waiting_reason AS "waitingReason"
    FROM (
      SELECT g.scorer_key, array_agg(DISTINCT g.evaluation_id) AS evaluations
      FROM score_requests r CROSS JOIN LATERAL (SELECT * FROM scorings WHERE id = r.scoring_id OFFSET 0) g
      WHERE r.sweep_id = ${sweepId} AND r.status IN ('queued', 'running')
        AND (SELECT status FROM experiments WHERE id = r.experiment_id) <> 'failed'
      GROUP BY g.scorer_key
    ) wanted LEFT JOIN jobs j ON j.training_key = wanted.scorer_key`;
  const now = scorers.some(({ progress }) => progress) ? await databaseTime(store) : 0;
  const stalls = scorers.flatMap(({ progress }) => progressAsOf(progress, now)?.stalledSeconds ?? []);
  const times = scorers.map(secondsLeftOf).filter((seconds) => seconds !== null);
  return {
    secondsLeft: times.length < scorers.length ? null : Math.ceil(times.reduce((sum, one) => sum + one, 0)),
    stalledSeconds: stalls.length > 0 ? Math.max(...stalls) : null,
    waitingReason: scorers.find(({ waitingReason }) => waitingReason)?.waitingReason ?? null,
  };
}
