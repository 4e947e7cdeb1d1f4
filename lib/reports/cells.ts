import { type Diagnostics, isBuiltInSubset } from '../domain/results.ts';
import { type MetricName, type Scores, definitionOf } from '../metrics/scores.ts';
import { mean, median, variance } from '../metrics/summary.ts';
import { varies, type Condition, type Specified } from './conditions.ts';
import type { Cell, CellOf, ReportExperiment, SubsetScores } from './types.ts';

export const EMPTY: Cell = { kind: 'empty' };

export interface Reading {
  aggregate: 'mean' | 'median';
  /** A built-in subset, `column=value` or `validation`. */
  subset: string | null;
}

export function rowsIn(
  { result, columnSubsets }: ReportExperiment,
  subset: string | null,
): SubsetScores | null {
  if (!result || !subset) return result;
  return isBuiltInSubset(subset)
    ? result.subsets[subset]
    : (columnSubsets?.[subset] ?? { rows: 0, scores: null });
}

export function scoresIn(run: ReportExperiment, subset: Reading['subset']): Scores | null {
  return (subset === 'validation' ? run.result?.validation : rowsIn(run, subset)?.scores) ?? null;
}

export function behindCell(
  runs: readonly ReportExperiment[],
  metric: MetricName,
  subset: Reading['subset'],
): Pick<CellOf<'score'>, 'experiments' | 'values' | 'metric' | 'subset'> {
  const values = runs.map((run) => scoresIn(run, subset)?.[metric]?.score ?? null);
  return { experiments: runs.map((run) => run.id), values, metric, subset };
}

export function scoreCell(
  { runs }: Condition,
  metric: MetricName,
  { aggregate, subset }: Reading,
): CellOf<'score'> {
  const values: number[] = [];
  const missing: Record<string, number> = {};
  for (const run of runs) {
    const scores = scoresIn(run, subset);
    const reason = !run.result ? run.status : scores ? 'without this metric' : 'without rows';
    if (scores?.[metric]) values.push(scores[metric].score);
    else missing[reason] = (missing[reason] ?? 0) + 1;
  }
  return {
    kind: 'score',
    value: values.length > 0 ? { mean, median }[aggregate](values) : null,
    sd: values.length > 1 ? Math.sqrt(variance(values)) : null,
    n: values.length,
    of: runs.length,
    missing,
    ...behindCell(runs, metric, subset),
  };
}

export function idsOf(conditions: readonly (Condition | undefined)[]): string[] {
  return conditions.flatMap((condition) => condition?.runs.map((run) => run.id) ?? []);
}

type Style = CellOf<'number'>['style'];

/** Empty where there is no value, as for the mean of no runs. */
export function numberCell(value: number | null, style: Style, experiments?: string[]): Cell {
  if (value === null || !Number.isFinite(value)) return EMPTY;
  return { kind: 'number', value, style, published: false, ...(experiments && { experiments }) };
}

export function publishedCell(value: number | null, style: Style): Cell {
  return value === null ? EMPTY : { kind: 'number', value, style, published: true };
}

export function textCell(text: string): Cell {
  return { kind: 'text', text };
}

/** Items that disagree on the word order of chrF get its plain name. */
export function metricLabel(metric: MetricName, items: readonly Specified[]): string {
  const chrfWordOrder = varies(items, 'chrfWordOrder') ? 0 : (items[0]?.spec.chrfWordOrder ?? 0);
  return definitionOf(metric).label({ chrfWordOrder });
}

/** 1 where a higher score is better, and -1 where a lower one is. */
export function directionOf(metric: MetricName): number {
  return definitionOf(metric).better === 'lower' ? -1 : 1;
}

const DIAGNOSTIC_LABELS: Record<keyof Diagnostics, string> = {
  truncated: 'cut short',
  statesAnswer: 'states answer',
  badPlaceholder: 'bad placeholder',
  keepsSubject: 'keeps subject',
  unwritableReference: 'unwritable reference',
  damaged: 'damaged',
  empty: 'empty',
  refused: 'refused',
};

export const DIAGNOSTIC_NAMES = Object.keys(DIAGNOSTIC_LABELS) as (keyof Diagnostics)[];

/** The mean over seeds, in percent. NaN where no seed has one. */
export function percentOf({ runs }: Condition, name: keyof Diagnostics): number {
  const shares = runs
    .map((run) => run.result?.diagnostics[name])
    .filter((share) => typeof share === 'number');
  return 100 * mean(shares);
}

/** The diagnostics that apply to at least one of the conditions. */
export function diagnosticsOf(conditions: readonly Condition[]): {
  columns: string[];
  cells: (condition: Condition) => Cell[];
} {
  const names = DIAGNOSTIC_NAMES.filter((name) =>
    conditions.some((condition) => !Number.isNaN(percentOf(condition, name))),
  );
  return {
    columns: names.map((name) => DIAGNOSTIC_LABELS[name]),
    cells(condition) {
      const experiments = idsOf([condition]);
      return names.map((name) => numberCell(percentOf(condition, name), 'share', experiments));
    },
  };
}
