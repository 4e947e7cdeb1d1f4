import { loadRows, type VariantChoice } from '../../lib/datasets/load.ts';
import { prepareTest, type TestItem } from '../../lib/datasets/test-items.ts';
import type { PendingEvaluation } from '../../lib/domain/attempt.ts';
import type { DatasetVersion, DataSource, Row, Split } from '../../lib/domain/dataset.ts';
import type { TrainingSettings } from '../../lib/domain/spec.ts';

export interface TestSet {
  items: TestItem[];
  /** The validation split, or else the held-out questions. */
  validation: readonly Row[];
}

export type LoadTestSet = (evaluation: PendingEvaluation) => Promise<TestSet>;

/** The validation split takes it too, as held-out questions do. */
export function trainingVariant({ trainVariant, correctedNames }: TrainingSettings): VariantChoice {
  return { variant: trainVariant, correctedNames };
}

/** Reads each split once, however many evaluations use it. */
export function testSetLoader(
  training: TrainingSettings,
  heldOut: readonly Row[],
  source: DataSource,
): LoadTestSet {
  const splits = new Map<string, Row[]>();

  async function load(data: DatasetVersion, split: Split, choice: VariantChoice): Promise<Row[]> {
    const key = JSON.stringify([data, split, choice]);
    const rows = splits.get(key) ?? (await loadRows(data, split, source, choice));
    splits.set(key, rows);
    return rows;
  }

  return async ({ data, validationData, settings }) => {
    const rows = await load(data, 'test', {
      variant: settings.testVariant,
      correctedNames: settings.correctedNames,
    });
    return {
      items: prepareTest(rows, { ...settings, masking: training.masking, case: training.case }).items,
      validation: validationData
        ? await load(validationData, 'validation', trainingVariant(training))
        : heldOut,
    };
  };
}
