import { storableText } from '../../platform/storable.ts';
import { NotFoundError } from '../database/errors.ts';
import type { Transaction } from '../database/store.ts';

/** The keys of a sweep's trainings. */
export async function trainingsOf(db: Transaction, sweepId: string): Promise<string[]> {
  const sweep = await db.sweep.findUnique({ where: { id: storableText(sweepId) }, select: { id: true } });
  if (!sweep) throw new NotFoundError(`there is no sweep ${JSON.stringify(sweepId)}`);
  const rows = await db.$queryRaw<{ key: string }[]>`
    SELECT DISTINCT (SELECT training_key FROM evaluations WHERE id = x.evaluation_id) AS key
    FROM experiments x WHERE x.sweep_id = ${sweepId}`;
  return rows.map(({ key }) => key);
}
