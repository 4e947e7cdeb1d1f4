import type { SettingName } from '../domain/spec.ts';
import { counted } from '../platform/numbers.ts';
import { diagnosticsOf } from './cells.ts';
import { groupBy, keyOf, without, type Condition, type Group } from './conditions.ts';
import type { Gains } from './gains.ts';
import { axesOf, describe, labelsOf, layOut, titled, type Layout } from './layout.ts';
import type { Options } from './query.ts';
import type { Content, Part } from './types.ts';

export interface Context {
  options: Options;
  gains: Gains;
  /** The settings whose labels tell versions apart, which a table must therefore show. */
  split: readonly SettingName[];
}

/** A table of scores, with the conditions that it shows, the settings that it names them by, and any scores of its own choice. */
export type ScoreTable = (
  conditions: readonly Condition[],
  context: Context,
) => Content & { conditions: readonly Condition[]; layout: Layout; metrics?: Options['metrics'] };

/** One row of a section. */
export interface Line {
  labels: string[];
  conditions: Group;
  /** The condition under each of the section's columns. */
  cells: (Condition | undefined)[];
}

/** The conditions that share the settings of `layout.parts`, by row and column. */
export interface Section {
  title: string;
  layout: Layout;
  conditions: Group;
  /** One condition of each column, to name it by. */
  columns: Condition[];
  lines: Line[];
}

export function sectionsOf(
  all: readonly Condition[],
  layout: Layout,
  columnOrder?: (first: Condition, second: Condition) => number,
): Section[] {
  return groupBy(all, layout.parts).map((conditions) => {
    const columns = groupBy(conditions, layout.columns).map(([first]) => first);
    if (columnOrder) columns.sort(columnOrder);
    const keys = columns.map((column) => keyOf(column, layout.columns));
    const lines = groupBy(conditions, layout.rows).map((group) => {
      const byColumn = new Map(group.map((condition) => [keyOf(condition, layout.columns), condition]));
      const cells = keys.map((key) => byColumn.get(key));
      return { labels: labelsOf(group[0], layout.rows), conditions: group, cells };
    });
    return { title: describe(conditions[0], layout.parts), layout, conditions, columns, lines };
  });
}

/** Lays out the rows that fill at least two columns, or all rows where none does. */
export function layOutContrasts(
  all: readonly Condition[],
  wanted: Layout,
): { conditions: readonly Condition[]; layout: Layout; notes: string[] } {
  const whole = layOut(all, wanted);
  const lines = groupBy(all, without(axesOf(whole), ...wanted.columns));
  const alone = lines.filter((line) => line.length === 1).flat();
  const varied = wanted.columns.join(' or ');
  if (alone.length === 0) return { conditions: all, layout: whole, notes: [] };
  if (alone.length === all.length) {
    return { conditions: all, layout: whole, notes: [`Gains here need a sweep that varies ${varied}.`] };
  }
  const conditions = lines.filter((line) => line.length > 1).flat();
  const left = counted(alone.flatMap(({ runs }) => runs).length, 'experiment');
  return {
    conditions,
    layout: layOut(conditions, wanted),
    notes: [`Left out for a single ${varied}: ${left}.`],
  };
}

export function diagnosticsPart({ title, layout, lines, conditions }: Section): Part {
  const labels: SettingName[] = [...layout.rows, ...layout.columns];
  const { columns, cells } = diagnosticsOf(conditions);
  return {
    title: titled(title, 'diagnostics'),
    labels,
    columns,
    rows: lines
      .flatMap((line) => line.cells.filter((condition) => condition !== undefined))
      .map((condition) => ({ labels: labelsOf(condition, labels), cells: cells(condition) })),
  };
}
