import type { DatasetVersion } from '../domain/dataset.ts';
import type { DescribedDataset, ReportExperiment, TableSource } from './types.ts';

/** The rows that the experiments were planned with, which a later upload does not change. */
export function describeDatasets(
  experiments: readonly ReportExperiment[],
  describe: TableSource['describe'],
): Promise<DescribedDataset[]> {
  // A training may be shared with a sweep that had the same rows under another name, or other test rows.
  const recorded = new Map<string, DatasetVersion>();
  const used = new Map<string, Partial<DatasetVersion>>();
  const note = (
    label: string,
    { name, origin, train, test }: DatasetVersion,
    splits: Partial<DatasetVersion>,
  ): void => {
    if (!recorded.has(label)) recorded.set(label, { name, origin, train, test });
    used.set(label, { ...splits, ...used.get(label) });
  };
  for (const {
    spec,
    origin: { train, test, validation },
  } of experiments) {
    note(spec.dataset, train, { train: train.train, ...(validation && { validation }) });
    note(spec.testDataset, test, { test: test.test });
  }
  return Promise.all(
    [...recorded].map(async ([name, version]) => ({
      ...(await describe({ ...version, ...used.get(name) })),
      name,
    })),
  );
}
