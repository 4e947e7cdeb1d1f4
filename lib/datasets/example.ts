import type { Row } from '../domain/dataset.ts';
import { spell } from '../domain/marked-text.ts';
import type { Masking } from '../domain/spec.ts';
import { exampleFor, masksSubject } from './masking.ts';

export interface MaskingExample {
  masking: Masking;
  source: string;
  target: string;
}

/** In the order of tables, where the first one present is the baseline. */
export const MASKINGS: readonly Masking[] = ['none', 'answer', 'answer+entity', 'target'];

/** The first row that can be trained on, as a model sees it under each masking that changes it. */
export function maskingExamples(rows: readonly Row[]): MaskingExample[] {
  for (const row of rows) {
    const examples = MASKINGS.flatMap((masking) => {
      const example = exampleFor(row, row.references[0] ?? '', masking);
      if (typeof example === 'string' || (masking === 'answer+entity' && !masksSubject(example))) return [];
      return [{ masking, source: spell(example.source), target: spell(example.target) }];
    });
    if (examples.length > 0) return examples;
  }
  return [];
}
