import { loadRows } from '../datasets/load.ts';
import { inCaseOf } from '../datasets/masking.ts';
import { prepareTest } from '../datasets/test-items.ts';
import { prepareTraining } from '../datasets/training.ts';
import type { Scored } from '../domain/attempt.ts';
import type { DataSource, Row } from '../domain/dataset.ts';
import type { ModelOutput } from '../domain/example.ts';
import type { PlannedExperiment } from '../domain/plan.ts';
import type { Spec } from '../domain/spec.ts';
import { InvalidInputError } from '../platform/errors.ts';
import { findMistakes } from './mistakes/index.ts';
import { seenIn } from './realize.ts';
import { scoreOutputs } from './score-outputs.ts';

/** `outputs` answer the first of the test rows, or all. */
export function checkUpload(outputs: readonly string[], test: readonly Row[]): string[] {
  return findMistakes(
    outputs.map((hypothesis, index) => {
      const { question, answer, references } = test[index]!;
      return { hypothesis, references, question, answer };
    }),
  );
}

export function describeShortfall({ model, testDataset }: Spec, rows: number): string {
  return `${model} covers only the first ${rows} rows of "${testDataset}"; set testLimit to at most that`;
}

/** An upload has no placeholders, and has its own case wherever that is scored. */
export function asSentences(spec: Spec): Spec {
  return { ...spec, masking: 'none', case: spec.scoreCase === 'match' ? 'keep' : spec.case };
}

/** Scores finished sentences by the code that scores a trained model's. `outputs` holds one for each test row. */
export async function scoreUpload(
  { spec, training, evaluation }: PlannedExperiment,
  outputs: readonly string[],
  source: DataSource,
): Promise<Scored> {
  const { correctedNames } = spec;
  const test = await loadRows(evaluation.data, 'test', source, { variant: spec.testVariant, correctedNames });
  const { items } = prepareTest(test, asSentences(spec));
  if (items.some(({ index }) => index >= outputs.length))
    throw new InvalidInputError(describeShortfall(spec, outputs.length));
  const train = await loadRows(training.data, 'train', source, {
    variant: spec.trainVariant,
    correctedNames,
  });
  const seen = seenIn(prepareTraining(train, spec).examples);
  const sentences = items.map(({ index, input }): ModelOutput => ({
    template: [inCaseOf(input, outputs[index]!)],
    stopReason: 'end',
  }));
  const scored = scoreOutputs(items, sentences, spec, { seen, canWrite: () => true });
  // Of the whole upload: under a testLimit, a misplaced output's own row may lie beyond the limit.
  const warnings = checkUpload(outputs, test);
  return warnings.length > 0 ? { ...scored, result: { ...scored.result, warnings } } : scored;
}
