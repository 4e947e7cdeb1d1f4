import { storableText } from '../../platform/storable.ts';
import { NotFoundError } from '../database/errors.ts';
import type { Transaction } from '../database/store.ts';

export async function checkSweepExists(db: Transaction, sweepId: string): Promise<void> {
  const sweep = await db.sweep.findUnique({ where: { id: storableText(sweepId) }, select: { id: true } });
  if (!sweep) throw new NotFoundError(`there is no sweep ${JSON.stringify(sweepId)}`);
}

/** The keys of a sweep's scorers. */
export async function scorersOf(db: Transaction, sweepId: string): Promise<string[]> {
  const rows = await db.$queryRaw<{ key: string }[]>`
    SELECT DISTINCT (SELECT scorer_key FROM scorings WHERE id = r.scoring_id) AS key
    FROM score_requests r WHERE r.sweep_id = ${sweepId}`;
  return rows.map(({ key }) => key);
}

/** The keys of a sweep's trainings and scorers. */
export async function trainingsOf(db: Transaction, sweepId: string): Promise<string[]> {
  await checkSweepExists(db, sweepId);
  const rows = await db.$queryRaw<{ key: string }[]>`
    SELECT DISTINCT (SELECT training_key FROM evaluations WHERE id = x.evaluation_id) AS key
    FROM experiments x WHERE x.sweep_id = ${sweepId}`;
  return [...rows.map(({ key }) => key), ...(await scorersOf(db, sweepId))];
}
