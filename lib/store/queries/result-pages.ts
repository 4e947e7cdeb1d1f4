import { z } from 'zod';
import { addedNamesIn, type ScoreName } from '../../metrics/descriptions.ts';
import type { Score } from '../../metrics/scores.ts';
import { InvalidInputError } from '../../platform/errors.ts';
import { guessOrStop, nearest } from '../../platform/guess.ts';
import { memo } from '../../platform/memo.ts';
import { label, quote } from '../../platform/validation.ts';
import type { Page } from '../../protocol/common.ts';
import { RESULT_ORDERS, type ResultQuery } from '../../protocol/results.ts';
import { hasMoreScores, withScoresOf } from '../../reports/added-scores.ts';
import { directionOf } from '../../reports/cells.ts';
import { isFurther } from '../../reports/repeats.ts';
import type { Store } from '../database/store.ts';
import { hasAddedScore } from './added-rows.ts';
import { decodeCursor, placeSchema, toPage } from './paging.ts';
import type { SweepStamp } from './results.ts';
import { select, type Entry, type Selection } from './selection.ts';

/** A result, under the first experiment that has it with the most scores. It has the others' scores too. */
export interface Found extends Entry {
  sweeps: SweepStamp[];
}

interface Results {
  all: Found[];
  /** The scores beyond the five that any of them has. */
  added: ScoreName[];
}

const selected = memo<Results>(20);
const orders = memo<Results & { turn: number }>(100);

function eachOnce(entries: readonly Entry[]): Found[] {
  const byKey = new Map<string, Found>();
  for (const { experiment, sweep } of entries) {
    const found = byKey.get(experiment.evaluationKey);
    if (!found) byKey.set(experiment.evaluationKey, { experiment, sweep, sweeps: [sweep] });
    else {
      if (found.sweeps.at(-1) !== sweep) found.sweeps.push(sweep);
      const first = found.experiment;
      if (isFurther(experiment, first) || hasMoreScores(experiment, first))
        Object.assign(found, { experiment: withScoresOf(experiment, first), sweep });
      else found.experiment = withScoresOf(first, experiment);
    }
  }
  return [...byKey.values()];
}

/** Lists ascend by it: the score, turned so that the best is least, then the sweep's age, then the grid. */
const placeInListSchema = z.tuple([z.number().nullable(), z.number(), label(100), placeSchema]);

type Place = z.infer<typeof placeInListSchema>;

function placeOf({ experiment, sweep }: Entry, sort: ResultQuery['sort'], turn: number): Place {
  if (sort === 'submitted') return [0, -turn * sweep.submitted, sweep.id, experiment.position];
  const score = experiment.result?.scores[sort]?.score;
  const value = score === undefined ? null : -turn * score;
  return [value, -sweep.submitted, sweep.id, experiment.position];
}

function compare(first: Place, second: Place): number {
  if (first[0] !== second[0]) return (first[0] ?? Infinity) - (second[0] ?? Infinity);
  if (first[2] === second[2]) return first[3] - second[3];
  return first[1] - second[1] || (first[2] < second[2] ? -1 : 1);
}

async function resultsOf(selection: Selection): Promise<Results> {
  const all = eachOnce(await selection.entries());
  return { all, added: addedNamesIn(all.map(({ experiment }) => experiment.result?.scores)) };
}

/** A rating that only other results have is no mistake, but a misspelt one must not pass for an order. */
async function checkOrder(store: Store, sort: string, added: readonly ScoreName[]): Promise<void> {
  const names = [...new Set([...RESULT_ORDERS, ...added])];
  if (names.includes(sort) || (await hasAddedScore(store, sort))) return;
  throw new InvalidInputError(
    `sort cannot be ${quote(sort)}${guessOrStop(nearest(sort, names))} It takes ${names.join(', ')}`,
  );
}

/** Each result once, however many sweeps share it. Without a limit, the page holds all. */
export async function findResults(
  store: Store,
  query: ResultQuery & { limit?: number; cursor?: string },
): Promise<Page<Found> & { total: number; added: ScoreName[]; selectionKey: string }> {
  const { sort, reverse } = query;
  const after = decodeCursor(query.cursor, placeInListSchema);
  const selection = await select(store, query);
  const { all, added, turn } = await orders([selection.key, sort, reverse], async () => {
    const results = await selected([selection.key], () => resultsOf(selection));
    await checkOrder(store, sort, results.added);
    const scoreOf = ({ experiment }: Found): Score | undefined => experiment.result?.scores[sort];
    const turn = (reverse ? -1 : 1) * directionOf(sort, results.all.map(scoreOf).find(Boolean));
    const sorted = results.all
      .map((found) => ({ found, place: placeOf(found, sort, turn) }))
      .sort((first, second) => compare(first.place, second.place));
    return { ...results, all: sorted.map(({ found }) => found), turn };
  });
  const start = after ? all.findLastIndex((found) => compare(placeOf(found, sort, turn), after) <= 0) + 1 : 0;
  const { limit = all.length } = query;
  const page = toPage(
    all.slice(start, start + limit + 1),
    limit,
    (found) => placeOf(found, sort, turn),
    (found) => found,
  );
  return { ...page, total: all.length, added, selectionKey: selection.key };
}
