import { withoutPin } from '../../../lib/domain/dataset.ts';
import { InvalidInputError } from '../../../lib/platform/errors.ts';
import { memo } from '../../../lib/platform/memo.ts';
import { whole } from '../../../lib/platform/numbers.ts';
import {
  checkSubset,
  MOST_COLUMN_VALUES,
  subsetNames,
  subsetsByColumn,
  subsetsNamed,
  type TestColumns,
} from '../../../lib/reports/column-subsets.ts';
import type { ChosenRows, ReportExperiment, SubsetScores } from '../../../lib/reports/types.ts';
import { ConflictError } from '../../../lib/store/database/errors.ts';
import type { Store } from '../../../lib/store/database/store.ts';
import { loadAddedColumns } from '../../../lib/store/queries/added-rows.ts';
import { loadTestColumns } from '../../../lib/store/queries/dataset-columns.ts';
import { loadComparedPredictions } from '../../../lib/store/queries/reports.ts';
import { callOnThread } from '../threads/offload.ts';

/** The counts of every prediction are read and added up while the request waits. */
const LIMITS = { experiments: 1000, predictions: 1_000_000 };

const columns = memo<TestColumns>(20);
const scores = memo<SubsetScores[]>(2 * LIMITS.experiments);

const testSetOf = ({ spec, origin }: ReportExperiment): string =>
  `${origin.test.test} ${withoutPin(spec.testDataset)}`;

/** By `testSetOf`. `revision` is that of all kept columns. */
async function columnsOf(
  store: Store,
  experiments: readonly ReportExperiment[],
  revision: string,
): Promise<Map<string, TestColumns>> {
  const uploaded = experiments.filter(({ origin }) => origin.test.origin === 'uploaded');
  const found = new Map<string, TestColumns>();
  for (const [testSet, { spec, origin }] of new Map(uploaded.map((one) => [testSetOf(one), one]))) {
    const load = async (): Promise<TestColumns> =>
      subsetsByColumn(
        await loadTestColumns(store, withoutPin(spec.testDataset), origin.test.test!, MOST_COLUMN_VALUES),
      );
    found.set(testSet, await columns([testSet, revision], load));
  }
  return found;
}

export async function listColumnSubsets(
  store: Store,
  experiments: readonly ReportExperiment[],
  revision: string,
): Promise<{ name: string; subsets: string[] }[]> {
  const testSets = [...(await columnsOf(store, experiments, revision)).values()];
  const names = new Set(testSets.flatMap((one) => [...one.keys()]));
  return [...names].map((name) => ({
    name,
    subsets: subsetNames(testSets.map((one) => new Map([...one].filter(([column]) => column === name)))),
  }));
}

function checkSize(experiments: readonly ReportExperiment[]): void {
  const predictions = experiments.reduce((sum, { result }) => sum + (result?.rows ?? 0), 0);
  if (experiments.length <= LIMITS.experiments && predictions <= LIMITS.predictions) return;
  throw new InvalidInputError(
    `a column's subsets are scored for up to ${whole(LIMITS.experiments)} experiments with ${whole(LIMITS.predictions)} ` +
      `predictions, and these are ${whole(experiments.length)} with ${whole(predictions)}; narrow the table with where`,
  );
}

function scoresOf(
  store: Store,
  { evaluationKey, result }: ReportExperiment,
  subsets: ChosenRows[],
): Promise<SubsetScores[]> {
  return scores([evaluationKey, result!.scores, subsets.map(({ digest }) => digest)], async () => {
    const predictions = await loadComparedPredictions(store, evaluationKey);
    // An answer that is kept must hold for whoever runs these cells again.
    if (predictions === '[]')
      throw new ConflictError('a sweep of this table was deleted meanwhile; ask again');
    const added = await loadAddedColumns(store, evaluationKey, result!.scores);
    return callOnThread('tables', 'scoreColumn', { predictions, subsets, added });
  });
}

/** Gives each result its scores on the rows that `asked` names: `column=value`, or each value of a column. */
export async function withColumnSubsets(
  store: Store,
  experiments: readonly ReportExperiment[],
  { asked, takesColumn, revision }: { asked: string; takesColumn: boolean; revision: string },
): Promise<ReportExperiment[]> {
  const testSets = await columnsOf(store, experiments, revision);
  checkSubset(asked, [...testSets.values()], takesColumn);
  checkSize(experiments);
  const scored: ReportExperiment[] = [];
  for (const experiment of experiments) {
    const subsets = subsetsNamed(testSets.get(testSetOf(experiment)) ?? new Map(), asked);
    const found =
      experiment.result && subsets.size > 0 ? await scoresOf(store, experiment, [...subsets.values()]) : [];
    const named = [...subsets]
      .slice(0, found.length)
      .map(([name, rows], at) => [name, { ...rows, ...found[at]! }] as const);
    scored.push({ ...experiment, columnSubsets: Object.fromEntries(named) });
  }
  return scored;
}
