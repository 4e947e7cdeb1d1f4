import { z } from 'zod';
import { inScoreOrder, SCORE_FLAG_NAMES, type ScoreName } from '../../metrics/descriptions.ts';
import { MAX_PAGE_SIZE, type Page } from '../../protocol/common.ts';
import {
  type NumberedPrediction,
  type PredictionFilter,
  type PredictionQuery,
  STORED_SCORE,
} from '../../protocol/predictions.ts';
import type { Store } from '../database/store.ts';
import { Prisma } from '../generated/client.ts';
import type { ShownEvaluation } from './added-rows.ts';
import { decodeCursor, placeSchema, toPage } from './paging.ts';
import { addScores, indexesBy, indexesWith } from './prediction-scores.ts';
import { holdsText } from './prediction-search.ts';

/** The rank of the rows that lack the score. */
const LAST = 2_147_483_647;

const keySchema = z.tuple([placeSchema, z.number().min(0).max(LAST)]);

async function kept(
  store: Store,
  evaluation: ShownEvaluation,
  filter: PredictionFilter,
): Promise<Prisma.Sql> {
  const { row, search, stopReason, ...flags } = filter;
  const found = [Prisma.sql`evaluation_id = ${evaluation.id}`];
  if (row !== undefined) found.push(Prisma.sql`index = ${row - 1}`);
  if (stopReason) found.push(Prisma.sql`stop_reason = ${stopReason}`);
  for (const flag of SCORE_FLAG_NAMES) {
    if (flags[flag] !== undefined)
      found.push(Prisma.sql`index = ANY(${await indexesWith(store, evaluation, flag, flags[flag])}::int[])`);
    delete flags[flag];
  }
  if (Object.keys(flags).length > 0) found.push(Prisma.sql`flags @> ${JSON.stringify(flags)}::jsonb`);
  if (search !== undefined) found.push(holdsText(search));
  return Prisma.join(found, ' AND ');
}

/** Rows ascend by `rank`, then by their index. */
interface Order {
  rank: Prisma.Sql | null;
  join: Prisma.Sql;
  /** What a cursor holds beside the index. */
  keyOf: (prediction: NumberedPrediction) => number;
  rankOf: (key: number) => number;
}

async function orderOf(
  store: Store,
  evaluation: ShownEvaluation,
  sort: PredictionQuery['sort'],
  metric: ScoreName,
): Promise<Order> {
  if (sort === 'index' || metric === STORED_SCORE) {
    const ranks = { index: null, best: Prisma.sql`-sentence_bleu`, worst: Prisma.sql`sentence_bleu` };
    return {
      rank: ranks[sort],
      join: Prisma.empty,
      keyOf: ({ sentenceBleu }) => sentenceBleu,
      rankOf: (score) => (sort === 'best' ? -score : score),
    };
  }
  const indexes = await indexesBy(store, evaluation, metric, sort);
  return {
    rank: Prisma.sql`coalesce(place, ${LAST}::int)`,
    join: Prisma.sql`LEFT JOIN unnest(${indexes}::int[]) WITH ORDINALITY AS o(index, place) USING (index)`,
    keyOf: ({ index }) => indexes.indexOf(index) + 1 || LAST,
    rankOf: (place) => place,
  };
}

function after(cursor: string | undefined, { rank, rankOf }: Order): Prisma.Sql {
  const [index, key] = decodeCursor(cursor, keySchema) ?? [];
  if (index === undefined) return Prisma.empty;
  if (!rank) return Prisma.sql`AND index > ${index}`;
  return Prisma.sql`AND (${rank}, index) > (${String(rankOf(key!))}::text::float8, ${index}::int)`;
}

export async function listPredictions(
  store: Store,
  evaluation: ShownEvaluation,
  { cursor, sort, metric = STORED_SCORE, limit, ...filter }: PredictionQuery,
): Promise<Page<NumberedPrediction>> {
  const order = await orderOf(store, evaluation, sort, metric);
  // The inner query sorts keys and not whole rows, and one JSON value spares the driver a thousand cells.
  const [{ json }] = await store.db.$queryRaw<[{ json: string }]>`
    SELECT coalesce(json_agg(p), '[]')::text AS json FROM (
      SELECT index + 1 AS row, index, question, answer, template, hypothesis, "references",
        stop_reason AS "stopReason", sentence_bleu AS "sentenceBleu", flags
      FROM unnest(ARRAY(
        SELECT index FROM predictions ${order.join}
        WHERE ${await kept(store, evaluation, filter)} ${after(cursor, order)}
        ORDER BY ${order.rank ? Prisma.sql`${order.rank},` : Prisma.empty} index LIMIT ${limit + 1}
      )) WITH ORDINALITY AS chosen(wanted, turn)
      CROSS JOIN LATERAL (SELECT * FROM predictions WHERE evaluation_id = ${evaluation.id} AND index = wanted OFFSET 0) one
      ORDER BY turn) p`;
  const page = toPage(
    JSON.parse(json) as NumberedPrediction[],
    limit,
    (row) => [row.index, order.keyOf(row)],
    (row) => row,
  );
  const names = inScoreOrder([
    ...Object.keys(evaluation.added),
    ...(metric === STORED_SCORE ? [] : [metric]),
  ]);
  await addScores(store, evaluation, names, page.items);
  return page;
}

/** Apart from a page, because a page can stop reading once it is full. */
export async function countPredictions(
  store: Store,
  evaluation: ShownEvaluation,
  filter: PredictionFilter = {},
): Promise<number> {
  const [{ count }] = await store.db.$queryRaw<[{ count: number }]>`
    SELECT count(*)::int AS count FROM predictions WHERE ${await kept(store, evaluation, filter)}`;
  return count;
}

/** In test order, without holding a connection between pages. */
export async function* eachPrediction(
  store: Store,
  evaluation: ShownEvaluation,
  filter: PredictionFilter = {},
): AsyncGenerator<NumberedPrediction> {
  const query = { ...filter, sort: 'index', limit: MAX_PAGE_SIZE } as const;
  let cursor: string | undefined;
  do {
    const page = await listPredictions(store, evaluation, { ...query, cursor });
    yield* page.items;
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
}

/** The distinct numbers of references that its predictions have. */
export async function referenceCounts({ db }: Store, evaluationId: number): Promise<number[]> {
  const rows = await db.$queryRaw<{ count: number }[]>`
    SELECT DISTINCT cardinality("references") AS count FROM predictions WHERE evaluation_id = ${evaluationId}`;
  return rows.map(({ count }) => count);
}
