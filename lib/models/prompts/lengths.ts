// Prompts are measured before a model is trained, and a row is named by its place in its split.
import type { TestItem } from '../../datasets/test-items.ts';
import { normalize } from '../../datasets/text.ts';
import type { Row } from '../../domain/dataset.ts';
import type { TrainingExample } from '../../domain/example.ts';
import { InvalidInputError } from '../../platform/errors.ts';
import type { Verbalizer } from '../family.ts';
import { tooLong } from './encoder.ts';

export type Measure = Pick<Verbalizer, 'excessOf'>;

const ADVICE = 'use fewer shots or a shorter prompt, or a model that takes more';

export function refuseLongItems(measure: Measure, items: readonly TestItem[], split: string): void {
  for (const { input, index } of items) {
    const excess = measure.excessOf?.(input);
    if (excess)
      throw new InvalidInputError(`${tooLong(`${split} row ${index + 1}`, input, excess)}; ${ADVICE}`);
  }
}

/** `rows` are the split that the examples came from. */
export function refuseLongExamples(
  measure: Measure,
  examples: readonly TrainingExample[],
  rows: readonly Row[],
  split: string,
): void {
  for (const example of examples) {
    const excess = measure.excessOf?.(example);
    if (!excess) continue;
    const index = rows.findIndex(({ question }) => normalize(question) === example.question);
    throw new InvalidInputError(`${tooLong(`${split} row ${index + 1}`, example, excess)}; ${ADVICE}`);
  }
}
