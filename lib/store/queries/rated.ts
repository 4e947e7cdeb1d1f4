import type { Store } from '../database/store.ts';

/**
 * By evaluation key, the JSON of each one's `Rated`, for a thread to parse. Without `withScores`, it holds only what
 * the agreement of raters needs.
 */
export async function loadRated(
  { db }: Store,
  evaluationKeys: readonly string[],
  withScores: boolean,
): Promise<Map<string, string>> {
  const found = await db.$queryRaw<{ key: string; json: string }[]>`
    SELECT v.key, (
      WITH raters AS (
        SELECT name, owner, rater,
          CASE WHEN ${withScores}::bool OR count(*) OVER (PARTITION BY name) > 1 THEN "values" END AS "values"
        FROM ratings WHERE evaluation_id = v.id
      ), places AS (
        SELECT DISTINCT n - 1 AS place
        FROM raters, jsonb_array_elements(raters."values") WITH ORDINALITY AS given(value, n) WHERE value <> 'null'
      )
      SELECT json_build_object(
        'raters', (SELECT coalesce(json_agg(r ORDER BY name, rater), '[]') FROM raters r),
        'rows', (
          SELECT coalesce(json_agg(json_build_object('place', place, 'index', index, 'output', md5(lower(hypothesis)),
            'statistics', CASE WHEN ${withScores}::bool THEN statistics END) ORDER BY place), '[]')
          FROM (
            SELECT row_number() OVER (ORDER BY index) - 1 AS place, index, hypothesis, statistics
            FROM predictions WHERE evaluation_id = v.id AND EXISTS (SELECT FROM places)) p
          WHERE place IN (SELECT place FROM places)),
        'added', (
          SELECT coalesce(json_agg(json_build_object('name', name, 'signature', summary -> 'whole' -> 'signature',
            'values', (SELECT json_agg(numbers -> 0 ORDER BY n)
              FROM jsonb_array_elements(s.rows) WITH ORDINALITY AS given(numbers, n)))), '[]')
          FROM added_scores s WHERE evaluation_id = v.id AND ${withScores}::bool))::text
    ) AS json
    FROM evaluations v WHERE v.key = ANY(${evaluationKeys}::text[])`;
  return new Map(found.map(({ key, json }) => [key, json]));
}
