// Each rater's numbers are kept as they were given. Their mean for each row is an added score like any other.
import { RATING_LIMITS, type RatingValues, unitsOf } from '../domain/ratings.ts';
import { scoreOfRows, type AddedRow } from '../metrics/added.ts';
import { agreementOf } from '../metrics/agreement.ts';
import type { RatingFacts } from '../metrics/scores.ts';
import { mean } from '../metrics/summary.ts';
import { InvalidInputError } from '../platform/errors.ts';
import { grouped } from '../platform/grouped.ts';
import { storableText } from '../platform/storable.ts';
import type { RatingWithValues } from '../protocol/ratings.ts';
import { recordAddedScore, removeAddedScore } from './added-scores.ts';
import type { Transaction } from './database/store.ts';

export interface OfRater {
  rater: string;
  values: RatingValues;
  imported: boolean;
  updatedAt: string;
}

/** All that one evaluation has under one name. */
export interface HeldRating extends Required<RatingFacts> {
  name: string;
  owner: string;
  raters: OfRater[];
}

type Row = OfRater & Pick<HeldRating, 'name' | 'owner'> & { facts: RatingFacts | null };

/** By name, and then by rater. */
export async function readRatings(
  db: Pick<Transaction, '$queryRaw'>,
  evaluationId: number,
  name: string | null = null,
): Promise<HeldRating[]> {
  const [{ json }] = await db.$queryRaw<[{ json: string }]>`
    SELECT coalesce(json_agg(x ORDER BY name, rater), '[]')::text AS json FROM (
      SELECT r.name, r.rater, r.owner, r."values", r.imported, r.updated_at AS "updatedAt",
        s.summary -> 'whole' -> 'rating' AS facts
      FROM ratings r LEFT JOIN added_scores s ON s.evaluation_id = r.evaluation_id AND s.name = r.name
      WHERE r.evaluation_id = ${evaluationId} AND r.name = coalesce(${name}::text, r.name)) x`;
  return [...grouped(JSON.parse(json) as Row[], (row) => row.name).values()].map((rows) => ({
    name: rows[0].name,
    owner: rows[0].owner,
    better: rows[0].facts?.better ?? 'higher',
    modelLabelled: rows[0].facts?.modelLabelled ?? false,
    raters: rows.map(({ rater, values, imported, updatedAt }) => ({
      rater,
      values,
      imported,
      updatedAt: new Date(updatedAt).toISOString(),
    })),
  }));
}

function meansOf(units: readonly number[][]): AddedRow[] {
  return units.map((unit) => (unit.length > 0 ? [mean(unit)] : null));
}

/** Two users may mean different scales by one name, so their signatures differ. */
function signatureOf({ owner, better }: HeldRating): string {
  return `ratings|owner:${owner}${better === 'lower' ? '|better:lower' : ''}`;
}

export function checkRoomFor(rating: HeldRating, others: readonly string[]): void {
  if (rating.raters.length > RATING_LIMITS.raters)
    throw new InvalidInputError(`${rating.name} may have at most ${RATING_LIMITS.raters} raters`);
  if (new Set([...others, rating.name]).size > RATING_LIMITS.names)
    throw new InvalidInputError(`an experiment may have ratings under at most ${RATING_LIMITS.names} names`);
}

/** Makes these the raters of its name, and their mean its score. With no raters, the name is free again. */
export async function writeRating(tx: Transaction, evaluationId: number, rating: HeldRating): Promise<void> {
  const { name, owner, raters, better, modelLabelled } = rating;
  await tx.rating.deleteMany({ where: { evaluationId, name } });
  if (raters.length === 0) return removeAddedScore(tx, evaluationId, { name, variant: '' });
  await tx.$executeRaw`
    INSERT INTO ratings (evaluation_id, name, owner, rater, "values", imported, updated_at)
    SELECT ${evaluationId}, ${name}, ${storableText(owner)}, r.* FROM jsonb_to_recordset(${JSON.stringify(raters)}::jsonb)
      AS r(rater text, "values" jsonb, imported bool, "updatedAt" timestamptz)`;
  await recordAddedScore(tx, evaluationId, {
    name,
    variant: '',
    signature: signatureOf(rating),
    rating: { better, modelLabelled },
    rows: meansOf(unitsOf(raters)),
    imported: raters.some(({ imported }) => imported),
  });
}

export function describeRating(rating: HeldRating): RatingWithValues {
  const units = unitsOf(rating.raters);
  const { score, rows, interval } = scoreOfRows({ name: rating.name, signature: '' }, meansOf(units))!;
  return {
    ...rating,
    rows: rows!,
    mean: score,
    interval: interval ?? null,
    agreement: agreementOf(units),
    raters: rating.raters.map((ofRater) => {
      const given = ofRater.values.filter((value) => value !== null);
      return {
        ...ofRater,
        rows: given.length,
        mean: mean(given),
        lowest: given.reduce((least, value) => Math.min(least, value)),
        highest: given.reduce((most, value) => Math.max(most, value)),
      };
    }),
  };
}
