// Reads scores beyond the five.
import { shownScores, type StoredSummary } from '../../domain/added-scores.ts';
import { completeSpec, type Spec } from '../../domain/spec.ts';
import { type AddedColumn, type AddedRow, factsOf } from '../../metrics/added.ts';
import type { Score } from '../../metrics/scores.ts';
import { memo } from '../../platform/memo.ts';
import { ConflictError, NotFoundError } from '../database/errors.ts';
import type { Store } from '../database/store.ts';
import { Prisma } from '../generated/client.ts';

/** The `StoredSummary[]` of an experiment `e`, or null where it has none. */
export const ADDED_SUMMARIES = Prisma.sql`CASE WHEN e.status = 'succeeded' THEN (
  SELECT json_agg(json_build_object('name', name, 'variant', variant, 'summary', summary) ORDER BY name)
  FROM added_scores WHERE evaluation_id = e.evaluation_id) END`;

/** An evaluation as one experiment shows it. */
export interface ShownEvaluation {
  id: number;
  key: string;
  finished: boolean;
  added: Record<string, Score>;
}

export async function shownEvaluationOf({ db }: Store, experimentId: string): Promise<ShownEvaluation> {
  const [row] = await db.$queryRaw<
    { id: number; key: string; finished: boolean; spec: Partial<Spec>; stored: StoredSummary[] | null }[]
  >`
    SELECT v.id, v.key, v.status = 'succeeded' AS finished, e.spec, ${ADDED_SUMMARIES} AS stored
    FROM experiments e JOIN evaluations v ON v.id = e.evaluation_id WHERE e.id = ${experimentId}`;
  if (!row) throw new NotFoundError(`there is no experiment ${experimentId}`);
  const { spec, stored, ...evaluation } = row;
  return { ...evaluation, added: stored ? shownScores(stored, completeSpec(spec)) : {} };
}

const held = memo<AddedRow[]>(20);

/** One for each prediction, in test order. Null where the score has been replaced or removed. */
export async function findAddedRows(
  { db }: Store,
  evaluationKey: string,
  digest: string,
): Promise<AddedRow[] | null> {
  const [found] = await db.$queryRaw<{ json: string }[]>`
    SELECT a.rows::text AS json FROM added_scores a JOIN evaluations v ON v.id = a.evaluation_id
    WHERE v.key = ${evaluationKey} AND a.summary -> 'whole' ->> 'digest' = ${digest} LIMIT 1`;
  return found ? (JSON.parse(found.json) as AddedRow[]) : null;
}

/** The rows of each of these scores that is beyond the five. Callers share them, and must not change them. */
export async function loadAddedColumns(
  store: Store,
  evaluationKey: string,
  scores: Record<string, Score>,
): Promise<AddedColumn[]> {
  const columns: AddedColumn[] = [];
  for (const [name, score] of Object.entries(scores)) {
    const { digest } = score;
    if (!digest) continue;
    const rows = await held([digest], async () => {
      const found = await findAddedRows(store, evaluationKey, digest);
      if (!found) throw new ConflictError(`${name} was changed meanwhile; ask again`);
      return found;
    });
    columns.push({ ...factsOf(name, score), rows });
  }
  return columns;
}

export async function hasAddedScore({ db }: Store, name: string): Promise<boolean> {
  return (await db.addedScore.findFirst({ where: { name }, select: { id: true } })) !== null;
}
