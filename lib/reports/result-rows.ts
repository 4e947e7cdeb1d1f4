// Results as flat rows, for data frames, charts and spreadsheets.
import { type Diagnostics, SUBSET_NAMES } from '../domain/results.ts';
import { SETTING_NAMES } from '../domain/spec.ts';
import { SCORE_FLAG_NAMES, SCORE_FLAGS, type ScoreName } from '../metrics/descriptions.ts';
import { METRIC_NAMES, type Score, type Scores } from '../metrics/scores.ts';
import { DIAGNOSTIC_NAMES, flaggedShare } from './cells.ts';
import { csvLine } from './formats/csv.ts';
import type { ReportExperiment } from './types.ts';

interface Listed {
  experiment: ReportExperiment & { finishedAt: string | null };
  sweep: { id: string; name: string; owner: string; submitted: number };
  sweeps: readonly { id: string; tags: readonly string[] }[];
}

type Value = string | number | boolean | null;
type Column = [name: string, valueOf: (listed: Listed) => Value | undefined];

function scoreColumns(
  prefix: string,
  scoresOf: (one: ReportExperiment) => Scores | null | undefined,
): Column[] {
  return METRIC_NAMES.map((metric) => [
    prefix + metric,
    ({ experiment }) => scoresOf(experiment)?.[metric]?.score,
  ]);
}

const ALL_COLUMNS: Column[] = [
  ['id', ({ experiment }) => experiment.id],
  ['status', ({ experiment }) => experiment.status],
  ['sweep', ({ sweep }) => sweep.name],
  ['sweepId', ({ sweep }) => sweep.id],
  ['tags', ({ sweeps }) => [...new Set(sweeps.flatMap(({ tags }) => tags))].join(', ') || null],
  ['owner', ({ sweep }) => sweep.owner],
  ...scoreColumns('', ({ result }) => result?.scores),
  ['rows', ({ experiment }) => experiment.result?.rows],
  ['warnings', ({ experiment }) => experiment.result?.warnings?.join('\n') || null],
  ...SETTING_NAMES.map((name): Column => [name, ({ experiment }) => experiment.spec[name]]),
  ['metrics', ({ experiment }) => experiment.spec.metrics.join(', ') || null],
  ['bertScoreModel', ({ experiment }) => experiment.spec.bertScoreModel],
  ['bertScoreLayer', ({ experiment }) => experiment.spec.bertScoreLayer],
  ...scoreColumns('validation.', ({ result }) => result?.validation),
  ...SUBSET_NAMES.flatMap((subset): Column[] => [
    [`${subset}.rows`, ({ experiment }) => experiment.result?.subsets[subset].rows],
    ...scoreColumns(`${subset}.`, ({ result }) => result?.subsets[subset].scores),
  ]),
  ['leakedQuestions', ({ experiment }) => experiment.result?.leakedQuestions],
  ...DIAGNOSTIC_NAMES.map((name: keyof Diagnostics): Column => [
    name,
    ({ experiment }) => experiment.result?.diagnostics[name],
  ]),
  ['trainHash', ({ experiment }) => experiment.origin.train.train],
  ['validationHash', ({ experiment }) => experiment.origin.validation],
  ['testHash', ({ experiment }) => experiment.origin.test.test],
  ['modelRevision', ({ experiment }) => experiment.origin.modelRevision],
  ['engineVersion', ({ experiment }) => experiment.origin.engineVersion],
  ['evaluationKey', ({ experiment }) => experiment.evaluationKey],
  ['imported', ({ experiment }) => experiment.result !== null && experiment.imported],
  ['submittedAt', ({ sweep }) => new Date(sweep.submitted).toISOString()],
  ['finishedAt', ({ experiment }) => experiment.finishedAt],
];

/** A spreadsheet may go by a column's place, so those that came later are last, in the order of their coming. */
const LATER = [
  'prompt',
  'shots',
  'adapter',
  'loraRank',
  'empty',
  'refused',
  'metrics',
  'bertScoreModel',
  'bertScoreLayer',
];

const COLUMNS = ALL_COLUMNS.toSorted(([first], [second]) => LATER.indexOf(first) - LATER.indexOf(second));

function addedColumns(name: ScoreName): Column[] {
  const own = ({ experiment }: Listed): Score | undefined => experiment.result?.scores[name];
  return [
    [name, (listed) => own(listed)?.score],
    [`${name}.low`, (listed) => own(listed)?.interval?.[0]],
    [`${name}.high`, (listed) => own(listed)?.interval?.[1]],
    [`${name}.rows`, (listed) => own(listed)?.rows],
    [`${name}.signature`, (listed) => own(listed)?.signature],
    ...SUBSET_NAMES.map((subset): Column => [
      `${subset}.${name}`,
      ({ experiment }) => experiment.result?.subsets[subset].scores?.[name]?.score,
    ]),
    ...SCORE_FLAG_NAMES.filter((flag) => SCORE_FLAGS[flag] === name).map((flag): Column => [
      flag,
      ({ experiment }) => flaggedShare(experiment.result?.scores, flag),
    ]),
  ];
}

function rowWriter(columns: readonly Column[]): (listed: Listed) => Record<string, Value> {
  const empty = Object.fromEntries<Value>(columns.map(([name]) => [name, null]));
  return (listed) => {
    const row = { ...empty };
    for (const [name, valueOf] of columns) row[name] = valueOf(listed) ?? null;
    return row;
  };
}

const ROWS_A_PIECE = 200;

/** In pieces, since a whole lab's can be a hundred megabytes. */
export function* writeResults(
  all: readonly Listed[],
  format: 'json' | 'csv',
  added: readonly ScoreName[],
): Generator<string> {
  const columns = [...COLUMNS, ...added.flatMap(addedColumns)];
  const flatRow = rowWriter(columns);
  yield format === 'json' ? '[' : csvLine(columns.map(([name]) => name));
  for (let start = 0; start < all.length; start += ROWS_A_PIECE) {
    const rows = all.slice(start, start + ROWS_A_PIECE).map(flatRow);
    if (format === 'json') yield (start > 0 ? ',' : '') + JSON.stringify(rows).slice(1, -1);
    else yield rows.map((row) => csvLine(Object.values(row))).join('');
  }
  if (format === 'json') yield ']\n';
}
