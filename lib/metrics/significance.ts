import { InvalidInputError } from '../platform/errors.ts';
import { sumVectors, type Metric } from './metric.ts';
import { byMetric, type SentenceStatistics, type ByMetric, metricBehind, metricsIn } from './scores.ts';
import { criticalT } from './student-t.ts';
import { mean, variance } from './summary.ts';

/** Raise it with any change to the values or the layout of a `Comparison`, which is stored. */
export const COMPARISON_VERSION = 1;

export interface Run<Statistics = SentenceStatistics> {
  seed: number;
  /** In test order. Null leaves a sentence out of this run's score. */
  sentences: readonly (Statistics | null)[];
}

/** One independent source of error in a gain. */
export interface VarianceComponent {
  variance: number;
  degrees: number;
}

export interface PairedTest {
  /** The system's mean score over its seeds, less the baseline's. */
  gain: number;
  /** 95%. */
  interval: [number, number];
  /** Two-sided, and not corrected for other comparisons. */
  p: number;
  components: VarianceComponent[];
  /** False where a side has one seed, whose luck is then unknown. */
  coversSeeds: boolean;
  /** Of a score beyond the five: the rows that it is of. */
  rows?: number;
}

/** A metric is null where a run has fewer than two sentences. */
export type Comparison = ByMetric<PairedTest | null>;

const SMALLEST_P = 1e-16;

/** Differences below this, in points, are rounding. */
const NO_DIFFERENCE = 1e-9;

interface Jackknifed {
  score: number;
  /** How far each sentence moves the score. Their squares sum to its variance over test sets. */
  influences: Float64Array;
}

function jackknife(metric: Metric, { sentences }: Run<readonly number[]>): Jackknifed {
  const sums = sumVectors(sentences.filter((statistics) => statistics !== null));
  const score = metric.score(sums);
  const rest = new Float64Array(sums.length);
  const changes = sentences.map((statistics) => {
    if (!statistics) return 0;
    for (let at = 0; at < rest.length; at++) rest[at] = sums[at]! - statistics[at]!;
    return score - metric.score(rest);
  });
  const centre = mean(changes);
  const scale = Math.sqrt(1 - 1 / changes.length);
  return { score, influences: new Float64Array(changes).map((change) => scale * (change - centre)) };
}

function difference(first: Jackknifed, second: Jackknifed): Jackknifed {
  return {
    score: first.score - second.score,
    influences: first.influences.map((influence, at) => influence - second.influences[at]!),
  };
}

function average(runs: readonly Jackknifed[]): Jackknifed {
  const influences = new Float64Array(runs[0]!.influences.length);
  for (const run of runs)
    run.influences.forEach((influence, at) => (influences[at]! += influence / runs.length));
  return { score: mean(runs.map((run) => run.score)), influences };
}

/** Runs that share a seed are not independent, so they count once, as their mean. */
function bySeed(metric: Metric, runs: readonly Run<readonly number[]>[]): Map<number, Jackknifed> {
  const seeds = [...new Set(runs.map((run) => run.seed))];
  const meanOf = (seed: number): Jackknifed =>
    average(runs.filter((run) => run.seed === seed).map((run) => jackknife(metric, run)));
  return new Map(seeds.map((seed) => [seed, meanOf(seed)]));
}

function sumOfSquares(values: Float64Array): number {
  return values.reduce((sum, value) => sum + value * value, 0);
}

/** The noise of single sentences under single seeds, which both the seeds' and the sentences' spread hold. */
function interaction(runs: readonly Jackknifed[]): number {
  const centre = average(runs);
  return mean(runs.map((run) => sumOfSquares(difference(run, centre).influences))) / (runs.length - 1);
}

/**
 * Gives half of the interval at level 1 - alpha. Each component gets the t of its own degrees of freedom
 * (Banerjee's interval): pooling them, as Welch does, is too bold with two or three seeds.
 */
export function marginAt(alpha: number): (components: readonly VarianceComponent[]) => number {
  const critical = new Map<number, number>();
  const scaled = ({ variance, degrees }: VarianceComponent): number => {
    if (!critical.has(degrees)) critical.set(degrees, criticalT(alpha, degrees));
    return critical.get(degrees)! * Math.sqrt(variance);
  };
  return (components) => Math.hypot(...components.map(scaled));
}

/** The level at which the interval just reaches 0. */
function pValue(gain: number, components: readonly VarianceComponent[]): number {
  if (Math.abs(gain) < NO_DIFFERENCE) return 1;
  let [low, high] = [Math.log(SMALLEST_P), 0];
  while (high - low > 1e-7) {
    const middle = (low + high) / 2;
    if (marginAt(Math.exp(middle))(components) > Math.abs(gain)) low = middle;
    else high = middle;
  }
  return Math.exp(high);
}

function countDiffering([first, ...others]: readonly Run<readonly number[]>[]): number {
  return first!.sentences.filter((statistics, at) =>
    others.some(({ sentences: { [at]: other } }) =>
      statistics && other ? statistics.some((value, index) => value !== other[index]) : statistics !== other,
    ),
  ).length;
}

/** The error of `overall` from the choice of sentences, and from each sample of seeds that went into it. */
function componentsOf(
  overall: Jackknifed,
  ofSeeds: readonly Jackknifed[][],
  sentences: number,
): VarianceComponent[] {
  const samples = ofSeeds.filter((sample) => sample.length > 1);
  const countedTwice = samples.reduce((sum, sample) => sum + interaction(sample), 0);
  return [
    { variance: Math.max(sumOfSquares(overall.influences) - countedTwice, 0), degrees: sentences - 1 },
    ...samples.map((sample) => ({
      variance: variance(sample.map((run) => run.score)) / sample.length,
      degrees: sample.length - 1,
    })),
  ];
}

function fewestSentences(runs: readonly Run<readonly number[]>[]): number {
  return Math.min(...runs.map((run) => run.sentences.filter(Boolean).length));
}

/** A system's own mean score with its interval, as its gain over a score of 0. */
export function scoreInterval(metric: Metric, runs: readonly Run<readonly number[]>[]): PairedTest | null {
  const sentences = fewestSentences(runs);
  if (sentences < 2) return null;
  const seeds = [...bySeed(metric, runs).values()];
  const overall = average(seeds);
  const gain = overall.score;
  const components = componentsOf(overall, [seeds], sentences);
  const half = marginAt(0.05)(components);
  const p = pValue(gain, components);
  return { gain, interval: [gain - half, gain + half], p, components, coversSeeds: seeds.length > 1 };
}

/** Treats both the test sentences and the seeds as samples. Runs pair up when both sides have the same seeds. */
export function pairedTest(
  metric: Metric,
  baseline: readonly Run<readonly number[]>[],
  system: readonly Run<readonly number[]>[],
): PairedTest | null {
  const runs = [...baseline, ...system];
  if (!baseline[0] || !system[0]) throw new InvalidInputError('a comparison needs a run on each side');
  if (runs.some((run) => run.sentences.length !== runs[0]!.sentences.length)) {
    throw new InvalidInputError('a paired test needs the same test sentences in every run');
  }
  const sentences = fewestSentences(runs);
  if (sentences < 2) return null;

  const [before, after] = [bySeed(metric, baseline), bySeed(metric, system)];
  const paired = before.size === after.size && [...after.keys()].every((seed) => before.has(seed));
  const samples = paired
    ? [[...after].map(([seed, run]) => difference(run, before.get(seed)!))]
    : [[...before.values()], [...after.values()]];

  const overall = difference(average([...after.values()]), average([...before.values()]));
  const gain = overall.score;
  const components = componentsOf(overall, samples, sentences);
  const half = marginAt(0.05)(components);
  // Swapping sides in the few sentences that differ can give nothing smaller, though the t curve may.
  const p = Math.min(1, Math.max(pValue(gain, components), 2 ** (1 - countDiffering(runs))));
  const coversSeeds = before.size > 1 && after.size > 1;
  return { gain, interval: [gain - half, gain + half], p, components, coversSeeds };
}

/** The paired test of each metric that all the runs have, from stored statistics. Without a baseline, `scoreInterval`. */
export function compareRuns(baseline: readonly Run[], system: readonly Run[]): Comparison {
  const firsts = [...baseline, ...system].flatMap((run) => run.sentences.find(Boolean) ?? []);
  return byMetric(metricsIn(...firsts), (name) => {
    if (firsts.some((first) => first[name]!.length !== firsts[0]![name]!.length)) {
      throw new InvalidInputError(
        `runs scored with different ${name} options, such as word orders, cannot be compared`,
      );
    }
    const pick = ({ seed, sentences }: Run): Run<number[]> => ({
      seed,
      sentences: sentences.map((statistics) => statistics?.[name] ?? null),
    });
    if (!firsts[0]) return null;
    const metric = metricBehind(name, firsts[0]);
    if (baseline.length === 0) return scoreInterval(metric, system.map(pick));
    return pairedTest(metric, baseline.map(pick), system.map(pick));
  });
}

const MEAN: Metric = { count: () => [], score: (sums) => sums[0]! / sums[1]!, signature: '' };

/** For a score that is the mean of a number for each sentence. Without a baseline, `scoreInterval`. */
export function compareMeans(
  baseline: readonly Run<number>[],
  system: readonly Run<number>[],
): PairedTest | null {
  const all = [...baseline, ...system];
  // A sentence that no run has must not count towards the size of the sample.
  const places = [...all[0]!.sentences.keys()].filter((at) => all.some((run) => run.sentences[at] !== null));
  const counted = ({ seed, sentences }: Run<number>): Run<number[]> => ({
    seed,
    sentences: places.map((at) => (sentences[at] === null ? null : [sentences[at]!, 1])),
  });
  const [before, after] = [baseline.map(counted), system.map(counted)];
  const test = before.length === 0 ? scoreInterval(MEAN, after) : pairedTest(MEAN, before, after);
  return test && { ...test, rows: fewestSentences([...before, ...after]) };
}

/** Holm's correction: the chance of any false positive among these p-values stays at the level they are read at. */
export function holm(pValues: readonly number[]): number[] {
  const corrected = [...pValues];
  let highest = 0;
  [...pValues.keys()]
    .sort((first, second) => pValues[first]! - pValues[second]!)
    .forEach((index, rank) => {
      highest = Math.max(highest, (pValues.length - rank) * pValues[index]!);
      corrected[index] = Math.min(1, highest);
    });
  return corrected;
}
