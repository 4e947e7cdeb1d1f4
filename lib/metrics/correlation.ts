import { countsOf, levelsOf, ranksOf } from './ranks.ts';
import { criticalT } from './student-t.ts';
import { variance } from './summary.ts';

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

/** Sorted by x and then y, so that any part of them is sorted too. */
type Columns = Record<'x' | 'y' | 'xLevel' | 'yLevel', Float64Array>;

type Values = Record<CoefficientName, number>;

const sorted = <Given extends Point>(points: readonly Given[]): Given[] =>
  points.toSorted((first, second) => first.x - second.x || first.y - second.y);

function columnsOf(inOrder: readonly Point[]): Columns {
  const [x, y] = [
    Float64Array.from(inOrder, (point) => point.x),
    Float64Array.from(inOrder, (point) => point.y),
  ];
  return { x, y, xLevel: levelsOf(x), yLevel: levelsOf(y) };
}

function without({ x, y, xLevel, yLevel }: Columns, groups: Float64Array, left: number): Columns {
  const size = groups.reduce((count, group) => count + Number(group !== left), 0);
  const keptOf = (column: Float64Array): Float64Array => {
    const kept = new Float64Array(size);
    for (let [from, to] = [0, 0]; to < size; from++) if (groups[from] !== left) kept[to++] = column[from]!;
    return kept;
  };
  return { x: keptOf(x), y: keptOf(y), xLevel: keptOf(xLevel), yLevel: keptOf(yLevel) };
}

const withinOne = (value: number): number => Math.max(-1, Math.min(1, value));

function pearson(xs: Float64Array, ys: Float64Array): number {
  let [xMean, yMean, xx, yy, xy] = [0, 0, 0, 0, 0];
  for (let at = 0; at < xs.length; at++) {
    const dx = xs[at]! - xMean;
    const dy = ys[at]! - yMean;
    xMean += dx / (at + 1);
    yMean += dy / (at + 1);
    xx += dx * (xs[at]! - xMean);
    yy += dy * (ys[at]! - yMean);
    xy += dx * (ys[at]! - yMean);
  }
  return withinOne(xy / Math.sqrt(xx * yy));
}

const pairsOf = (count: number): number => (count * (count - 1)) / 2;

/** Pairs whose later level is the lower one, counted in a Fenwick tree. */
function inversionsIn(levels: Float64Array, levelCount: number): number {
  const tree = new Uint32Array(levelCount + 1);
  let inversions = 0;
  for (let earlier = 0; earlier < levels.length; earlier++) {
    const level = levels[earlier]! | 0;
    inversions += earlier;
    for (let node = level + 1; node > 0; node -= node & -node) inversions -= tree[node]!;
    for (let node = level + 1; node <= levelCount; node += node & -node) tree[node]!++;
  }
  return inversions;
}

/** Tau-b, which allows for ties. */
function kendall(xs: Float64Array, ys: Float64Array): number {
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
function valuesOf({ x, y, xLevel, yLevel }: Columns): Values | null {
  if ([x, y].some((values) => values.every((value) => value === values[0]))) return null;
  return {
    pearson: pearson(x, y),
    spearman: pearson(ranksOf(xLevel), ranksOf(yLevel)),
    kendall: kendall(xLevel, yLevel),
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
  const values = valuesOf(columnsOf(sorted(points)));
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
  const inOrder = sorted(points);
  const columns = columnsOf(inOrder);
  const values = valuesOf(columns);
  if (!values) return null;
  const clusters = levelsOf(Float64Array.from(inOrder, ({ cluster }) => cluster));
  const groups = Math.min(new Set(clusters).size, MOST_GROUPS);
  if (groups < FEWEST_CLUSTERS) return withIntervals(values, () => NaN);
  const dealt = clusters.map((cluster) => cluster % groups);
  const replicates = Array.from({ length: groups }, (_, left) => valuesOf(without(columns, dealt, left)));
  return withIntervals(values, (name) => {
    const zs = replicates.map((one) => (one && Math.abs(one[name]) <= PERFECT ? Math.atanh(one[name]) : NaN));
    return criticalT(0.05, groups - 1) * (groups - 1) * Math.sqrt(variance(zs) / groups);
  });
}
