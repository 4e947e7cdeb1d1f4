import type { Row, CorrectionReport } from '../domain/dataset.ts';
import { findPhrase, foldAccents, holdsPhrase, normalize, replaceSpans } from './text.ts';

type RowChange = Omit<CorrectionReport['changes'][number], 'split'>;

/** A name that the row's own question, answer or subject holds is about someone real. */
function belongsToRow(name: string, row: Row): boolean {
  const folded = foldAccents(name);
  return [row.question, row.answer, row.subject ?? ''].some((text) =>
    holdsPhrase(foldAccents(normalize(text)), folded),
  );
}

function correctRow(row: Row, index: number, names: readonly string[]): RowChange | null {
  if (!row.subject) return null;
  const subject = normalize(row.subject);
  const replaced = new Set<string>();
  const after = row.references.map((reference) => {
    const original = normalize(reference);
    let sentence = original;
    for (const name of names) {
      const spans = findPhrase(sentence, name);
      if (spans.length === 0 || belongsToRow(name, row)) continue;
      sentence = replaceSpans(sentence, spans, subject).join('');
      replaced.add(name);
    }
    return sentence === original ? reference : sentence;
  });
  if (replaced.size === 0) return null;
  return {
    index,
    row: index + 1,
    question: row.question,
    subject: row.subject,
    names: [...replaced],
    before: row.references,
    after,
  };
}

/** Replaces each of the names, where it stands as whole words, by the row's own subject. */
export function correctRows(
  rows: readonly Row[],
  names: readonly string[],
): { rows: Row[]; changes: RowChange[] } {
  // "peter muller" must go before "peter" can take half of it.
  const longestFirst = names.toSorted((a, b) => b.length - a.length);
  const changes = rows.map((row, index) => correctRow(row, index, longestFirst));
  return {
    rows: rows.map((row, index) => (changes[index] ? { ...row, references: changes[index].after } : row)),
    changes: changes.filter((change) => change !== null),
  };
}
