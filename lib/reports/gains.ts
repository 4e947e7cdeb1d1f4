import { isBuiltInSubset } from '../domain/results.ts';
import { SETTING_NAMES, type SettingName, defaultOf, trainsNothing } from '../domain/spec.ts';
import { isCounted, isRating, type ScoreName } from '../metrics/descriptions.ts';
import { metricsIn } from '../metrics/scores.ts';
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
  metric: ScoreName;
  key: string | null;
  /** The seeds of both sides, where they differ. */
  seeds: string | null;
  /** Where one model's sides differ in several settings, those settings. */
  confounded: string | null;
}

/** The runs of two sides that have a score, and all that finished. */
interface Pairing extends Omit<Entry, 'cell' | 'metric'> {
  before: Side;
  after: Side;
  finished: ReportExperiment[];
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

function compared({ evaluationKey, spec, result }: ReportExperiment, added?: ScoreName): ComparedRun {
  const { scores } = result!;
  const run = {
    evaluationKey,
    seed: spec.seed,
    scores: metricsIn(scores).map((name) => scores[name]!.score),
  };
  return added ? { ...run, digest: scores[added]!.digest } : run;
}

/** With no runs before, it asks for the interval of the score itself. The five share one request. */
export function requestFor(
  before: readonly ReportExperiment[],
  after: readonly ReportExperiment[],
  subset: string | null,
  metric: ScoreName,
): ComparisonRequest {
  const added = isCounted(metric) ? undefined : metric;
  const chosen = (name: string): ComparisonRequest['subset'] => {
    if (isBuiltInSubset(name)) return name;
    const { indexes, digest } = after[0]!.columnSubsets![name]!;
    return { indexes, digest };
  };
  return comparisonRequest(
    before.map((run) => compared(run, added)),
    after.map((run) => compared(run, added)),
    subset === null ? null : chosen(subset),
    added,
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
  readonly #followers: (() => void)[] = [];

  constructor(subset: string | null) {
    this.#subset = subset;
  }

  /** One cell for each metric; empty until every condition has that score. */
  cells(
    baseline: readonly (Condition | undefined)[],
    system: readonly (Condition | undefined)[],
    metrics: readonly ScoreName[],
  ): Cell[] {
    let ofFive: Pairing | null | undefined;
    return metrics.map((metric) => {
      const pairing = isCounted(metric)
        ? (ofFive ??= this.#pair(baseline, system, metric))
        : this.#pair(baseline, system, metric);
      if (!pairing) return EMPTY;
      const { before, after, finished, ...entry } = pairing;
      const scoreOf = (side: Side): number =>
        mean(side.map((runs) => mean(runs.map((run) => scoresIn(run, this.#subset)![metric]?.score ?? NaN))));
      const value = scoreOf(after) - scoreOf(before);
      if (Number.isNaN(value)) return EMPTY;
      const behind = behindCell(finished, metric, this.#subset);
      const cell: CellOf<'gain'> = { kind: 'gain', value, test: null, ...behind };
      this.#entries.push({ cell, metric, ...entry });
      return cell;
    });
  }

  /** For what is made of gains, since only its test tells a rating's gain on the rows that both sides have. */
  onceTested(follow: () => void): void {
    this.#followers.push(follow);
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
    this.#entries.forEach(({ cell, seeds, metric }, at) => {
      const test = tests[at];
      if (!test) return;
      cell.test!.pairsSeeds = seeds === null;
      if (isRating(metric)) Object.assign(cell, { value: test.gain, rows: test.rows });
    });
    for (const follow of this.#followers) follow();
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

  #pair(
    baseline: readonly (Condition | undefined)[],
    system: readonly (Condition | undefined)[],
    metric: ScoreName,
  ): Pairing | null {
    const finishedOf = (conditions: typeof baseline): Side =>
      conditions.map((one) => one?.runs.filter((run) => scoresIn(run, this.#subset)) ?? []);
    const sides = [finishedOf(baseline), finishedOf(system)];
    const having = (runs: ReportExperiment[]): ReportExperiment[] =>
      runs.filter((run) => scoresIn(run, this.#subset)![metric]);
    const [before, after] = (isCounted(metric) ? sides : sides.map((side) => side.map(having))) as [
      Side,
      Side,
    ];
    if ([before, after].some((side) => side.length === 0 || side.some((runs) => runs.length === 0)))
      return null;
    const [seedsBefore, seedsAfter] = [seedsOf(before.flat()), seedsOf(after.flat())];
    return {
      before,
      after,
      finished: sides.flat(2),
      key: this.#request(before, after, metric),
      seeds: seedsBefore === seedsAfter ? null : `${seedsAfter} over ${seedsBefore}`,
      confounded: confounders(before[0]![0]!, after[0]![0]!).join(', ') || null,
    };
  }

  #request(before: Side, after: Side, metric: ScoreName): string | null {
    const firsts = [...before, ...after].map((runs) => runs[0]!);
    const differ =
      varies(firsts, 'testDataset') ||
      varies(firsts, 'testLimit') ||
      (isCounted(metric) && varies(firsts, 'chrfWordOrder'));
    if (differ || !isBalanced(before) || !isBalanced(after)) return null;
    const request = requestFor(before.flat(), after.flat(), this.#subset, metric);
    this.#requests.set(request.key, request);
    return request.key;
  }
}
