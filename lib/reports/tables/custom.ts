import type { SettingName } from '../../domain/spec.ts';
import { InvalidInputError } from '../../platform/errors.ts';
import { EMPTY, metricLabel, scoreCell } from '../cells.ts';
import { groupBy, keyOf, valueNamed, without, type Condition } from '../conditions.ts';
import { benchmarksApart, describe, separating, type Layout } from '../layout.ts';
import { briefValue } from '../long-text.ts';
import { diagnosticsPart, sectionsOf, type Context, type ScoreTable, type Section } from '../sections.ts';
import type { Part } from '../types.ts';

/** Crossing two settings that each have thousands of values gives millions of empty cells. */
const MAX_CELLS = 500_000;

function checkSize(conditions: readonly Condition[], layout: Layout, metrics: number): void {
  const cells =
    groupBy(conditions, layout.rows).length * groupBy(conditions, layout.columns).length * metrics;
  if (cells <= MAX_CELLS) return;
  throw new InvalidInputError(
    `the table would have ${cells} cells, and the limit is ${MAX_CELLS}; narrow it with where, or use fewer columns`,
  );
}

function headings(section: Section, columns: readonly Condition[], { options }: Context): string[] {
  const { metrics } = options;
  return columns.flatMap((column) => {
    const name = describe(column, section.layout.columns);
    if (name && metrics.length === 1) return [name];
    return metrics.map((metric) => `${name} ${metricLabel(metric, section.conditions)}`.trim());
  });
}

function gainPart(section: Section, baseline: string, context: Context): Part {
  const [setting, ...others] = section.layout.columns;
  if (!setting)
    throw new InvalidInputError('baseline is a value of the first setting in columns; give columns');
  const value = valueNamed(section.columns, setting, baseline);
  const baselines = new Map(
    section.columns.flatMap((column, at) =>
      column.spec[setting] === value ? [[keyOf(column, others), at]] : [],
    ),
  );
  const pairs = section.columns.flatMap((column, after) => {
    const before = baselines.get(keyOf(column, others));
    return before === undefined || before === after ? [] : [{ column, before, after }];
  });
  return {
    title: `gain over ${setting} ${briefValue(setting, value)}`,
    labels: section.layout.rows,
    columns: headings(
      section,
      pairs.map(({ column }) => column),
      context,
    ),
    rows: section.lines.map(({ labels, cells }) => ({
      labels,
      cells: pairs.flatMap(({ before, after }) =>
        context.gains.cells([cells[before]], [cells[after]], context.options.metrics),
      ),
    })),
  };
}

export const customTable: ScoreTable = (conditions, context) => {
  const { options } = context;
  const { columns, metrics, baseline } = options;
  const asked: SettingName[] = options.rows.length > 0 ? options.rows : without(['model'], ...columns);
  const versions = without(context.split, ...asked, ...columns).filter((name) => name === 'model');
  const apart = [...versions, ...benchmarksApart(conditions, [...asked, ...columns])];
  const added = [...apart, ...separating(conditions, [...asked, ...columns, ...apart])];
  const layout = { parts: [], rows: [...asked, ...added], columns };
  checkSize(conditions, layout, metrics.length);
  const section = sectionsOf(conditions, layout)[0]!;
  const scores: Part = {
    title: metrics.map((metric) => metricLabel(metric, conditions)).join(', '),
    labels: layout.rows,
    columns: headings(section, section.columns, context),
    rows: section.lines.map(({ labels, cells }) => ({
      labels,
      cells: cells.flatMap((condition) =>
        metrics.map((metric) => (condition ? scoreCell(condition, metric, options) : EMPTY)),
      ),
    })),
  };
  const surprising = options.rows.length > 0 && added.length > 0;
  return {
    title: 'Scores',
    parts: [scores, ...(baseline ? [gainPart(section, baseline, context)] : []), diagnosticsPart(section)],
    notes: surprising ? [`Rows are also split by ${added.join(', ')}, because only seeds are averaged.`] : [],
    conditions,
    layout,
  };
};
