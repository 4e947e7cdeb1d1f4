import type { ScoreName } from '../../metrics/descriptions.ts';
import { median } from '../../metrics/summary.ts';
import { EMPTY, metricLabel, numberCell, onScaleOf, publishedCell, scoreCell } from '../cells.ts';
import type { Condition } from '../conditions.ts';
import { titled } from '../layout.ts';
import { PUBLISHED_CORRECTION_GAINS } from '../published.ts';
import {
  diagnosticsPart,
  layOutContrasts,
  sectionsOf,
  type Context,
  type ScoreTable,
  type Section,
} from '../sections.ts';
import type { Cell, Part, Row } from '../types.ts';

const VARIANTS = ['raw', 'corrected', 'authors-corrected'];

function rawFirst({ spec: first }: Condition, { spec: second }: Condition): number {
  return (
    VARIANTS.indexOf(first.trainVariant) - VARIANTS.indexOf(second.trainVariant) ||
    VARIANTS.indexOf(first.testVariant) - VARIANTS.indexOf(second.testVariant)
  );
}

function heading({ spec }: Condition): string {
  return `${spec.trainVariant} train, ${spec.testVariant} test`;
}

function medianRow({ spec }: Condition, cells: readonly Cell[], metric: ScoreName, context: Context): Row {
  const gains = cells.filter((cell) => cell.kind === 'gain');
  const experiments = gains.flatMap((gain) => gain.experiments);
  const row: Row = { labels: [spec.trainVariant, spec.testVariant, 'measured'], cells: [] };
  context.gains.onceTested(() => {
    const values = gains.map((gain) => gain.value);
    row.cells = [
      onScaleOf(metric, numberCell(median(values), 'difference', experiments)),
      onScaleOf(metric, numberCell(median(values.map(Math.abs)), 'score', experiments)),
      numberCell(values.length, 'count'),
    ];
  });
  return row;
}

function publishedRows({ conditions: [{ spec }] }: Section, metric: ScoreName, { options }: Context): Row[] {
  if (spec.dataset !== 'vanilla' || spec.testDataset !== 'vanilla' || metric !== 'bleu' || options.subset) {
    return [];
  }
  return Object.entries(PUBLISHED_CORRECTION_GAINS).map(([variant, gain]) => ({
    labels: [variant, 'corrected', 'published'],
    cells: [publishedCell(gain, 'difference'), EMPTY, EMPTY],
  }));
}

function partsOf(section: Section, metric: ScoreName, context: Context): Part[] {
  const { title, layout, columns, lines } = section;
  const name = metricLabel(metric, section.conditions);
  // Each corrected test set is set against the raw one, for the same weights.
  const pairs = columns.flatMap((column, after) => {
    const before = columns.findIndex(
      ({ spec }) => spec.trainVariant === column.spec.trainVariant && spec.testVariant === 'raw',
    );
    return before < 0 || before === after ? [] : [{ column, before, after }];
  });
  const gains = lines.map(({ labels, cells }) => ({
    labels,
    cells: pairs.flatMap(({ before, after }) =>
      context.gains.cells([cells[before]], [cells[after]], [metric]),
    ),
  }));
  const medians = pairs.map(({ column }, at) =>
    medianRow(
      column,
      gains.map(({ cells }) => cells[at]!),
      metric,
      context,
    ),
  );
  return [
    {
      title: titled(title, name),
      labels: layout.rows,
      columns: columns.map(heading),
      rows: lines.map(({ labels, cells }) => ({
        labels,
        cells: cells.map((condition) => (condition ? scoreCell(condition, metric, context.options) : EMPTY)),
      })),
    },
    {
      title: titled(title, `${name} gain over the raw test set`),
      labels: layout.rows,
      columns: pairs.map(({ column }) => heading(column)),
      rows: gains,
    },
    {
      title: titled(title, `medians of the ${name} gains`),
      labels: ['trainVariant', 'testVariant', 'source'],
      columns: ['median gain', 'median size', 'gains'],
      rows: medians.length > 0 ? [...medians, ...publishedRows(section, metric, context)] : [],
    },
  ];
}

/** The paper's Table 7. */
export const correctionTable: ScoreTable = (all, context) => {
  const shown = layOutContrasts(all, {
    parts: ['dataset'],
    rows: ['model', 'masking'],
    columns: ['trainVariant', 'testVariant'],
  });
  const parts = sectionsOf(shown.conditions, shown.layout, rawFirst).flatMap((section) => [
    ...context.options.metrics.flatMap((metric) => partsOf(section, metric, context)),
    diagnosticsPart(section),
  ]);
  return { title: 'Scores on raw and corrected data', parts, ...shown };
};
