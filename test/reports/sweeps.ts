import type { EvaluationResult } from '../../lib/domain/results.ts';
import { DEFAULTS, PROTOCOLS, type Spec } from '../../lib/domain/spec.ts';
import { METRIC_NAMES, scoreExamples, scoresOf, type Scores } from '../../lib/metrics/index.ts';
import { seededRandom } from '../../lib/platform/random.ts';
import { buildTable } from '../../lib/reports/build.ts';
import { computeComparison } from '../../lib/reports/comparison.ts';
import type { TableName, TableQuery } from '../../lib/reports/query.ts';
import type { Compare, Origin, ReportExperiment, Table } from '../../lib/reports/types.ts';

type Grid = { [Name in keyof Spec]?: Spec[Name][] };

export function specOf(settings: Partial<Spec>): Spec {
  const dataset = settings.dataset ?? 'vquanda';
  const recipe = { epochs: 10, batchSize: 32, learningRate: 0.0001, warmupSteps: 0, clipNorm: 5 };
  const preset = PROTOCOLS[settings.protocol ?? 'standard'];
  return { ...DEFAULTS, ...preset, ...recipe, model: 't5-base', dataset, testDataset: dataset, ...settings };
}

export function specsOf(grid: Grid): Spec[] {
  let cells: Partial<Spec>[] = [{}];
  for (const [name, values] of Object.entries(grid)) {
    cells = cells.flatMap((cell) => values.map((value) => ({ ...cell, [name]: value })));
  }
  return cells.map(specOf);
}

export function scoresAt(score: number): Scores {
  return Object.fromEntries(METRIC_NAMES.map((name) => [name, { score, signature: `of:${name}` }])) as Scores;
}

/** As if each name had only ever stood for one thing. */
export function originOf({ dataset, testDataset }: Spec): Origin {
  const versionOf = (name: string) =>
    ({
      name,
      origin: 'builtin',
      train: `${name}/train`,
      test: `${name}/test`,
      hash: '000000000000',
    }) as const;
  return {
    train: versionOf(dataset),
    test: versionOf(testDataset),
    validation: null,
    modelRevision: 'main',
    engineVersion: 1,
  };
}

/** An experiment with this score in every metric, or with this status and no result. */
export function experimentOf(
  spec: Spec,
  outcome: number | ReportExperiment['status'],
  changes: Partial<EvaluationResult> = {},
): ReportExperiment {
  const id = Object.values(spec).join('/').replaceAll(' ', '_');
  if (typeof outcome !== 'number')
    return { id, status: outcome, spec, evaluationKey: id, result: null, origin: originOf(spec) };
  const scores = scoresAt(outcome);
  const result = {
    rows: 100,
    leakedQuestions: 0,
    scores,
    diagnostics: {
      truncated: 0,
      statesAnswer: 1,
      badPlaceholder: null,
      keepsSubject: null,
      unwritableReference: 0,
    },
    subsets: {
      seenAnswers: { rows: 0, scores: null },
      unseenAnswers: { rows: 100, scores },
      unleaked: { rows: 100, scores },
    },
    validation: null,
    ...changes,
  };
  return { id, status: 'succeeded', spec, evaluationKey: id, result, origin: originOf(spec) };
}

export function sweepOf(grid: Grid, outcomeOf: (spec: Spec) => number | ReportExperiment['status']) {
  return specsOf(grid).map((spec) => experimentOf(spec, outcomeOf(spec)));
}

const untested: Compare = (requests) => Promise.resolve(requests.map(() => null));

export function tableFor(
  name: TableName,
  experiments: ReportExperiment[],
  query: TableQuery = {},
  compare = untested,
) {
  return buildTable(
    name,
    { experiments, compare, describe: () => Promise.reject(new Error('not needed')) },
    query,
  );
}

/** Really scored text: each word of a reference is written right with the given chance. */
export function scoredSweep(grid: Grid, accuracyOf: (spec: Spec) => number, rows = 40) {
  const predictions: Record<string, any[]> = {};
  const experiments = specsOf(grid).map((spec) => {
    const random = seededRandom(JSON.stringify(spec));
    const examples = Array.from({ length: rows }, (_, row) => {
      const words = `the river of town ${row} flows north past the old mill`.split(' ');
      const written = words.map((word) => (random() < accuracyOf(spec) ? word : 'x'));
      return { hypothesis: written.join(' '), references: [words.join(' ')] };
    });
    const { statistics, scores } = scoreExamples(examples, spec.chrfWordOrder);
    const subset = (kept: (row: number) => boolean) => {
      const part = statistics.filter((_, row) => kept(row));
      return { rows: part.length, scores: scoresOf(part) };
    };
    const subsets = {
      seenAnswers: subset((row) => row % 2 === 0),
      unseenAnswers: subset((row) => row % 2 === 1),
      unleaked: subset((row) => row >= 3),
    };
    const experiment = experimentOf(spec, 0, { rows, scores, subsets, leakedQuestions: 3 });
    predictions[experiment.evaluationKey] = statistics.map((one, row) => ({
      index: row,
      statistics: one,
      flags: { answerSeenInTraining: row % 2 === 0, questionSeenInTraining: row < 3 },
    }));
    return experiment;
  });
  const compare: Compare = (requests) =>
    Promise.resolve(requests.map((one) => computeComparison(one, predictions)));
  return { experiments, predictions, compare };
}

/** The cells of the only row that has all these labels, in the only part with this title. */
export function cellsOf(table: Table, title: string, ...labels: string[]): any[] {
  const rows = table.parts
    .filter((part) => part.title === title)
    .flatMap((part) => part.rows.filter((row) => labels.every((label) => row.labels.includes(label))));
  if (rows.length !== 1)
    throw new Error(`${rows.length} rows match in ${table.parts.map((part) => part.title).join(' | ')}`);
  return rows[0]!.cells;
}
