import type { AwkwardCounts, Row } from '../domain/dataset.ts';
import type { TrainingExample } from '../domain/example.ts';
import type { TrainingSettings } from '../domain/spec.ts';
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
  /** Those whose answer cannot be masked. */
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

/** Each sentence of each chosen row becomes one example. */
export function prepareTraining(
  rows: readonly Row[],
  settings: Draw & Pick<TrainingSettings, 'masking'>,
): PreparedTraining {
  const { chosen, heldOut } = drawTrainingRows(rows, settings);
  const outcomes = chosen.flatMap((row) =>
    row.references.map((reference) => exampleFor(row, reference, settings.masking)),
  );
  const examples = outcomes.filter((outcome) => typeof outcome !== 'string');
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
      sentences: outcomes.length,
      droppedSentences: outcomes.length - examples.length,
      examples: examples.length,
      awkward: countAwkward(chosen),
    },
  };
}
