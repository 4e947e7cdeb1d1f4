import { type Diagnostics, isBuiltInSubset } from '../domain/results.ts';
import {
  describeScore,
  isCounted,
  isRating,
  SCORE_FLAG_NAMES,
  SCORE_FLAGS,
  type ScoreFlag,
  type ScoreName,
} from '../metrics/descriptions.ts';
import type { Score, Scores } from '../metrics/scores.ts';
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
  metric: ScoreName,
  subset: Reading['subset'],
): Pick<CellOf<'score'>, 'experiments' | 'values' | 'metric' | 'subset'> {
  const values = runs.map((run) => scoresIn(run, subset)?.[metric]?.score ?? null);
  return { experiments: runs.map((run) => run.id), values, metric, subset };
}

/** What stands in the place of a score that a finished experiment lacks. */
export function lackOf(metric: ScoreName): string {
  return isCounted(metric) ? 'without this metric' : isRating(metric) ? 'not rated' : 'not scored';
}

export function scoreCell(
  { runs }: Condition,
  metric: ScoreName,
  { aggregate, subset }: Reading,
): CellOf<'score'> {
  const found: Score[] = [];
  const missing: Record<string, number> = {};
  for (const run of runs) {
    const scores = scoresIn(run, subset);
    if (scores?.[metric]) found.push(scores[metric]);
    else {
      const reason = !run.result ? run.status : scores ? lackOf(metric) : 'without rows';
      missing[reason] = (missing[reason] ?? 0) + 1;
    }
  }
  const values = found.map(({ score }) => score);
  const interval = found.length === 1 && found[0]!.interval;
  const rated = found.length > 0 && isRating(metric) && found.reduce((sum, { rows }) => sum + rows!, 0);
  return {
    kind: 'score',
    value: values.length > 0 ? { mean, median }[aggregate](values) : null,
    sd: values.length > 1 ? Math.sqrt(variance(values)) : null,
    n: values.length,
    of: runs.length,
    missing,
    ...(interval && { interval }),
    ...(rated && { rows: rated }),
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

/** A figure that is on a score's scale, and so is written with its digits. */
export function onScaleOf(metric: ScoreName, cell: Cell): Cell {
  return cell.kind === 'number' && !isCounted(metric) ? { ...cell, metric } : cell;
}

export function publishedCell(value: number | null, style: Style): Cell {
  return value === null ? EMPTY : { kind: 'number', value, style, published: true };
}

export function textCell(text: string): Cell {
  return { kind: 'text', text };
}

/** Items that disagree on the word order of chrF get its plain name. */
export function metricLabel(metric: ScoreName, items: readonly Specified[]): string {
  const chrfWordOrder = varies(items, 'chrfWordOrder') ? 0 : (items[0]?.spec.chrfWordOrder ?? 0);
  return describeScore(metric, undefined, { chrfWordOrder }).label;
}

/** 1 where a higher score is better, and -1 where a lower one is. A rating says so itself, in `example`. */
export function directionOf(metric: ScoreName, example?: Score): number {
  return describeScore(metric, example).better === 'lower' ? -1 : 1;
}

export function directionIn(metric: ScoreName, conditions: readonly Pick<Condition, 'runs'>[]): number {
  if (!isRating(metric)) return directionOf(metric);
  const rated = conditions.flatMap(({ runs }) => runs).find(({ result }) => result?.scores[metric]);
  return directionOf(metric, rated?.result!.scores[metric]);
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

/** The share of the rows that have a flag, where a score that gives it is there. */
export function flaggedShare(scores: Scores | null | undefined, flag: ScoreFlag): number | undefined {
  const score = scores?.[SCORE_FLAGS[flag]];
  const count = score?.flagged?.[flag];
  return count === undefined ? undefined : count / score!.rows!;
}

/** The mean over seeds, in percent. NaN where no seed has one. */
export function percentOf({ runs }: Condition, name: keyof Diagnostics): number {
  const shares = runs
    .map((run) => run.result?.diagnostics[name])
    .filter((share) => typeof share === 'number');
  return 100 * mean(shares);
}

/** Empty while a finished seed lacks the score, since a share does not say how many seeds it is of. */
function flaggedCell({ runs }: Condition, flag: ScoreFlag): Cell {
  const finished = runs.filter(({ result }) => result);
  const shares = finished.map(({ result }) => flaggedShare(result!.scores, flag) ?? NaN);
  return numberCell(
    100 * mean(shares),
    'share',
    finished.map(({ id }) => id),
  );
}

/** The diagnostics that apply to at least one of the conditions. */
export function diagnosticsOf(conditions: readonly Condition[]): {
  columns: string[];
  cells: (condition: Condition) => Cell[];
} {
  const names = DIAGNOSTIC_NAMES.filter((name) =>
    conditions.some((condition) => !Number.isNaN(percentOf(condition, name))),
  );
  const flags = SCORE_FLAG_NAMES.filter((flag) =>
    conditions.some(({ runs }) =>
      runs.some(({ result }) => flaggedShare(result?.scores, flag) !== undefined),
    ),
  );
  return {
    columns: [...names.map((name) => DIAGNOSTIC_LABELS[name]), ...flags],
    cells(condition) {
      const experiments = idsOf([condition]);
      return [
        ...names.map((name) => numberCell(percentOf(condition, name), 'share', experiments)),
        ...flags.map((flag) => flaggedCell(condition, flag)),
      ];
    },
  };
}
