import type { PendingScoring, ScoredRows } from '../../domain/scoring.ts';
import type { ScoredExample } from '../../metrics/metric.ts';
import { recordAddedScore } from '../added-scores.ts';
import type { Store } from '../database/store.ts';
import { asAttempt } from './current.ts';
import { closeAttempt, restoreTries } from './end.ts';
import { settle } from './settle.ts';

/**
 * Gives a scorer's attempt the next predictions to score, first those of the sweep whose turn it is. Whatever then
 * ends the attempt is their fault.
 */
export async function takeScoring({ db }: Store, attemptId: string): Promise<PendingScoring | null> {
  const [taken] = await db.$queryRaw<{ evaluationId: number | null }[]>`
    UPDATE jobs j SET evaluation_id = (
      SELECT evaluation_id FROM scorings g WHERE scorer_key = j.training_key AND status = 'running'
      ORDER BY NOT EXISTS (SELECT FROM score_requests WHERE scoring_id = g.id AND sweep_id = j.sweep_id OFFSET 0), id
      LIMIT 1
    )
    WHERE attempt_id = ${attemptId} RETURNING evaluation_id AS "evaluationId"`;
  const evaluationId = taken?.evaluationId ?? null;
  if (evaluationId === null) return null;
  const [{ json }] = await db.$queryRaw<[{ json: string }]>`
    SELECT coalesce(json_agg(json_build_object('hypothesis', hypothesis, 'references', "references") ORDER BY index), '[]')::text
      AS json
    FROM predictions WHERE evaluation_id = ${evaluationId}`;
  return { evaluationId, examples: JSON.parse(json) as ScoredExample[] };
}

/**
 * Stores the score, under each name that the scorer was asked for by. One that was cancelled meanwhile, or is
 * recorded already, is dropped. The attempt ends with its last; returns whether it did.
 */
export function recordScoring(
  store: Store,
  attemptId: string,
  evaluationId: number,
  { signature, rows, seconds }: ScoredRows,
): Promise<boolean> {
  return asAttempt(store, attemptId, async (tx, { trainingKey: scorerKey }) => {
    const recorded = await tx.scoring.updateManyAndReturn({
      where: { scorerKey, evaluationId, status: 'running' },
      data: { status: 'succeeded', seconds },
    });
    if (recorded.length === 0) return false;
    for (const { metric, variant } of recorded)
      await recordAddedScore(tx, evaluationId, { name: metric, variant, signature, rows });
    await restoreTries(tx, scorerKey);
    const over = !(await tx.scoring.findFirst({ where: { scorerKey, status: 'running' } }));
    if (over) await closeAttempt(tx, attemptId, 'succeeded');
    await settle(tx, [scorerKey]);
    return over;
  });
}
