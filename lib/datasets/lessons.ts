// What a training split has to teach under `case: keep` and `unmaskable: train`.
import type { DatasetVersion, DataSource, Row } from '../domain/dataset.ts';
import { locateAnswer } from './answers.ts';
import { BUILTINS, isBuiltin } from './builtin.ts';
import { loadRowsOffline } from './load.ts';
import { replaceSpans, singleSpaced } from './text.ts';

export interface Lessons {
  /** Whether any sentence has a capital outside its answer, which is filled in and not learnt. */
  hasCapitals: boolean;
  /** The rows with a sentence that does not hold their answer. Null until the data is downloaded. */
  unmaskable: { rows: number; sentences: number; allRows: number } | null;
}

export function lessonsIn(rows: readonly Row[]): Lessons {
  let hasCapitals = false;
  const unmaskable = { rows: 0, sentences: 0, allRows: rows.length };
  for (const row of rows) {
    let sentences = 0;
    for (const sentence of row.references.map(singleSpaced)) {
      const span = locateAnswer(sentence, row);
      if (typeof span === 'string' && row.answer !== '') sentences++;
      hasCapitals ||= /\p{Lu}/u.test(
        replaceSpans(sentence, typeof span === 'string' ? [] : [span], '').join(''),
      );
    }
    unmaskable.sentences += sentences;
    if (sentences > 0) unmaskable.rows++;
  }
  return { hasCapitals, unmaskable };
}

/** It never downloads. */
export async function findLessons(data: DatasetVersion, source: DataSource): Promise<Lessons> {
  const rows = await loadRowsOffline(data, 'train', source);
  if (rows) return lessonsIn(rows);
  return { hasCapitals: !(isBuiltin(data.name) && BUILTINS[data.name].lowerCased), unmaskable: null };
}
