import type { Tests } from '../../reports/types.ts';
import type { Store } from '../database/store.ts';

/** As JSON text, for a thread to parse. */
export async function loadComparedPredictions({ db }: Store, evaluationKey: string): Promise<string> {
  const [row] = await db.$queryRaw<{ json: string }[]>`
    SELECT coalesce(json_agg(json_build_object('index', p.index, 'flags', p.flags, 'statistics', p.statistics)
      ORDER BY p.index), '[]')::text AS json
    FROM predictions p JOIN evaluations v ON v.id = p.evaluation_id WHERE v.key = ${evaluationKey}`;
  return row!.json;
}

/** The same without the counts, which a score beyond the five does not need. */
export async function loadPredictionFlags({ db }: Store, evaluationKey: string): Promise<string> {
  const [row] = await db.$queryRaw<{ json: string }[]>`
    SELECT coalesce(json_agg(json_build_object('index', p.index, 'flags', p.flags) ORDER BY p.index), '[]')::text AS json
    FROM predictions p JOIN evaluations v ON v.id = p.evaluation_id WHERE v.key = ${evaluationKey}`;
  return row!.json;
}

/** Whole predictions in test order, as JSON text for a thread to parse. */
export async function loadPredictionsJson({ db }: Store, evaluationId: number): Promise<string> {
  const [row] = await db.$queryRaw<{ json: string }[]>`
    SELECT coalesce(json_agg(p ORDER BY p.index), '[]')::text AS json FROM (
      SELECT index, question, answer, template, hypothesis, "references", stop_reason AS "stopReason",
        sentence_bleu AS "sentenceBleu", flags, statistics
      FROM predictions WHERE evaluation_id = ${evaluationId}) p`;
  return row!.json;
}

export async function findComparisons({ db }: Store, keys: string[]): Promise<Map<string, Tests | null>> {
  const rows = await db.$queryRaw<{ key: string; result: Tests | null }[]>`
    SELECT key, result FROM comparisons WHERE key = ANY(${keys})`;
  return new Map(rows.map(({ key, result }) => [key, result]));
}

export async function saveComparison({ db }: Store, key: string, result: Tests | null): Promise<void> {
  await db.$executeRaw`
    INSERT INTO comparisons (key, result) VALUES (${key}, ${JSON.stringify(result)}::jsonb) ON CONFLICT DO NOTHING`;
}
