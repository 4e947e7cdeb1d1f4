import { z } from 'zod';
import { MAX_PAGE_SIZE, type Page } from '../../protocol/common.ts';
import type { NumberedPrediction, PredictionFilter, PredictionQuery } from '../../protocol/predictions.ts';
import type { Store } from '../database/store.ts';
import { Prisma } from '../generated/client.ts';
import { decodeCursor, placeSchema, toPage } from './paging.ts';
import { holdsText } from './prediction-search.ts';

const keySchema = z.tuple([placeSchema, z.number().min(0).max(1000)]);

const ORDERS = {
  index: Prisma.sql`index`,
  best: Prisma.sql`sentence_bleu DESC, index`,
  worst: Prisma.sql`sentence_bleu, index`,
};

function kept(evaluationId: number, { row, search, stopReason, ...flags }: PredictionFilter): Prisma.Sql {
  const found = [Prisma.sql`evaluation_id = ${evaluationId}`];
  if (row !== undefined) found.push(Prisma.sql`index = ${row - 1}`);
  if (stopReason) found.push(Prisma.sql`stop_reason = ${stopReason}`);
  if (Object.keys(flags).length > 0) found.push(Prisma.sql`flags @> ${JSON.stringify(flags)}::jsonb`);
  if (search !== undefined) found.push(holdsText(search));
  return Prisma.join(found, ' AND ');
}

function after(cursor: string | undefined, sort: PredictionQuery['sort']): Prisma.Sql {
  const [index, score] = decodeCursor(cursor, keySchema) ?? [];
  if (index === undefined) return Prisma.empty;
  if (sort === 'index') return Prisma.sql`AND index > ${index}`;
  const beyond = sort === 'best' ? Prisma.sql`<` : Prisma.sql`>`;
  const bleu = Prisma.sql`${String(score)}::text::float8`;
  return Prisma.sql`AND (sentence_bleu ${beyond} ${bleu} OR (sentence_bleu = ${bleu} AND index > ${index}))`;
}

export async function listPredictions(
  { db }: Store,
  evaluationId: number,
  { cursor, sort, limit, ...filter }: PredictionQuery,
): Promise<Page<NumberedPrediction>> {
  // The inner query sorts keys and not whole rows, and one JSON value spares the driver a thousand cells.
  const [page] = await db.$queryRaw<[{ json: string }]>`
    SELECT coalesce(json_agg(p), '[]')::text AS json FROM (
      SELECT index + 1 AS row, index, question, answer, template, hypothesis, "references",
        stop_reason AS "stopReason", sentence_bleu AS "sentenceBleu", flags
      FROM predictions WHERE evaluation_id = ${evaluationId} AND index = ANY(ARRAY(
        SELECT index FROM predictions WHERE ${kept(evaluationId, filter)} ${after(cursor, sort)}
        ORDER BY ${ORDERS[sort]} LIMIT ${limit + 1}))
      ORDER BY ${ORDERS[sort]}) p`;
  return toPage(
    JSON.parse(page.json) as NumberedPrediction[],
    limit,
    (row) => [row.index, row.sentenceBleu],
    (row) => row,
  );
}

/** Apart from a page, because a page can stop reading once it is full. */
export async function countPredictions(
  { db }: Store,
  evaluationId: number,
  filter: PredictionFilter = {},
): Promise<number> {
  const [{ count }] = await db.$queryRaw<[{ count: number }]>`
    SELECT count(*)::int AS count FROM predictions WHERE ${kept(evaluationId, filter)}`;
  return count;
}

/** In test order, without holding a connection between pages. */
export async function* eachPrediction(
  store: Store,
  evaluationId: number,
  filter: PredictionFilter = {},
): AsyncGenerator<NumberedPrediction> {
  const query = { ...filter, sort: 'index', limit: MAX_PAGE_SIZE } as const;
  let cursor: string | undefined;
  do {
    const page = await listPredictions(store, evaluationId, { ...query, cursor });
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
