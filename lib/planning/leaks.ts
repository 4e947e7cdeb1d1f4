import { describeLeaks } from '../datasets/leaks.ts';
import type { DatasetVersion, Leaks, ValidationLeaks } from '../domain/dataset.ts';
import type { Plan, PlannedExperiment } from '../domain/plan.ts';

const FEWER = '; a run that trains on part of that split counts only those in its part, which may be none';

/** One warning for each pair of datasets, about the most test rows that any of its cells is scored on. */
export async function leakWarnings(
  { experiments }: Plan,
  count: (cell: PlannedExperiment) => Promise<Leaks | null>,
): Promise<string[]> {
  const widest = new Map<string, PlannedExperiment>();
  const partlyTrained = new Set<string>();
  for (const experiment of experiments) {
    const { dataset, testDataset, testLimit, trainFraction, validationFraction } = experiment.spec;
    const pair = JSON.stringify([dataset, testDataset]);
    if (trainFraction < 1 || validationFraction > 0) partlyTrained.add(pair);
    const known = widest.get(pair);
    if (!known || (testLimit ?? Infinity) > (known.spec.testLimit ?? Infinity)) widest.set(pair, experiment);
  }
  const warnings: string[] = [];
  for (const [pair, cell] of widest) {
    const { spec } = cell;
    const leaks = await count(cell);
    const where = `test questions of ${spec.testDataset} occur in the training split of ${spec.dataset}`;
    if (leaks === null) warnings.push(`until the data is downloaded, it is unknown how many ${where}`);
    else if (leaks.leaked > 0)
      warnings.push(
        describeLeaks(leaks, spec.dataset, spec.testDataset) + (partlyTrained.has(pair) ? FEWER : ''),
      );
  }
  return warnings;
}

/** Validation questions that were trained on flatter a model; those that are tested on flatter the one chosen. */
export async function validationLeakWarnings(
  { experiments }: Plan,
  count: (training: DatasetVersion, test: DatasetVersion) => Promise<ValidationLeaks>,
): Promise<string[]> {
  const pairs = new Map<string, [DatasetVersion, DatasetVersion]>();
  for (const { validationData, data } of experiments.map(({ evaluation }) => evaluation)) {
    if (validationData) pairs.set(JSON.stringify([validationData.name, data.name]), [validationData, data]);
  }
  const warnings = new Set<string>();
  for (const [training, test] of pairs.values()) {
    const leaks = await count(training, test);
    const what = `validation questions of "${training.name}" occur in`;
    const places = [
      [leaks.train, 'its training split'],
      [leaks.test, `the test split of "${test.name}"`],
    ] as const;
    for (const [leaked, place] of places) {
      if (leaked === null)
        warnings.add(`until the data is downloaded, it is unknown how many ${what} ${place}`);
      else if (leaked > 0) warnings.add(`${leaked} of ${leaks.rows} ${what} ${place}`);
    }
  }
  return [...warnings];
}
