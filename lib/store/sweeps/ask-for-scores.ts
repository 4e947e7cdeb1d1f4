import type { DatasetVersion } from '../../domain/dataset.ts';
import { ENGINE_VERSION } from '../../domain/plan.ts';
import type { PlannedScorer } from '../../domain/scoring.ts';
import { GROUPS } from '../../domain/settings.ts';
import { type Spec, settingsOf } from '../../domain/spec.ts';
import { variantOf } from '../../metrics/added.ts';
import type { ModelMetricName } from '../../metrics/model-metrics.ts';
import { scorerKey } from '../../planning/keys.ts';
import { askedAs, scorerMemoryBytes, unidentifiedScorer } from '../../planning/scorers.ts';
import type { Transaction } from '../database/store.ts';
import { jsonText } from '../database/text.ts';
import { adoptScores, HAS_SCORE } from '../scheduler/settle-scorings.ts';
import { LARGE_CHANGE } from '../scheduler/settle.ts';
import { scorersOf } from './trainings-of.ts';

export interface Asking {
  /** With `cancelled`, a score that is not there waits for a retry. */
  status: 'queued' | 'cancelled';
  scorers?: readonly PlannedScorer[];
  /** By default, all that the cells name. */
  metrics?: readonly ModelMetricName[];
}

interface Cell {
  experimentId: string;
  evaluationId: number;
  spec: Partial<Spec>;
  testData: DatasetVersion;
}

interface Request extends Pick<Cell, 'experimentId' | 'evaluationId'> {
  scorerKey: string;
  metric: ModelMetricName;
  variant: string;
}

type Scorers = Map<string, { scorer: PlannedScorer; testData: DatasetVersion }>;

async function findRequests(
  tx: Transaction,
  sweepId: string,
  asking: Asking,
): Promise<{ requests: Request[]; scorers: Scorers }> {
  const cells = await tx.$queryRaw<Cell[]>`
    SELECT id AS "experimentId", evaluation_id AS "evaluationId", spec,
      (SELECT data FROM evaluations WHERE id = x.evaluation_id) AS "testData"
    FROM experiments x WHERE sweep_id = ${sweepId} AND spec -> 'metrics' <> '[]' ORDER BY position`;
  const identified = new Map(asking.scorers?.map((one) => [askedAs(one.metric, one.settings), one]));
  const requests: Request[] = [];
  const scorers: Scorers = new Map();
  for (const { spec, testData, ...ids } of cells) {
    const settings = settingsOf(spec, ['added']);
    for (const metric of new Set(settings.metrics)) {
      if (asking.metrics && !asking.metrics.includes(metric)) continue;
      const scorer = identified.get(askedAs(metric, settings)) ?? unidentifiedScorer(metric, settings);
      const key = scorerKey(scorer, testData);
      scorers.set(key, { scorer, testData });
      requests.push({ ...ids, scorerKey: key, metric, variant: variantOf(metric, settings) });
    }
  }
  return { requests, scorers };
}

/** One that exists takes the latest settings, since the folder that earlier ones named may be gone. */
async function insertScorers(tx: Transaction, scorers: Scorers): Promise<void> {
  const rows = [...scorers].map(([key, { scorer, testData }]) => ({
    key,
    settings: settingsOf({ model: scorer.metric, dataset: testData.name, epochs: 0 }, GROUPS.training),
    // It reads predictions alone, and so holds on to no dataset's rows.
    data: { name: testData.name, origin: testData.origin, train: null, test: null },
    modelRevision: scorer.revision,
    engineVersion: ENGINE_VERSION,
    memoryBytes: scorerMemoryBytes(scorer),
    scorer,
  }));
  await tx.$executeRaw`
    INSERT INTO trainings (key, settings, data, model_revision, engine_version, memory_bytes, scorer)
    SELECT * FROM jsonb_to_recordset(${jsonText(rows)}::jsonb)
      AS r(key text, settings jsonb, data jsonb, "modelRevision" text, "engineVersion" int, "memoryBytes" float8,
        scorer jsonb)
    ON CONFLICT (key) DO UPDATE SET scorer = excluded.scorer`;
}

/** Returns the id of each request's scoring. */
async function insertScorings(
  tx: Transaction,
  requests: Request[],
  status: Asking['status'],
): Promise<number[]> {
  const asked = jsonText(requests);
  // One that has succeeded is done again where another revision's score has taken the place of its own.
  await tx.$executeRaw`
    INSERT INTO scorings AS g (scorer_key, evaluation_id, metric, variant, status)
    SELECT DISTINCT r.*, ${status}::status
    FROM jsonb_to_recordset(${asked}::jsonb) AS r("scorerKey" text, "evaluationId" int, metric text, variant text)
    ORDER BY "evaluationId"
    ON CONFLICT (evaluation_id, scorer_key, variant) DO UPDATE SET status = 'queued', error = NULL
    WHERE excluded.status = 'queued' AND g.status NOT IN ('queued', 'running') AND NOT ${HAS_SCORE}`;
  const found = await tx.$queryRaw<{ id: number }[]>`
    SELECT (
      SELECT id FROM scorings WHERE evaluation_id = r."evaluationId" AND scorer_key = r."scorerKey" AND variant = r.variant
    ) AS id
    FROM ROWS FROM (jsonb_to_recordset(${asked}::jsonb) AS ("scorerKey" text, "evaluationId" int, variant text))
      WITH ORDINALITY AS r("scorerKey", "evaluationId", variant, place)
    ORDER BY place`;
  return found.map(({ id }) => id);
}

/** A request that is met keeps its scoring, whose attempts say how its score came about. */
async function insertRequests(tx: Transaction, requests: (Request & { scoringId: number })[]): Promise<void> {
  await tx.$executeRaw`
    INSERT INTO score_requests AS earlier (experiment_id, metric, sweep_id, scoring_id, status)
    SELECT r."experimentId", r.metric, x.sweep_id, r."scoringId",
      CASE WHEN x.status = 'cancelled' AND g.status <> 'succeeded' THEN 'cancelled' ELSE g.status END
    FROM jsonb_to_recordset(${jsonText(requests)}::jsonb) AS r("experimentId" text, metric text, "scoringId" int)
    CROSS JOIN LATERAL (SELECT sweep_id, status FROM experiments WHERE id = r."experimentId" OFFSET 0) x
    CROSS JOIN LATERAL (SELECT status FROM scorings WHERE id = r."scoringId" OFFSET 0) g
    ON CONFLICT (experiment_id, metric) DO UPDATE SET scoring_id = excluded.scoring_id, status = excluded.status
    WHERE earlier.status <> 'succeeded' OR excluded.status <> 'succeeded'
      OR (SELECT count(DISTINCT variant) FROM scorings WHERE id IN (earlier.scoring_id, excluded.scoring_id)) > 1`;
}

/** Their scores stay with the predictions, and are found again by whoever asks for them. The caller settles. */
export async function forgetUnaskedScorings(tx: Transaction, scorerKeys: readonly string[]): Promise<void> {
  if (scorerKeys.length === 0) return;
  await tx.$executeRaw`
    DELETE FROM scorings g
    WHERE scorer_key = ANY(${scorerKeys}) AND NOT EXISTS (SELECT FROM score_requests WHERE scoring_id = g.id OFFSET 0)`;
}

/**
 * Asks for the scores that the `metrics` of a sweep's stored cells name. Equal work is done once, whichever sweep
 * asked first. Returns the keys of the scorers, which the caller settles.
 */
export async function askForScores(tx: Transaction, sweepId: string, asking: Asking): Promise<string[]> {
  const { requests, scorers } = await findRequests(tx, sweepId, asking);
  if (requests.length === 0) return [];
  const keys = [...new Set([...(await scorersOf(tx, sweepId)), ...scorers.keys()])];
  await insertScorers(tx, scorers);
  const ids = await insertScorings(tx, requests, asking.status);
  await adoptScores(tx, ids);
  await insertRequests(
    tx,
    requests.map((request, at) => ({ ...request, scoringId: ids[at]! })),
  );
  if (requests.length >= LARGE_CHANGE) await tx.$executeRaw`ANALYZE scorings, score_requests`;
  await forgetUnaskedScorings(tx, keys);
  return keys;
}
