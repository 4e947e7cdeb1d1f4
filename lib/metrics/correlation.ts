import { countsOf, levelsOf, ranksOf } from './ranks.ts';
import { criticalT } from './student-t.ts';
import { mean, variance } from './summary.ts';

export const COEFFICIENT_NAMES = ['pearson', 'spearman', 'kendall'] as const;

export type CoefficientName = (typeof COEFFICIENT_NAMES)[number];

export interface Coefficient {
  value: number;
  /** 95%. Absent where the points are too few, or the correlation is perfect. */
  interval?: [number, number];
}

export type Correlation = Record<CoefficientName, Coefficient>;

export interface Point {
  x: number;
  y: number;
}

interface Ranked extends Point {
  xLevel: number;
  yLevel: number;
}

type Values = Record<CoefficientName, number>;

/** Sorted by x and then y, once, so that any part of them is sorted too. */
function ranked<Given extends Point>(points: readonly Given[]): (Given & Ranked)[] {
  const [xs, ys] = [levelsOf(points.map(({ x }) => x)), levelsOf(points.map(({ y }) => y))];
  return points
    .map((point, at) => ({ ...point, xLevel: xs[at]!, yLevel: ys[at]! }))
    .sort((first, second) => first.xLevel - second.xLevel || first.yLevel - second.yLevel);
}

const withinOne = (value: number): number => Math.max(-1, Math.min(1, value));

function pearson(xs: readonly number[], ys: readonly number[]): number {
  const [xMean, yMean] = [mean(xs), mean(ys)];
  const covariance = xs.reduce((sum, x, at) => sum + (x - xMean) * (ys[at]! - yMean), 0) / (xs.length - 1);
  return withinOne(covariance / Math.sqrt(variance(xs) * variance(ys)));
}

const pairsOf = (count: number): number => (count * (count - 1)) / 2;

/** Pairs whose later level is the lower one, counted in a Fenwick tree. */
function inversionsIn(levels: readonly number[], levelCount: number): number {
  const tree = new Uint32Array(levelCount + 1);
  let inversions = 0;
  levels.forEach((level, earlier) => {
    inversions += earlier;
    for (let node = level + 1; node > 0; node -= node & -node) inversions -= tree[node]!;
    for (let node = level + 1; node <= levelCount; node += node & -node) tree[node]!++;
  });
  return inversions;
}

/** Tau-b, which allows for ties. */
function kendall(xs: readonly number[], ys: readonly number[]): number {
  const yCounts = countsOf(ys);
  const [xTies, yTies] = [countsOf(xs), yCounts].map((counts) =>
    counts.reduce((sum, count) => sum + pairsOf(count), 0),
  ) as [number, number];
  let [bothTies, run] = [0, 0];
  for (let at = 1; at < xs.length; at++) {
    run = xs[at] === xs[at - 1] && ys[at] === ys[at - 1] ? run + 1 : 0;
    bothTies += run;
  }
  const all = pairsOf(xs.length);
  const surplus = all - xTies - yTies + bothTies - 2 * inversionsIn(ys, yCounts.length);
  return withinOne(surplus / Math.sqrt((all - xTies) * (all - yTies)));
}

/** Null where either side has only one value. */
function valuesOf(points: readonly Ranked[]): Values | null {
  const column = (name: keyof Ranked): number[] => points.map((point) => point[name]);
  const [xs, ys] = [column('xLevel'), column('yLevel')];
  if ([xs, ys].some((levels) => levels.every((level) => level === levels[0]))) return null;
  return {
    pearson: pearson(column('x'), column('y')),
    spearman: pearson(ranksOf(xs), ranksOf(ys)),
    kendall: kendall(xs, ys),
  };
}

/** Rounding can leave a perfect correlation this far from 1. */
const PERFECT = 1 - 1e-12;

/** Intervals are symmetric in Fisher's z, and so stay within -1 and 1. */
function withIntervals(values: Values, halfWidthOf: (name: CoefficientName) => number): Correlation {
  const entries = COEFFICIENT_NAMES.map((name) => {
    const [value, half] = [values[name], halfWidthOf(name)];
    if (!(half > 0 && half < Infinity) || Math.abs(value) > PERFECT) return [name, { value }];
    return [name, { value, interval: [-half, half].map((step) => Math.tanh(Math.atanh(value) + step)) }];
  });
  return Object.fromEntries(entries) as Correlation;
}

const NORMAL_975 = 1.959_963_984_540_054;

/** Of independent points. The variances of z are Fisher's, Bonett and Wright's, and Fieller's. */
export function correlate(points: readonly Point[]): Correlation | null {
  const values = valuesOf(ranked(points));
  if (!values) return null;
  const n = points.length;
  const variances: Values = {
    pearson: 1 / (n - 3),
    spearman: (1 + values.spearman ** 2 / 2) / (n - 3),
    kendall: 0.437 / (n - 4),
  };
  return withIntervals(values, (name) => NORMAL_975 * Math.sqrt(variances[name]));
}

const FEWEST_CLUSTERS = 5;
const MOST_GROUPS = 50;

/**
 * Of points that come in clusters, as the outputs for one question do. The intervals are from a jackknife that
 * leaves out whole clusters, dealt into a few groups so that its cost does not grow with their square.
 */
export function correlateClustered(points: readonly (Point & { cluster: number })[]): Correlation | null {
  const places = levelsOf(points.map(({ cluster }) => cluster));
  const groups = Math.min(new Set(places).size, MOST_GROUPS);
  const sorted = ranked(points.map(({ x, y }, at) => ({ x, y, group: places[at]! % groups })));
  const values = valuesOf(sorted);
  if (!values) return null;
  if (groups < FEWEST_CLUSTERS) return withIntervals(values, () => NaN);
  const replicates = Array.from({ length: groups }, (_, left) =>
    valuesOf(sorted.filter(({ group }) => group !== left)),
  );
  return withIntervals(values, (name) => {
    const zs = replicates.map((one) => (one && Math.abs(one[name]) <= PERFECT ? Math.atanh(one[name]) : NaN));
    return criticalT(0.05, groups - 1) * (groups - 1) * Math.sqrt(variance(zs) / groups);
  });
}
