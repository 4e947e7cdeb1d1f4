// A prompt that is too long is found before any time goes into training.
import { loadCurveRows } from '../../lib/datasets/curve-rows.ts';
import { loadRows } from '../../lib/datasets/load.ts';
import { prepareTest } from '../../lib/datasets/test-items.ts';
import { examplesOf } from '../../lib/datasets/training.ts';
import { CURVE_SETTINGS } from '../../lib/domain/curves.ts';
import { epochsBetweenPoints, watchedBy } from '../../lib/domain/watching.ts';
import { refuseLongExamples, refuseLongItems } from '../../lib/models/prompts/lengths.ts';
import type { Run } from './context.ts';
import { type LoadTestSet, trainingVariant } from './test-sets.ts';

/** The examples, and the rows that are scored between epochs. */
export async function refuseLongTraining({ order, verbalizer, prepared, source }: Run): Promise<void> {
  const { settings, data } = order;
  const rows = await loadRows(data, 'train', source, trainingVariant(settings));
  refuseLongExamples(verbalizer, prepared.examples, rows, 'training');
  const ofCurve = { ...settings, evalEvery: epochsBetweenPoints(settings) };
  const curve = await loadCurveRows({ settings: ofCurve, data }, prepared.validation, source);
  if (!curve) return;
  const { items } = prepareTest(curve.rows, { ...settings, ...CURVE_SETTINGS, testLimit: null });
  refuseLongItems(verbalizer, items, curve.split);
  if (watchedBy(settings) === 'loss')
    refuseLongExamples(verbalizer, examplesOf(curve.rows, settings), curve.rows, curve.split);
}

export function refusingLongPrompts({ order, verbalizer }: Run, loadTestSet: LoadTestSet): LoadTestSet {
  if (!verbalizer.excessOf) return loadTestSet;
  return async (evaluation) => {
    const testSet = await loadTestSet(evaluation);
    refuseLongItems(verbalizer, testSet.items, 'test');
    const settings = { ...order.settings, ...evaluation.settings, testLimit: null };
    refuseLongItems(verbalizer, prepareTest(testSet.validation, settings).items, 'validation');
    return testSet;
  };
}
