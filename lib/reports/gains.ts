import { isBuiltInSubset } from '../domain/results.ts';
import { SETTING_NAMES, type SettingName, defaultOf, trainsNothing } from '../domain/spec.ts';
import { type MetricName, metricsIn } from '../metrics/scores.ts';
import { holm, marginAt, type PairedTest } from '../metrics/significance.ts';
import { mean } from '../metrics/summary.ts';
import { behindCell, EMPTY, scoresIn } from './cells.ts';
import { comparisonRequest } from './comparison.ts';
import { listed, varies, type Condition } from './conditions.ts';
import type { Cell, CellOf, Compare, ComparedRun, ComparisonRequest, ReportExperiment } from './types.ts';

/** The finished runs of each condition. A side's score is the mean over its conditions. */
type Side = ReportExperiment[][];

interface Entry {
  cell: CellOf<'gain'>;
  metric: MetricName;
  key: string | null;
  /** The seeds of both sides, where they differ. */
  seeds: string | null;
  /** Where one model's sides differ in several settings, those settings. */
  confounded: string | null;
}

export interface GainCounts {
  all: number;
  pending: number;
  untestable: number;
  oneSeed: number;
  /** Gains with a corrected p-value below 0.05 whose corrected interval still spans 0. */
  borderline: number;
  /** One item for each such gain, as in `Entry`. */
  otherSeeds: string[];
  confounded: string[];
}

export function sumCounts(all: readonly GainCounts[]): GainCounts {
  const sum = (name: 'all' | 'pending' | 'untestable' | 'oneSeed' | 'borderline'): number =>
    all.reduce((total, counts) => total + counts[name], 0);
  return {
    all: sum('all'),
    pending: sum('pending'),
    untestable: sum('untestable'),
    oneSeed: sum('oneSeed'),
    borderline: sum('borderline'),
    otherSeeds: all.flatMap(({ otherSeeds }) => otherSeeds),
    confounded: all.flatMap(({ confounded }) => confounded),
  };
}

function seedsOf(runs: readonly ReportExperiment[]): string {
  const seeds = [...new Set(runs.map((run) => run.spec.seed))].sort((first, second) => first - second);
  return listed(seeds, ', ', Infinity);
}

/** A setting that is at its default on both sides only follows another, as the cap follows the protocol. */
function confounders({ spec: before }: ReportExperiment, { spec: after }: ReportExperiment): SettingName[] {
  if (before.model !== after.model || trainsNothing(before) || trainsNothing(after)) return [];
  const follows = (name: SettingName): boolean =>
    [before, after].every((spec) => spec[name] === defaultOf(name, spec));
  const names = SETTING_NAMES.filter(
    (name) => name !== 'seed' && before[name] !== after[name] && !follows(name),
  );
  return names.length > 1 ? names : [];
}

/** The test averages a side seed by seed, which gives its score only if all its conditions have all seeds. */
function isBalanced(side: Side): boolean {
  return side.length === 1 || side.every((runs) => seedsOf(runs) === seedsOf(side[0]!));
}

function compared({ evaluationKey, spec, result }: ReportExperiment): ComparedRun {
  const { scores } = result!;
  return { evaluationKey, seed: spec.seed, scores: metricsIn(scores).map((name) => scores[name]!.score) };
}

/** With no runs before, it asks for the interval of the score itself. */
export function requestFor(
  before: readonly ReportExperiment[],
  after: readonly ReportExperiment[],
  subset: string | null,
): ComparisonRequest {
  const chosen = (name: string): ComparisonRequest['subset'] => {
    if (isBuiltInSubset(name)) return name;
    const { indexes, digest } = after[0]!.columnSubsets![name]!;
    return { indexes, digest };
  };
  return comparisonRequest(
    before.map(compared),
    after.map(compared),
    subset === null ? null : chosen(subset),
  );
}

function isBorderline({ test }: CellOf<'gain'>): boolean {
  if (!test) return false;
  const [low, high] = test.simultaneousInterval;
  return test.p < 0.05 && low < 0 && high > 0;
}

/** Gives each gain its test, corrected for all the gains. One without a test still counts among them. */
export function attachTests(cells: readonly CellOf<'gain'>[], tests: readonly (PairedTest | null)[]): void {
  const corrected = holm(tests.map((test) => test?.p ?? 1));
  const margin = marginAt(0.05 / cells.length);
  cells.forEach((cell, at) => {
    const test = tests[at];
    if (!test) return;
    const half = margin(test.components);
    cell.test = {
      interval: test.interval,
      simultaneousInterval: [test.gain - half, test.gain + half],
      p: corrected[at]!,
      uncorrectedP: test.p,
      coversSeeds: test.coversSeeds,
    };
  });
}

/** The gains of one table. They are tested together, because each p-value depends on all the others. */
export class Gains {
  readonly #subset: string | null;
  readonly #entries: Entry[] = [];
  readonly #requests = new Map<string, ComparisonRequest>();

  constructor(subset: string | null) {
    this.#subset = subset;
  }

  /** One cell for each metric; empty until every condition has a score, and where a run lacks the metric. */
  cells(
    baseline: readonly (Condition | undefined)[],
    system: readonly (Condition | undefined)[],
    metrics: readonly MetricName[],
  ): Cell[] {
    const [before, after] = [this.#finished(baseline), this.#finished(system)];
    if (!before || !after) return metrics.map(() => EMPTY);
    const key = this.#request(before, after);
    const [seedsBefore, seedsAfter] = [seedsOf(before.flat()), seedsOf(after.flat())];
    const seeds = seedsBefore === seedsAfter ? null : `${seedsAfter} over ${seedsBefore}`;
    const confounded = confounders(before[0]![0]!, after[0]![0]!).join(', ') || null;
    return metrics.map((metric) => {
      const scoreOf = (side: Side): number =>
        mean(side.map((runs) => mean(runs.map((run) => scoresIn(run, this.#subset)![metric]?.score ?? NaN))));
      const value = scoreOf(after) - scoreOf(before);
      if (Number.isNaN(value)) return EMPTY;
      const behind = behindCell([...before, ...after].flat(), metric, this.#subset);
      const cell: CellOf<'gain'> = { kind: 'gain', value, test: null, ...behind };
      this.#entries.push({ cell, metric, key, seeds, confounded });
      return cell;
    });
  }

  /** Fills in the tests of the cells given out. */
  async test(compare: Compare): Promise<GainCounts> {
    const requests = [...this.#requests.values()];
    const answers = requests.length > 0 ? await compare(requests) : [];
    const byKey = new Map(requests.map(({ key }, at) => [key, answers[at]]));
    const outcomes = this.#entries.map(({ key, metric }) => {
      const answer = key === null ? null : byKey.get(key);
      return answer === 'pending' ? answer : (answer?.[metric] ?? null);
    });
    const tests = outcomes.map((outcome) => (outcome === 'pending' ? null : outcome));
    const cells = this.#entries.map(({ cell }) => cell);
    attachTests(cells, tests);
    for (const { cell, seeds } of this.#entries) if (cell.test) cell.test.pairsSeeds = seeds === null;
    return {
      all: cells.length,
      pending: outcomes.filter((outcome) => outcome === 'pending').length,
      untestable: outcomes.filter((outcome) => outcome === null).length,
      oneSeed: tests.filter((test) => test && !test.coversSeeds).length,
      borderline: cells.filter(isBorderline).length,
      otherSeeds: this.#entries.flatMap(({ seeds }) => seeds ?? []),
      confounded: this.#entries.flatMap(({ confounded }) => confounded ?? []),
    };
  }

  #finished(conditions: readonly (Condition | undefined)[]): Side | null {
    const side = conditions.map((one) => one?.runs.filter((run) => scoresIn(run, this.#subset)) ?? []);
    return side.length > 0 && side.every((runs) => runs.length > 0) ? side : null;
  }

  #request(before: Side, after: Side): string | null {
    const firsts = [...before, ...after].map((runs) => runs[0]!);
    const differ = (['testDataset', 'testLimit', 'chrfWordOrder'] as const).some((name) =>
      varies(firsts, name),
    );
    if (differ || !isBalanced(before) || !isBalanced(after)) return null;
    const request = requestFor(before.flat(), after.flat(), this.#subset);
    this.#requests.set(request.key, request);
    return request.key;
  }
}
