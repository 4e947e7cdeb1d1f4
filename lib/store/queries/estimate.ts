import type { PlannedExperiment } from '../../domain/plan.ts';
import type { Outlook } from '../../domain/progress.ts';
import type { Store } from '../database/store.ts';
import { openSlots } from '../scheduler/workers.ts';
import type { Reuse } from '../sweeps/reuse.ts';
import { databaseTime, progressAsOf, type StoredProgress } from './progress.ts';
import { loadThroughput, type Throughput } from './throughput.ts';

/** Jobs that cost about the same. Runs that go on from one another count as one. */
interface Work {
  model: string;
  split: 'train' | 'test';
  /** The hash of that split. */
  hash: string;
  /** Passes over a training split, of which a fraction counts as such. */
  passes: number;
  /** The most rows of a test split. */
  limit: number | null;
  count: number;
  /** Of those passes, the rows that are behind it. */
  rowsDone?: number;
  /** What comes first: a compilation, or the rest of a run under way. */
  delaySeconds?: number | null;
}

function secondsOf(
  { model, split, hash, passes, limit, rowsDone = 0 }: Work,
  measured: Throughput,
): number | null {
  if (passes === 0) return 0;
  const rates = measured.secondsPerRow.get(model);
  const rows = measured.rows.get(hash);
  if (!rates || rows === undefined) return null;
  // Testing is a small part of a job, so the estimate does not wait for the first one to be measured.
  const rate = split === 'test' ? (rates.test ?? 0) : rates.train;
  return rate === undefined
    ? null
    : rate * Math.max(0, passes * Math.min(rows, limit ?? Infinity) - rowsDone);
}

/** As if the work had all live slots, or one, to itself. Null where some of it has never been measured. */
async function spread(store: Store, work: Work[]): Promise<number | null> {
  const [measured, slots] = await Promise.all([loadThroughput(store), openSlots(store)]);
  let total = 0;
  let longest = 0;
  for (const item of work) {
    const seconds = secondsOf(item, measured);
    if (seconds === null) return null;
    const delayed = seconds + (item.delaySeconds ?? 0);
    total += delayed * item.count;
    longest = Math.max(longest, delayed);
  }
  return Math.ceil(Math.max(longest, total / Math.max(1, slots.length)));
}

/** What is left of trainings that have been submitted. */
function trainingLeft({ db }: Store, keys: string[]): Promise<Work[]> {
  // A run that has begun heads a chain of its own. Between its steps, its losses say how far it is.
  return db.$queryRaw<Work[]>`
    WITH runs AS (
      SELECT coalesce(t.lineage, t.key) AS lineage, t.settings ->> 'model' AS model, t.data ->> 'train' AS hash,
        (t.settings ->> 'epochs')::float8 * (t.settings ->> 'trainFraction')::float8
          * (1 - (t.settings ->> 'validationFraction')::float8) AS passes,
        CASE a.progress ->> 'phase' WHEN 'training' THEN (a.progress ->> 'secondsLeft')::float8 WHEN 'saving' THEN 0
          END AS seconds_left,
        CASE a.progress ->> 'phase' WHEN 'compiling' THEN (a.progress ->> 'secondsLeft')::float8 END AS compiling,
        (t.settings ->> 'batchSize')::float8 * greatest(
          (SELECT max(step) FROM artifacts WHERE training_key = t.key AND state = 'stored'),
          CASE WHEN a.id IS NOT NULL THEN (SELECT coalesce(max(step), 0) FROM loss_points WHERE training_key = t.key) END
        ) AS rows_done
      FROM trainings t LEFT JOIN attempts a ON a.training_key = t.key AND a.status = 'running'
      WHERE t.key = ANY(${keys}) AND t.trained_at IS NULL
    ), chains AS (
      SELECT min(model) AS model, hash,
        max(passes) - CASE WHEN count(seconds_left) > 0 THEN min(passes) ELSE 0 END AS passes,
        CASE WHEN count(seconds_left) > 0 THEN 0 ELSE coalesce(max(rows_done), 0) END AS rows_done,
        coalesce(max(seconds_left), max(compiling)) AS delay
      FROM (SELECT *, count(rows_done) OVER (PARTITION BY lineage ORDER BY passes) AS chain FROM runs) numbered
      GROUP BY lineage, chain, hash
    )
    SELECT model, 'train' AS split, hash, passes, NULL::int AS "limit", rows_done AS "rowsDone",
      delay AS "delaySeconds", count(*)::int AS count
    FROM chains GROUP BY 1, 3, 4, 6, 7`;
}

const passesOf = ({ spec }: PlannedExperiment): number =>
  spec.epochs * spec.trainFraction * (1 - spec.validationFraction);
const chainOf = ({ training }: PlannedExperiment): string => training.lineage ?? training.key;

export async function estimatePlan(
  store: Store,
  experiments: readonly PlannedExperiment[],
  { reusedTrainings, finishedEvaluations }: Reuse,
): Promise<number | null> {
  const work = new Map<string, Work>();
  const outlastsPlanned = (cell: PlannedExperiment): boolean =>
    passesOf(cell) > (work.get(chainOf(cell))?.passes ?? 0);
  const open = experiments.filter(({ evaluation }) => !finishedEvaluations.has(evaluation.key));
  for (const cell of open) {
    const { spec, training, evaluation } = cell;
    const one = { model: spec.model, count: 1 };
    const hash = evaluation.data.test!;
    work.set(evaluation.key, { ...one, split: 'test', hash, passes: 1, limit: spec.testLimit });
    if (reusedTrainings.has(training.key) || !outlastsPlanned(cell)) continue;
    const passes = passesOf(cell);
    work.set(chainOf(cell), { ...one, split: 'train', hash: training.data.train!, passes, limit: null });
  }
  // A reused training may still be under way. Where a longer run is planned, it is counted in that.
  const awaited = open.filter(outlastsPlanned).map(({ training }) => training.key);
  return spread(store, [...work.values(), ...(await trainingLeft(store, awaited))]);
}

export async function estimateSweep(store: Store, sweepId: string): Promise<number | null> {
  const testing = await store.db.$queryRaw<(Work & { trainingKeys: string[] })[]>`
    WITH wanted AS MATERIALIZED (
      SELECT v.training_key, v.data ->> 'test' AS hash, (v.settings ->> 'testLimit')::int AS "limit"
      FROM evaluations v WHERE v.id = ANY(ARRAY(
        SELECT evaluation_id FROM experiments WHERE sweep_id = ${sweepId} AND status IN ('queued', 'running')))
    )
    SELECT t.settings ->> 'model' AS model, 'test' AS split, w.hash, 1::float8 AS passes, w."limit",
      count(*)::int AS count, array_agg(DISTINCT w.training_key) AS "trainingKeys"
    FROM wanted w CROSS JOIN LATERAL (SELECT settings FROM trainings WHERE key = w.training_key OFFSET 0) t
    GROUP BY 1, 3, 5`;
  const keys = testing.flatMap(({ trainingKeys }) => trainingKeys);
  return spread(store, [...testing, ...(await trainingLeft(store, keys))]);
}

/** The longest that any of its runs has stood still. Null too for a sweep that has yet to start. */
async function stalledSeconds(store: Store, sweepId: string): Promise<number | null> {
  const { db } = store;
  const jobs = await db.$queryRaw<{ runs: boolean; progress: StoredProgress | null }[]>`
    SELECT DISTINCT j.attempt_id IS NOT NULL AS runs, a.progress
    FROM jobs j LEFT JOIN attempts a ON a.id = j.attempt_id
    WHERE (j.attempt_id IS NOT NULL OR j.waiting_reason IS NOT NULL) AND j.training_key = ANY(ARRAY(
      SELECT training_key FROM evaluations WHERE id = ANY(ARRAY(
        SELECT evaluation_id FROM experiments WHERE sweep_id = ${sweepId} AND status IN ('queued', 'running')))))`;
  if (jobs.length === 0) return null;
  const now = await databaseTime(store);
  if (jobs.some(({ runs }) => runs)) {
    const stalls = jobs.flatMap(({ progress }) => progressAsOf(progress, now)?.stalledSeconds ?? []);
    return stalls.length > 0 ? Math.max(...stalls) : null;
  }
  // Nothing runs, and no worker can take what waits.
  const last = await db.event.findFirst({ where: { sweepId, type: 'progress' }, orderBy: { id: 'desc' } });
  return last && Math.round((now - last.at.getTime()) / 1000);
}

/** Of an unfinished sweep. It cannot end before a run that stands still does, so it then has no time left. */
export async function outlookOf(store: Store, sweepId: string): Promise<Outlook> {
  const stalled = await stalledSeconds(store, sweepId);
  return {
    secondsLeft: stalled === null ? await estimateSweep(store, sweepId) : null,
    stalledSeconds: stalled,
  };
}
