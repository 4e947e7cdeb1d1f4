// What each prediction has beyond its stored columns: added scores, their flags, and a place in their order.
import type { AddedColumn } from '../../metrics/added.ts';
import {
  AUTOMATIC_NAMES,
  describeScore,
  isCounted,
  SCORE_FLAGS,
  type ScoreFlag,
  type ScoreName,
  scoreNamesIn,
} from '../../metrics/descriptions.ts';
import {
  type MetricName,
  type Scores,
  sentenceScore,
  type SentenceStatistics,
} from '../../metrics/scores.ts';
import { InvalidInputError } from '../../platform/errors.ts';
import { guessOrStop, nearest } from '../../platform/guess.ts';
import { memo } from '../../platform/memo.ts';
import { mapPaced } from '../../platform/paced.ts';
import { quote } from '../../platform/validation.ts';
import type { NumberedPrediction } from '../../protocol/predictions.ts';
import type { Store } from '../database/store.ts';
import { loadAddedColumns, type ShownEvaluation } from './added-rows.ts';

/** By a prediction's `index`. */
type Numbers = ReadonlyMap<number, readonly number[]>;

const held = memo<Numbers>(20);

async function byIndex({ db }: Store, evaluationId: number, { rows }: AddedColumn): Promise<Numbers> {
  const [{ json }] = await db.$queryRaw<[{ json: string }]>`
    SELECT coalesce(json_agg(index ORDER BY index), '[]')::text AS json
    FROM predictions WHERE evaluation_id = ${evaluationId}`;
  const indexes = JSON.parse(json) as number[];
  return new Map(indexes.flatMap((index, place) => (rows[place] ? [[index, rows[place]]] : [])));
}

async function fromCounts({ db }: Store, evaluationId: number, name: MetricName): Promise<Numbers> {
  const [{ json }] = await db.$queryRaw<[{ json: string }]>`
    SELECT coalesce(json_agg(json_build_array(index, statistics -> ${name}::text)), '[]')::text AS json
    FROM predictions WHERE evaluation_id = ${evaluationId}`;
  const counts = JSON.parse(json) as [number, number[]][];
  const scored = await mapPaced(counts, ([index, statistics]): [number, number[]] => [
    index,
    [sentenceScore(name, { [name]: statistics } as SentenceStatistics)],
  ]);
  return new Map(scored);
}

function refuse({ added }: ShownEvaluation, name: ScoreName): never {
  if (AUTOMATIC_NAMES.includes(name)) {
    throw new InvalidInputError(
      `this experiment is not scored by ${name}, or not yet; a sweep asks for it with metrics: [${name}]`,
    );
  }
  const names = scoreNamesIn([added as Scores]);
  throw new InvalidInputError(
    `metric cannot be ${quote(name)}${guessOrStop(nearest(name, names))} It takes ${names.join(', ')}`,
  );
}

/** Refuses a score that the experiment lacks, because an empty answer would pass for a clean one. */
export function numbersOf(store: Store, evaluation: ShownEvaluation, name: ScoreName): Promise<Numbers> {
  const { id, key, added, finished } = evaluation;
  if (isCounted(name)) return held([id, key, finished, name], () => fromCounts(store, id, name));
  if (!Object.hasOwn(added, name)) refuse(evaluation, name);
  return held([key, added[name]!.digest], async () => {
    const [column] = await loadAddedColumns(store, key, { [name]: added[name]! });
    return byIndex(store, id, column!);
  });
}

export async function indexesWith(
  store: Store,
  evaluation: ShownEvaluation,
  flag: ScoreFlag,
  wanted: boolean,
): Promise<number[]> {
  const holds = describeScore(SCORE_FLAGS[flag]).flags![flag]!;
  const numbers = await numbersOf(store, evaluation, SCORE_FLAGS[flag]);
  return [...numbers].filter(([, row]) => holds(row) === wanted).map(([index]) => index);
}

/** Those that have the score. Equal ones go by their next number, as a verdict by its probability. */
export async function indexesBy(
  store: Store,
  evaluation: ShownEvaluation,
  name: ScoreName,
  first: 'best' | 'worst',
): Promise<number[]> {
  const numbers = await numbersOf(store, evaluation, name);
  const turn =
    (describeScore(name, evaluation.added[name]).better === 'lower') === (first === 'best') ? 1 : -1;
  return [...numbers]
    .sort(
      ([one, [score, next = 0]], [other, [otherScore, otherNext = 0]]) =>
        turn * (score! - otherScore! || next - otherNext) || one - other,
    )
    .map(([index]) => index);
}

/** Gives each prediction its own value of these scores, with their details and flags. */
export async function addScores(
  store: Store,
  evaluation: ShownEvaluation,
  names: readonly ScoreName[],
  predictions: readonly NumberedPrediction[],
): Promise<void> {
  for (const name of names) {
    const numbers = await numbersOf(store, evaluation, name);
    const { details, flags = {} } = describeScore(name);
    for (const prediction of predictions) {
      const row = numbers.get(prediction.index);
      if (!row) continue;
      (prediction.scores ??= {})[name] = row[0]!;
      if (details)
        (prediction.details ??= {})[name] = Object.fromEntries(
          details.map((part, at) => [part, row[at + 1]!]),
        );
      for (const [flag, holds] of Object.entries(flags)) prediction.flags[flag as ScoreFlag] = holds(row);
    }
  }
}
