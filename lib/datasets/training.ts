import type { AwkwardCounts, Row } from '../domain/dataset.ts';
import type { TrainingExample } from '../domain/example.ts';
import type { TextSettings, TrainingSettings } from '../domain/spec.ts';
import { InvalidInputError } from '../platform/errors.ts';
import { countAwkward } from './awkward.ts';
import { exampleFor } from './masking.ts';
import { holdOutQuestions, takeFraction } from './selection.ts';

/** `rows` = `validationRows` + `unusedRows` + `trainingRows`; `sentences` = `droppedSentences` + `examples`. */
export interface PreparationCounts {
  rows: number;
  validationRows: number;
  /** Left out by `trainFraction`. */
  unusedRows: number;
  trainingRows: number;
  sentences: number;
  /** Those that are skipped because their answer cannot be masked. */
  droppedSentences: number;
  examples: number;
  /** Among the training rows. */
  awkward: AwkwardCounts;
}

export interface PreparedTraining {
  examples: TrainingExample[];
  validation: Row[];
  counts: PreparationCounts;
}

type Draw = Pick<TrainingSettings, 'trainFraction' | 'validationFraction' | 'seed'>;

export function drawTrainingRows(rows: readonly Row[], draw: Draw): { chosen: Row[]; heldOut: Row[] } {
  // The held-out questions ignore the seed and the fraction, so that all cells are validated on the same ones.
  const { kept, heldOut } = holdOutQuestions(rows, draw.validationFraction, 'validation');
  return { chosen: takeFraction(kept, draw.trainFraction, draw.seed), heldOut };
}

type ExampleSettings = TextSettings & Partial<Pick<TrainingSettings, 'unmaskable'>>;

/** Each sentence that can be trained on becomes one example. */
export function examplesOf(rows: readonly Row[], settings: ExampleSettings): TrainingExample[] {
  return rows
    .flatMap((row) =>
      row.references.map((reference) => exampleFor(row, reference, settings.masking, settings)),
    )
    .filter((outcome) => typeof outcome !== 'string');
}

export function prepareTraining(rows: readonly Row[], settings: Draw & ExampleSettings): PreparedTraining {
  const { chosen, heldOut } = drawTrainingRows(rows, settings);
  const sentences = chosen.reduce((sum, { references }) => sum + references.length, 0);
  const examples = examplesOf(chosen, settings);
  if (examples.length === 0) {
    throw new InvalidInputError(
      `nothing is left to train on: of ${rows.length} rows, validationFraction holds out ${heldOut.length} and ` +
        `trainFraction takes ${chosen.length}, none with a sentence that holds its answer`,
    );
  }
  return {
    examples,
    validation: heldOut,
    counts: {
      rows: rows.length,
      validationRows: heldOut.length,
      unusedRows: rows.length - heldOut.length - chosen.length,
      trainingRows: chosen.length,
      sentences,
      droppedSentences: sentences - examples.length,
      examples: examples.length,
      awkward: countAwkward(chosen),
    },
  };
}
