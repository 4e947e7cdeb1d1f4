// Subsets of the test rows by a column of the user's own file, such as a domain.
import { createHash } from 'node:crypto';
import { SUBSET_NAMES } from '../domain/results.ts';
import { type AddedColumn, scoresAt } from '../metrics/added.ts';
import { scoresOf } from '../metrics/scores.ts';
import { InvalidInputError } from '../platform/errors.ts';
import { guessOrStop, nearest } from '../platform/guess.ts';
import { quote } from '../platform/validation.ts';
import { listed } from './conditions.ts';
import type { ChosenRows, ComparedPrediction, SubsetScores } from './types.ts';

/** A column with more is an id or running text. */
export const MOST_COLUMN_VALUES = 50;

/** By `column=value`. */
export type Subsets = Map<string, ChosenRows>;

/** By column. */
export type TestColumns = Map<string, Subsets>;

/** A subset's name is one line, as it must be in a query. */
const inName = (text: string): string => text.replace(/[\s\p{Control}]+/gu, ' ').trim();

export function subsetsByColumn(columns: Record<string, readonly string[]>): TestColumns {
  return new Map(
    Object.entries(columns).map(([column, values]) => {
      const indexes = new Map([...new Set(values)].map((value) => [inName(value), [] as number[]]));
      values.forEach((value, index) => indexes.get(inName(value))!.push(index));
      const subsets = [...indexes]
        .sort(([first], [second]) => first.localeCompare(second, 'en', { numeric: true }))
        .map(([value, rows]): [string, ChosenRows] => [
          `${inName(column)}=${value}`,
          { indexes: rows, digest: createHash('sha256').update(rows.join()).digest('hex') },
        ]);
      return [inName(column), new Map(subsets)];
    }),
  );
}

export function subsetNames(testSets: readonly TestColumns[]): string[] {
  const all = testSets.flatMap((columns) => [...columns.values()]);
  return [...new Set(all.flatMap((subsets) => [...subsets.keys()]))];
}

/** Each value of the column that is asked for, or the one `column=value`. */
export function subsetsNamed(columns: TestColumns, asked: string): Subsets {
  const named = [...columns.values()].find((subsets) => subsets.has(asked));
  return named ? new Map([[asked, named.get(asked)!]]) : (columns.get(asked) ?? new Map());
}

/** The table of subsets takes a column, and every other table one value. */
export function checkSubset(asked: string, testSets: readonly TestColumns[], takesColumn: boolean): void {
  const columns = [...new Set(testSets.flatMap((one) => [...one.keys()]))];
  const names = takesColumn ? columns : [...SUBSET_NAMES, ...subsetNames(testSets)];
  if (names.includes(asked)) return;
  const limit = `a column of an uploaded test file with at most ${MOST_COLUMN_VALUES} different values`;
  const takes = takesColumn
    ? `Here it takes ${limit}: ${listed(columns) || 'these results have none'}`
    : `It takes ${listed(names)}${columns.length > 0 ? '' : `, or COLUMN=VALUE for ${limit}`}`;
  throw new InvalidInputError(
    `subset cannot be ${quote(asked)}${guessOrStop(nearest(asked, names))} ${takes}`,
  );
}

/** One for each subset, in order, from the stored counts and the rows of the scores that were added. */
export function scoreSubsets(
  predictions: readonly ComparedPrediction[],
  subsets: readonly ChosenRows[],
  added: readonly AddedColumn[] = [],
): SubsetScores[] {
  const placeOf = new Map(predictions.map(({ index }, place) => [index, place]));
  return subsets.map(({ indexes }) => {
    const places = indexes.flatMap((index) => placeOf.get(index) ?? []);
    if (places.length === 0) return { rows: 0, scores: null };
    const five = scoresOf(places.map((place) => predictions[place]!.statistics));
    return { rows: places.length, scores: { ...five, ...scoresAt(added, places) } };
  });
}
