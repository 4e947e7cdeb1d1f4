import type { Row } from '../domain/dataset.ts';
import type { ModelInput } from '../domain/example.ts';
import type { EvaluationSettings, TextSettings } from '../domain/spec.ts';
import { InvalidInputError } from '../platform/errors.ts';
import { firstBracketedAnswer } from './answers.ts';
import { inputFor } from './masking.ts';

/** A test row with the answer and the references that the settings choose, still in their own case. */
export interface TestItem extends Row {
  /** The row's position in its split, from 0. */
  index: number;
  input: ModelInput;
}

type TestSettings = TextSettings & Pick<EvaluationSettings, 'testLimit' | 'references' | 'answerFrom'>;

function itemFor(row: Row, index: number, settings: TestSettings): TestItem {
  const fromLast = row.bracketed && settings.answerFrom === 'last';
  const answer = (fromLast && firstBracketedAnswer(row.references.toReversed())) || row.answer;
  return {
    ...row,
    index,
    answer,
    references: settings.references === 'first' ? row.references.slice(0, 1) : row.references,
    input: inputFor({ ...row, answer }, settings.masking, settings.case),
  };
}

/** Every row is tested, maskable or not, except those with no sentence to compare with: `skipped`. */
export function prepareTest(
  rows: readonly Row[],
  settings: TestSettings,
): { items: TestItem[]; skipped: number } {
  const chosen = rows.slice(0, settings.testLimit ?? undefined);
  const items = chosen.flatMap((row, index) =>
    row.references.length > 0 ? [itemFor(row, index, settings)] : [],
  );
  if (items.length === 0 && chosen.length > 0) {
    throw new InvalidInputError(`nothing can be scored: none of the ${chosen.length} rows has a sentence`);
  }
  return { items, skipped: chosen.length - items.length };
}
