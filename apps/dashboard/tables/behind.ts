// The scores that a cell was made of, which under a subset are not its experiments' headline scores.
import type { Experiment } from '../../../lib/client/index.ts';
import { isBuiltInSubset } from '../../../lib/domain/results.ts';
import { withoutNumber } from '../../../lib/metrics/descriptions.ts';
import type { Cell } from '../../../lib/reports/types.ts';
import { spaced } from '../data/format.ts';
import { scoreColumns } from '../experiments/list.tsx';
import type { Column } from '../parts/rows.tsx';

export function rowsOf(cell: Cell): string {
  const subset = 'subset' in cell && cell.subset;
  if (!subset) return 'all test rows';
  if (subset === 'validation') return 'the validation rows';
  return isBuiltInSubset(subset) ? `the subset “${spaced(subset)}”` : `the test rows with ${subset}`;
}

export function scoresBehind(cell: Cell, experiments: Experiment[]): Column<Experiment>[] {
  if (!('subset' in cell) || !cell.subset) return scoreColumns(experiments);
  const { subset, metric: own, values } = cell;
  if (subset === 'validation')
    return scoreColumns(experiments, ({ validation }, metric) => validation?.[metric]);
  if (isBuiltInSubset(subset))
    return scoreColumns(experiments, ({ subsets }, metric) => subsets?.[subset].scores?.[metric]);
  // An experiment does not hold its scores by a user's column, so there is only the cell's own metric.
  const columns = scoreColumns(experiments, ({ id }) => {
    const score = values?.[cell.experiments.indexOf(id)];
    return typeof score === 'number' ? { score } : undefined;
  });
  return columns.filter(({ metric }) => metric === withoutNumber(own!));
}
