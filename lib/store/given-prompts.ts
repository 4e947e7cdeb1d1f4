import type { PackedPrompts, Prompt } from '../domain/prompt.ts';
import { unpackPrompt } from '../models/prompts/given.ts';
import type { Store, Transaction } from './database/store.ts';
import { fromJson, jsonText } from './database/text.ts';

/** Takes the place of any that the evaluation has. */
export async function recordPrompts(
  tx: Transaction,
  evaluationId: number,
  packed: PackedPrompts | undefined,
): Promise<void> {
  if (!packed) return;
  await tx.$executeRaw`
    INSERT INTO given_prompts (evaluation_id, packed) VALUES (${evaluationId}, ${jsonText(packed)}::jsonb)
    ON CONFLICT (evaluation_id) DO UPDATE SET packed = excluded.packed`;
}

export async function promptsOf({ db }: Store, evaluationId: number): Promise<PackedPrompts | undefined> {
  const found = await db.givenPrompts.findUnique({ where: { evaluationId } });
  return found ? fromJson<PackedPrompts>(found.packed) : undefined;
}

/** Null where none is stored for the row. */
export async function findPrompt({ db }: Store, evaluationId: number, index: number): Promise<Prompt | null> {
  const [found] = await db.$queryRaw<{ start: string; entry: string }[]>`
    SELECT packed->>'start' AS start, entry::text AS entry
    FROM given_prompts, jsonb_array_elements(packed->'rows') AS entry
    WHERE evaluation_id = ${evaluationId} AND entry->>0 = ${String(index)}`;
  return found ? unpackPrompt(found.start, JSON.parse(found.entry) as PackedPrompts['rows'][number]) : null;
}
