import type { Page, PageQuery } from '../../protocol/common.ts';
import type { RowStatistics } from '../../protocol/evidence.ts';
import type { Store } from '../database/store.ts';
import { fromJson } from '../database/text.ts';
import { decodeCursor, placeSchema, toPage } from './paging.ts';

export async function listStatistics(
  { db }: Store,
  evaluationId: number,
  { cursor, limit }: PageQuery,
): Promise<Page<RowStatistics>> {
  const rows = await db.prediction.findMany({
    where: { evaluationId, index: { gt: decodeCursor(cursor, placeSchema) } },
    select: { index: true, statistics: true },
    orderBy: { index: 'asc' },
    take: limit + 1,
  });
  return toPage(
    rows,
    limit,
    ({ index }) => index,
    ({ index, statistics }) => ({ row: index + 1, statistics: fromJson(statistics) }),
  );
}
