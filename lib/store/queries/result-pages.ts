import { z } from 'zod';
import { memo } from '../../platform/memo.ts';
import { label } from '../../platform/validation.ts';
import type { Page } from '../../protocol/common.ts';
import type { ResultQuery } from '../../protocol/results.ts';
import { directionOf } from '../../reports/cells.ts';
import { isFurther } from '../../reports/repeats.ts';
import type { Store } from '../database/store.ts';
import { decodeCursor, placeSchema, toPage } from './paging.ts';
import type { SweepStamp } from './results.ts';
import { select, type Entry } from './selection.ts';

/** A result, under the first experiment that has it. */
export interface Found extends Entry {
  sweeps: SweepStamp[];
}

const selected = memo<Found[]>(20);
const orders = memo<Found[]>(100);

function eachOnce(entries: readonly Entry[]): Found[] {
  const byKey = new Map<string, Found>();
  for (const { experiment, sweep } of entries) {
    const found = byKey.get(experiment.evaluationKey);
    if (!found) byKey.set(experiment.evaluationKey, { experiment, sweep, sweeps: [sweep] });
    else {
      if (found.sweeps.at(-1) !== sweep) found.sweeps.push(sweep);
      if (isFurther(experiment, found.experiment)) Object.assign(found, { experiment, sweep });
    }
  }
  return [...byKey.values()];
}

/** Lists ascend by it: the score, turned so that the best is least, then the sweep's age, then the grid. */
const placeInListSchema = z.tuple([z.number().nullable(), z.number(), label(100), placeSchema]);

type Place = z.infer<typeof placeInListSchema>;

function placeOf({ experiment, sweep }: Entry, { sort, reverse }: ResultQuery): Place {
  const turn = reverse ? -1 : 1;
  if (sort === 'submitted') return [0, -turn * sweep.submitted, sweep.id, experiment.position];
  const score = experiment.result?.scores[sort]?.score;
  const value = score === undefined ? null : -turn * directionOf(sort) * score;
  return [value, -sweep.submitted, sweep.id, experiment.position];
}

function compare(first: Place, second: Place): number {
  if (first[0] !== second[0]) return (first[0] ?? Infinity) - (second[0] ?? Infinity);
  if (first[2] === second[2]) return first[3] - second[3];
  return first[1] - second[1] || (first[2] < second[2] ? -1 : 1);
}

/** Each result once, however many sweeps share it. Without a limit, the page holds all. */
export async function findResults(
  store: Store,
  query: ResultQuery & { limit?: number; cursor?: string },
): Promise<Page<Found> & { total: number; selectionKey: string }> {
  const after = decodeCursor(query.cursor, placeInListSchema);
  const selection = await select(store, query);
  const all = await orders([selection.key, query.sort, query.reverse], async () =>
    (await selected([selection.key], async () => eachOnce(await selection.entries())))
      .map((found) => ({ found, place: placeOf(found, query) }))
      .sort((first, second) => compare(first.place, second.place))
      .map(({ found }) => found),
  );
  const start = after ? all.findLastIndex((found) => compare(placeOf(found, query), after) <= 0) + 1 : 0;
  const { limit = all.length } = query;
  const page = toPage(
    all.slice(start, start + limit + 1),
    limit,
    (found) => placeOf(found, query),
    (found) => found,
  );
  return { ...page, total: all.length, selectionKey: selection.key };
}
