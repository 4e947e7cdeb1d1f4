import { withoutPin } from '../../domain/dataset.ts';
import { defaultOf, isMoot, SETTING_NAMES, type SettingName } from '../../domain/spec.ts';
import { formatScore, isCounted } from '../../metrics/descriptions.ts';
import { InvalidInputError } from '../../platform/errors.ts';
import { counted, whole } from '../../platform/numbers.ts';
import { addedNotes } from '../added-scores.ts';
import {
  directionIn,
  directionOf,
  EMPTY,
  idsOf,
  metricLabel,
  numberCell,
  publishedCell,
  scoreCell,
  textCell,
} from '../cells.ts';
import { listed, varies, without } from '../conditions.ts';
import { Gains, sumCounts, type GainCounts } from '../gains.ts';
import { addedScoreCells, addIntervals } from '../intervals.ts';
import { describe, labelsOf } from '../layout.ts';
import { groupLetter, levelGroups } from '../level-groups.ts';
import { promptNotes, signatureNotes, subsetNote, warningsFor } from '../notes.ts';
import { PUBLISHED_CAVEAT, PUBLISHED_MODELS, publishedScore } from '../published.ts';
import type { Options } from '../query.ts';
import { BOARD_SETTINGS, boardsOf, type Board, type Standing } from '../standings.ts';
import type { Cell, Compare, Content, Part, ReportExperiment, Row } from '../types.ts';

/** Each two need a test, and twenty make 190. */
const MOST_GROUPED = 20;

interface Tested extends Board {
  /** By rank: each system's gain over the first. */
  gaps: Cell[];
  /** Of ranks. None while a test is missing. */
  groups: number[][];
  counts: GainCounts;
}

/** A board's tests are corrected among themselves, so that its groups do not depend on other boards. */
async function test(board: Board, options: Options, compare: Compare): Promise<Tested> {
  const grouped = board.standings.slice(0, MOST_GROUPED);
  const gains = new Gains(options.subset);
  const pairs = grouped.flatMap((lower, second) =>
    grouped.slice(0, second).map((higher, first) => ({
      ranks: [first, second] as const,
      gain: gains.cells([higher.condition], [lower.condition], options.metrics.slice(0, 1))[0]!,
    })),
  );
  const [counts, pendingIntervals] = await Promise.all([
    gains.test(compare),
    addIntervals(
      board.standings.map(({ score }) => score),
      board.standings.flatMap(({ condition }) => condition.runs),
      compare,
    ),
  ]);
  const differing = pairs.filter(({ gain }) => gain.kind === 'gain' && gain.test && gain.test.p < 0.05);
  const complete = counts.pending + counts.untestable === 0 && grouped.length > 0;
  return {
    ...board,
    gaps: [EMPTY, ...pairs.filter(({ ranks }) => ranks[0] === 0).map(({ gain }) => gain)],
    groups: complete
      ? levelGroups(
          grouped.length,
          differing.map(({ ranks }) => ranks),
        )
      : [],
    counts: { ...counts, pending: counts.pending + pendingIntervals, confounded: [] },
  };
}

/** What sets the chosen setting apart from those that lost, and from what a reader would assume. */
function settingOf({ condition, tried }: Standing, { rows }: Options): string {
  const { spec } = condition;
  const names = without(SETTING_NAMES, 'model', 'seed', ...BOARD_SETTINGS, ...rows).filter((name) => {
    if (isMoot(name, spec)) return false;
    if (name === 'dataset' && [spec.testDataset, withoutPin(spec.testDataset)].includes(spec.dataset))
      return false;
    return name === 'masking' || varies(tried, name) || spec[name] !== defaultOf(name, spec);
  });
  return names.map((name) => `${name} ${labelsOf(condition, [name])[0]}`).join(', ');
}

function measuredRows({ standings, gaps, groups }: Tested, labels: SettingName[], options: Options): Row[] {
  return standings.map((standing, at) => {
    const { condition, score, tried, chosenOn } = standing;
    const letters = groups.flatMap((group, position) => (group.includes(at) ? groupLetter(position) : []));
    const rank = standings.findIndex((other) => other.score.value === score.value) + 1;
    return {
      labels: [...labelsOf(condition, labels), 'measured'],
      cells: [
        numberCell(rank, 'count'),
        letters.length > 0 ? textCell(letters.join(' ')) : EMPTY,
        score,
        gaps[at] ?? EMPTY,
        ...options.metrics.slice(1).map((metric) => scoreCell(condition, metric, options)),
        numberCell(tried.length, 'count', tried.length <= 100 ? idsOf(tried) : undefined),
        chosenOn ? textCell(chosenOn) : EMPTY,
        textCell(settingOf(standing, options)),
      ],
    };
  });
}

/** They have no predictions to test, and so no rank. */
function publishedRows({ spec }: Board, labels: SettingName[], { metrics, subset }: Options): Row[] {
  if (subset || spec.testLimit !== null || spec.testVariant !== 'raw') return [];
  const systems = PUBLISHED_MODELS.map((model) => ({
    model,
    scores: metrics.map((metric) => publishedScore(model, spec.testDataset, metric)),
  }));
  const first = systems[0]!.scores.findIndex((score) => score !== null);
  if (first < 0) return [];
  return systems
    .sort((one, other) => directionOf(metrics[first]!) * (other.scores[first]! - one.scores[first]!))
    .map(({ model, scores }) => {
      const [ranked, ...others] = scores.map((score) => publishedCell(score, 'score'));
      return {
        labels: [...labels.map((name) => (name === 'model' ? model : '')), 'published'],
        cells: [EMPTY, EMPTY, ranked!, EMPTY, ...others, EMPTY, EMPTY, EMPTY],
      };
    });
}

function partOf(board: Tested, labels: SettingName[], options: Options): Part {
  const [ranked, ...others] = options.metrics.map((metric) => metricLabel(metric, [board]));
  return {
    title: board.title,
    labels: [...labels, 'source'],
    columns: ['rank', 'group', ranked!, 'gap to first', ...others, 'settings tried', 'chosen on', 'setting'],
    rows: [...measuredRows(board, labels, options), ...publishedRows(board, labels, options)],
  };
}

function verdictOf({ title, standings, groups }: Tested, labels: SettingName[]): string[] {
  if (standings.length < 2 || groups.length === 0) return [];
  const nameOf = (rank: number): string => {
    const { condition } = standings[rank]!;
    return condition.spec.model + (labels.length > 1 ? ` (${describe(condition, labels.slice(1))})` : '');
  };
  const level = groups.flatMap((group, position) =>
    group.length < 2
      ? []
      : `${group.slice(0, -1).map(nameOf).join(', ')} and ${nameOf(group.at(-1)!)} are level (${groupLetter(position)})`,
  );
  const lead = groups[0]!.length === 1 ? [`${nameOf(0)} is ahead of all others`] : [];
  return [
    `${title}: ${[...lead, ...(level.length > 0 ? [listed(level, '; ')] : ['no two systems are level'])].join('; ')}.`,
  ];
}

/** "Level" reads as "close", which it is not where the test has next to no power. */
function twoSeedsWarning({ title, standings, groups }: Tested): string | false {
  const pairs = groups.flatMap((group) =>
    group.flatMap((lower, at) =>
      group.slice(0, at).map((higher) => [standings[higher]!, standings[lower]!] as const),
    ),
  );
  const gapOf = ([higher, lower]: (typeof pairs)[number]): number =>
    Math.abs(higher.score.value! - lower.score.value!);
  const [widest] = pairs
    .filter((pair) => pair.some(({ score }) => score.n === 2))
    .sort((first, second) => gapOf(second) - gapOf(first));
  return (
    widest !== undefined &&
    `Two seeds can tell little apart: on ${title}, ${widest.map(({ condition }) => condition.spec.model).join(' and ')} ` +
      `count as level at a gap of ${formatScore(widest[0].score.metric!, gapOf(widest))}. Run a third seed.`
  );
}

/** A board without them would pass for one that they are not good enough for. */
function unrankedWarning(boards: readonly Board[], { metrics: [metric] }: Options): string | false {
  if (isCounted(metric!)) return false;
  const models = boards.flatMap(({ conditions, standings }) =>
    conditions
      .filter(({ runs }) => runs.some(({ result }) => result))
      .map(({ spec }) => spec.model)
      .filter((model) => !standings.some(({ condition }) => condition.spec.model === model)),
  );
  return (
    models.length > 0 &&
    `Not ranked, for lack of ${metricLabel(metric!, [])}: ${listed([...new Set(models)])}.`
  );
}

function cautions(boards: readonly Tested[], parts: readonly Part[]): (string | false)[] {
  const flattered = boards.flatMap(({ standings }) =>
    standings.filter(({ chosenOn }) => chosenOn === 'test'),
  );
  const names = new Set(
    flattered.map(({ condition, tried }) => `${condition.spec.model}, best of ${whole(tried.length)}`),
  );
  return [
    flattered.length > 0 &&
      `A setting that is chosen by its test score is flattered, and no interval or group allows for that: ${listed([...names], '; ')}. ` +
        'With one validation set for all its settings, a system is chosen on that.',
    ...boards.map(twoSeedsWarning),
    boards.some(({ standings }) => standings.length > MOST_GROUPED) &&
      `Only the first ${MOST_GROUPED} systems of a board are tested against each other.`,
    parts.some(({ rows }) => rows.some(({ labels }) => labels.at(-1) === 'published')) && PUBLISHED_CAVEAT,
  ];
}

export async function leaderboard(
  experiments: readonly ReportExperiment[],
  options: Options,
  compare: Compare,
): Promise<Content & { pending: number }> {
  const misplaced = options.rows.find((name) => name === 'seed' || BOARD_SETTINGS.includes(name));
  if (misplaced)
    throw new InvalidInputError(
      `${misplaced} does not make a system, so a leaderboard does not take it in rows`,
    );
  const labels: SettingName[] = ['model', ...without(options.rows, 'model')];
  const all = boardsOf(experiments, options);
  const ranked = all.filter(({ standings }) => standings.length > 0);
  const boards = await Promise.all(ranked.map((board) => test(board, options, compare)));
  const parts = boards.map((board) => partOf(board, labels, options));
  const metric = options.metrics[0]!;
  const others = addedScoreCells(parts).filter((cell) => cell.metric !== metric);
  const counts = sumCounts(boards.map((board) => board.counts));
  counts.pending += await addIntervals(others, experiments, compare);
  const shown = boards.flatMap(({ standings }) => standings.map(({ condition }) => condition));
  const notes = [
    ...boards.flatMap((board) => verdictOf(board, labels)),
    `A score is the mean ± sd over n seeds, and ${metricLabel(metric, shown)} has its 95% interval over sentences and seeds.` +
      (directionIn(metric, shown) < 0 ? ' Lower is better.' : ''),
    counts.all > 0 &&
      'Systems that share a letter are level: their test does not tell them apart at p<0.05, which does not show that they are equal. ' +
        'Each two systems of a board are tested on the same sentences, corrected for all its pairs (Bonferroni, Holm).',
    `Settings tried are counted among the ${counted(experiments.length, 'experiment')} that were asked for, seeds aside.`,
    options.subset && subsetNote(options.subset),
    ...addedNotes(shown, options.metrics),
    ...promptNotes(shown),
    ...signatureNotes(shown, options),
  ];
  const warnings = [
    ...warningsFor(
      shown,
      options,
      counts,
      all.flatMap(({ conditions }) => conditions),
    ),
    unrankedWarning(all, options),
    ...cautions(boards, parts),
  ];
  return {
    title: 'Leaderboard',
    parts,
    warnings: warnings.filter((text) => typeof text === 'string'),
    notes:
      parts.length === 0
        ? [`No experiment has ${isCounted(metric) ? 'a score' : metricLabel(metric, [])} yet.`]
        : notes.filter((text) => typeof text === 'string'),
    pending: counts.pending,
  };
}
