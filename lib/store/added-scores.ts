import { createHash } from 'node:crypto';
import type { AddedSummary } from '../domain/added-scores.ts';
import { IN_SUBSET, type PredictionFlags, SUBSET_NAMES, type SubsetName } from '../domain/results.ts';
import { type AddedColumn, type AddedRow, factsOf, scoreOfRows } from '../metrics/added.ts';
import type { Score } from '../metrics/scores.ts';
import type { Transaction } from './database/store.ts';
import { jsonText } from './database/text.ts';
import { lockState } from './database/transaction.ts';

export interface NewAddedScore extends AddedColumn {
  /** As `variantOf` gives it. */
  variant: string;
  imported?: boolean;
}

async function summarize(tx: Transaction, evaluationId: number, added: NewAddedScore): Promise<AddedSummary> {
  const { name, signature, rows } = added;
  const [{ json }] = await tx.$queryRaw<[{ json: string }]>`
    SELECT coalesce(json_agg(flags ORDER BY index), '[]')::text AS json
    FROM predictions WHERE evaluation_id = ${evaluationId}`;
  const flags = JSON.parse(json) as PredictionFlags[];
  if (flags.length !== rows.length)
    throw new Error(`${name} has ${rows.length} rows for ${flags.length} predictions`);
  const unfit = rows.findIndex((row) => row && !(row.length > 0 && row.every(Number.isFinite)));
  if (unfit >= 0) throw new Error(`${name} is not a number in row ${unfit + 1}`);

  const digest = createHash('sha256')
    .update(JSON.stringify([signature, rows]))
    .digest('hex')
    .slice(0, 16);
  const ofSubset = (subset: SubsetName): Score | null =>
    scoreOfRows(
      added,
      rows.filter((_, at) => IN_SUBSET[subset](flags[at]!)),
    );
  const subsets = Object.fromEntries(SUBSET_NAMES.map((subset) => [subset, ofSubset(subset)]));
  return {
    whole: { ...scoreOfRows(added, rows)!, digest, ...(added.imported && { imported: true }) },
    subsets: subsets as AddedSummary['subsets'],
  };
}

/** Tells the API's memory, and whoever follows their sweeps, to read these evaluations' scores again. */
export async function announceScores(tx: Transaction, evaluationIds: readonly number[]): Promise<void> {
  await lockState(tx);
  await tx.$executeRaw`
    INSERT INTO events (sweep_id, type, data)
    SELECT sweep_id, 'experiment', jsonb_build_object('id', id, 'status', status, 'error', NULL)
    FROM experiments WHERE evaluation_id = ANY(${evaluationIds}::int[]) AND status = 'succeeded' ORDER BY position`;
}

export async function removeAddedScore(
  tx: Transaction,
  evaluationId: number,
  { name, variant }: Pick<NewAddedScore, 'name' | 'variant'>,
): Promise<void> {
  await announceScores(tx, [evaluationId]);
  await tx.addedScore.deleteMany({ where: { evaluationId, name, variant } });
}

/** Replaces the score of that name and variant, or removes it if no row has it. Takes the state's lock. */
export async function recordAddedScore(
  tx: Transaction,
  evaluationId: number,
  added: NewAddedScore,
): Promise<void> {
  const { name, variant, rows, imported = false } = added;
  const summary = rows.some(Boolean) ? await summarize(tx, evaluationId, added) : null;
  await removeAddedScore(tx, evaluationId, added);
  if (!summary) return;
  await tx.$executeRaw`
    INSERT INTO added_scores (evaluation_id, name, variant, summary, rows, imported)
    VALUES (${evaluationId}, ${name}, ${variant}, ${jsonText(summary)}::jsonb, ${JSON.stringify(rows)}::jsonb, ${imported})`;
}

/** What `recordAddedScore` was given, for each of the evaluation's scores. */
export async function readAddedScores(
  db: Pick<Transaction, '$queryRaw'>,
  evaluationId: number,
): Promise<NewAddedScore[]> {
  const found = await db.$queryRaw<
    { name: string; variant: string; imported: boolean; whole: Score; rows: string }[]
  >`
    SELECT name, variant, imported, summary -> 'whole' AS whole, rows::text AS rows
    FROM added_scores WHERE evaluation_id = ${evaluationId} ORDER BY name, variant`;
  return found.map(({ whole, rows, ...rest }) => ({
    ...rest,
    ...factsOf(rest.name, whole),
    rows: JSON.parse(rows) as AddedRow[],
  }));
}
