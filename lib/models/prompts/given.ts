// The prompts of an evaluation differ only at their ends, so their start is kept once.
import { type PackedPrompts, type Prompt, promptSchema } from '../../domain/prompt.ts';

function sharedLength(text: string, other: string): number {
  let length = 0;
  while (length < text.length && text[length] === other[length]) length++;
  // Half a surrogate pair is no text to a database.
  return /[\uD800-\uDBFF]/.test(text[length - 1] ?? '') ? length - 1 : length;
}

/** Undefined for a model that is given no prompt. */
export function packPrompts<Row extends { index: number }>(
  rows: readonly Row[],
  promptOf: (row: Row) => Prompt | undefined,
): PackedPrompts | undefined {
  const first = rows[0] && promptOf(rows[0]);
  if (!first) return undefined;
  const start = JSON.stringify(first);
  return {
    start,
    rows: rows.map((row) => {
      const text = JSON.stringify(promptOf(row));
      const kept = sharedLength(text, start);
      return [row.index, kept, text.slice(kept)];
    }),
  };
}

export function unpackPrompt(start: string, [, kept, own]: PackedPrompts['rows'][number]): Prompt {
  return promptSchema.parse(JSON.parse(start.slice(0, kept) + own));
}
