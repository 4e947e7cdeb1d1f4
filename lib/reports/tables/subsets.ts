import { SUBSET_NAMES } from '../../domain/results.ts';
import { isCounted } from '../../metrics/descriptions.ts';
import { mean } from '../../metrics/summary.ts';
import { EMPTY, idsOf, metricLabel, numberCell, rowsIn, scoreCell } from '../cells.ts';
import { validates, type Condition } from '../conditions.ts';
import { layOut, titled } from '../layout.ts';
import { diagnosticsPart, sectionsOf, type ScoreTable, type Section } from '../sections.ts';
import type { Cell, Part } from '../types.ts';

const HEADINGS: Record<string, string> = {
  seenAnswers: 'seen answers',
  unseenAnswers: 'unseen answers',
  unleaked: 'unleaked questions',
  validation: 'validation',
};

/** A mean, because each seed trains on its own part of the data. */
function rowCount(condition: Condition, subset: string | null): Cell {
  const rows = condition.runs.flatMap((run) => rowsIn(run, subset)?.rows ?? []);
  return numberCell(mean(rows), 'count', idsOf([condition]));
}

function partOf(
  { title, layout, lines }: Section,
  name: string,
  subsets: readonly (string | null)[],
  cellOf: (condition: Condition, subset: string | null) => Cell,
): Part {
  return {
    title: titled(title, name),
    labels: layout.rows,
    columns: subsets.map((subset) => (subset ? (HEADINGS[subset] ?? subset) : 'whole test set')),
    rows: lines.map(({ labels, conditions: [condition] }) => ({
      labels,
      cells: subsets.map((subset) => cellOf(condition, subset)),
    })),
  };
}

function columnSubsetsOf({ conditions }: Section): string[] {
  const runs = conditions.flatMap((condition) => condition.runs);
  const names = runs.flatMap(({ columnSubsets = {} }) =>
    Object.keys(columnSubsets).filter((name) => columnSubsets[name]!.rows > 0),
  );
  return [...new Set(names)];
}

export const subsetsTable: ScoreTable = (conditions, { options: { metrics, aggregate, subset: column } }) => {
  const layout = layOut(conditions, { parts: ['dataset'], rows: ['model', 'masking'], columns: [] });
  const parts = sectionsOf(conditions, layout).flatMap((section) => {
    const testSets = [null, ...(column ? columnSubsetsOf(section) : SUBSET_NAMES)];
    const scored = !column && section.conditions.some(validates) ? [...testSets, 'validation'] : testSets;
    const scores = metrics.map((metric) =>
      partOf(section, metricLabel(metric, section.conditions), scored, (condition, subset) =>
        subset === 'validation' && !(validates(condition) && isCounted(metric))
          ? EMPTY
          : scoreCell(condition, metric, { aggregate, subset }),
      ),
    );
    return [...scores, partOf(section, 'test rows', testSets, rowCount), diagnosticsPart(section)];
  });
  return { title: `Scores by ${column ?? 'what was seen in training'}`, parts, conditions, layout };
};
