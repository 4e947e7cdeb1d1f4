// The ratings of each system, how well their raters agree, and how well each other score follows them.
import {
  COEFFICIENT_NAMES,
  correlate,
  correlateClustered,
  type Correlation,
  type Point,
} from '../../metrics/correlation.ts';
import {
  isCounted,
  isRating,
  measureOf,
  type ScoreName,
  scoreNamesIn,
  withoutNumber,
} from '../../metrics/descriptions.ts';
import { scoresOf, sentenceScore } from '../../metrics/scores.ts';
import { mean } from '../../metrics/summary.ts';
import { grouped } from '../../platform/grouped.ts';
import { EMPTY, metricLabel, numberCell } from '../cells.ts';
import type { Condition } from '../conditions.ts';
import { agreementIn, type Rated, type RatedRun, studiesOf, type Study } from '../rating-studies.ts';
import type { ScoreTable } from '../sections.ts';
import type { Cell, Part, Row } from '../types.ts';
import { customTable } from './custom.ts';

/** Two points always lie on a line. */
const FEWEST_POINTS = 3;

type RatedPoint = Point & { row: Rated['rows'][number] };

function valuesOf({ run, rated }: RatedRun, name: ScoreName): (row: RatedPoint['row']) => number | null {
  if (isCounted(name)) return ({ statistics }) => sentenceScore(name, statistics!);
  const { signature } = run.result!.scores[name] ?? {};
  const column = rated.added.find((one) => one.name === withoutNumber(name) && one.signature === signature);
  return ({ place }) => column?.values[place] ?? null;
}

/** The rows that have both. */
function pointsOf(one: RatedRun, metric: ScoreName, rating: ScoreName): RatedPoint[] {
  const [xOf, yOf] = [valuesOf(one, metric), valuesOf(one, rating)];
  return one.rated.rows.flatMap((row) => {
    const y = yOf(row);
    const x = y === null ? null : xOf(row);
    return x === null || y === null ? [] : { x, y, row };
  });
}

/** On the rated rows alone, so that both figures are of the same sentences. */
function systemPoint(points: readonly RatedPoint[], metric: ScoreName): Point {
  const x = isCounted(metric)
    ? scoresOf(points.map(({ row }) => row.statistics!))[metric]!.score
    : mean(points.map((point) => point.x));
  return { x, y: mean(points.map(({ y }) => y)) };
}

function correlationCells<Given extends Point>(
  points: readonly Given[],
  correlationOf: (points: readonly Given[]) => Correlation | null,
): Cell[] {
  const correlation = points.length < FEWEST_POINTS ? null : correlationOf(points);
  return [
    numberCell(points.length, 'count'),
    ...COEFFICIENT_NAMES.map((name): Cell =>
      correlation ? { kind: 'number', style: 'score', published: false, ...correlation[name] } : EMPTY,
    ),
  ];
}

/** One row for each way in which the runs computed the metric, such as chrF and chrF++. */
function correlationRows({ name, runs }: Study, metric: ScoreName): { bySentence: Row; bySystem: Row }[] {
  const having = runs.filter(({ run }) => run.result!.scores[metric]);
  const measures = [...grouped(having, ({ run }) => measureOf(run.result!.scores[metric]!))];
  const labels = measures.map(([, group]) =>
    metricLabel(
      metric,
      group.map(({ run }) => run),
    ),
  );
  return measures.map(([measure, group], at) => {
    const systems = group.map((one) => pointsOf(one, metric, name)).filter(({ length }) => length > 0);
    const sentences = new Map(
      systems
        .flat()
        .map(({ x, y, row }) => [[row.index, row.output, x, y].join(), { x, y, cluster: row.index }]),
    );
    const label = new Set(labels).size < labels.length ? `${labels[at]} (${measure})` : labels[at]!;
    return {
      bySentence: { labels: [label], cells: correlationCells([...sentences.values()], correlateClustered) },
      bySystem: {
        labels: [label],
        cells: correlationCells(
          systems.map((points) => systemPoint(points, metric)),
          correlate,
        ),
      },
    };
  });
}

function correlationParts(study: Study, metrics: readonly ScoreName[]): Part[] {
  const rows = metrics
    .filter((metric) => metric !== study.name)
    .flatMap((metric) => correlationRows(study, metric));
  const partOf = (unit: string, counted: string, own: Row[]): Part => ({
    title: `Correlation with ${study.label}, by ${unit}`,
    labels: ['score'],
    columns: [counted, 'Pearson', 'Spearman', 'Kendall'],
    rows: own,
  });
  return [
    partOf(
      'sentence',
      'outputs',
      rows.map(({ bySentence }) => bySentence),
    ),
    partOf(
      'system',
      'systems',
      study.runs.length < FEWEST_POINTS ? [] : rows.map(({ bySystem }) => bySystem),
    ),
  ];
}

function agreementPart(studies: readonly Study[]): Part {
  return {
    title: "Agreement of the raters, by Krippendorff's alpha",
    labels: ['rating'],
    columns: ['raters', 'outputs', 'rated by several', 'ordinal', 'interval'],
    rows: studies.map((study) => {
      const { raters, outputs, units, ordinal, interval } = agreementIn(study);
      const experiments = study.runs.map(({ run }) => run.id);
      return {
        labels: [study.label],
        cells: [
          ...[raters, outputs, units].map((count) => numberCell(count, 'count')),
          ...[ordinal, interval].map((alpha) => numberCell(alpha, 'score', experiments)),
        ],
      };
    }),
  };
}

const NOTES = [
  "By sentence, an output that several systems wrote counts once, and its rating is its raters' mean. " +
    'The 95% intervals are from a jackknife over test rows, since the outputs for one row are not independent. ' +
    "Kendall's is tau-b.",
  "By system, each experiment is a point, with its score on the rated rows alone. The 95% intervals are Fisher's, " +
    'and take the experiments as independent, which the seeds of one system are not.',
  `A coefficient needs ${FEWEST_POINTS} points that differ on both sides, and its interval needs more. ` +
    'Where a lower score is better, following the ratings gives a negative one.',
];

const namesIn = (conditions: readonly Condition[]): ScoreName[] =>
  scoreNamesIn(conditions.flatMap(({ runs }) => runs.map(({ result }) => result?.scores)));

/** Of ratings and of other scores, all are shown unless `metric` names some. */
export const ratingsTable: ScoreTable = (all, context) => {
  const { options } = context;
  const chosen = (held: ScoreName[], isOfKind: (name: ScoreName) => boolean): ScoreName[] =>
    options.metrics.some(isOfKind) ? options.metrics : held;
  const ratings = chosen(namesIn(all), isRating).filter(isRating);
  const conditions = all.filter((one) => namesIn([one]).some((name) => ratings.includes(name)));
  if (conditions.length === 0) {
    const notes = ['No experiment is rated. `verbalab ratings write` makes a sheet for raters.'];
    return { title: 'Ratings', parts: [], notes, conditions, layout: { parts: [], rows: [], columns: [] } };
  }
  const { parts, layout } = customTable(conditions, {
    ...context,
    options: { ...options, metrics: ratings },
  });
  const studies = studiesOf(conditions, ratings);
  const metrics = chosen(namesIn(conditions), (name) => !isRating(name));
  return {
    title: 'Ratings',
    parts: [
      parts[0]!,
      agreementPart(studies),
      ...studies.flatMap((study) => correlationParts(study, metrics)),
    ],
    notes: NOTES,
    metrics: [...new Set([...metrics, ...ratings])],
    conditions,
    layout,
  };
};
