import { isBuiltInSubset } from '../domain/results.ts';
import { type Spec, varyingSettings } from '../domain/spec.ts';
import type { ScoreName } from '../metrics/descriptions.ts';
import { InvalidInputError } from '../platform/errors.ts';
import { counted } from '../platform/numbers.ts';
import { addedNamesOf, tellMeasuresApart } from './added-scores.ts';
import { chooseBest } from './best.ts';
import { conditionsOf, listed, valueNamed } from './conditions.ts';
import { describeDatasets } from './described-data.ts';
import { Gains } from './gains.ts';
import { addedScoreCells, addIntervals } from './intervals.ts';
import { axesOf } from './layout.ts';
import { notesFor, warningsFor } from './notes.ts';
import { PAPER } from './published.ts';
import {
  parseOptions,
  parseWhere,
  TABLE_OPTIONS,
  type Options,
  type TableName,
  type TableQuery,
} from './query.ts';
import { withoutRepeats } from './repeats.ts';
import type { ScoreTable } from './sections.ts';
import { withoutIdleLimits } from './standings.ts';
import { correctionTable } from './tables/correction.ts';
import { customTable } from './tables/custom.ts';
import { datasetsTable, examplesTable } from './tables/datasets.ts';
import { fractionsTable } from './tables/fractions.ts';
import { leaderboard } from './tables/leaderboard.ts';
import { maskingTable } from './tables/masking.ts';
import { ratingsTable } from './tables/ratings.ts';
import { subsetsTable } from './tables/subsets.ts';
import { systemsTable } from './tables/systems.ts';
import type { Compare, Content, Part, ReportExperiment, Table, TableSource } from './types.ts';
import { tellVersionsApart, type VersionedSetting } from './versions.ts';

type Build = (
  experiments: readonly ReportExperiment[],
  options: Options,
  compare: Compare,
  split: readonly VersionedSetting[],
) => Promise<Content & { pending: number }>;

interface Definition {
  build: Build;
  /** Shown unless others are asked for. A table that has several also shows those that were added. */
  metrics: ScoreName[];
  options: (keyof TableQuery)[];
}

/** For a table whose gains are tested together. */
function ofScores(table: ScoreTable): Build {
  return async (experiments, options, compare, split) => {
    const seedsApart = [...options.rows, ...options.columns].includes('seed');
    const all = conditionsOf(experiments, seedsApart);
    const choice = options.best.length > 0 ? chooseBest(all, options, seedsApart) : null;
    const gains = new Gains(options.subset);
    const { conditions, layout, metrics, ...content } = table(choice?.conditions ?? all, {
      options,
      gains,
      split,
    });
    const shown = { ...options, metrics: metrics ?? options.metrics };
    // An interval is of a mean, and would be taken for the median's.
    const means = options.aggregate === 'mean' ? addedScoreCells(content.parts) : [];
    const [tested, intervals] = await Promise.all([
      gains.test(compare),
      addIntervals(means, experiments, compare),
    ]);
    const counts = { ...tested, pending: tested.pending + intervals };
    const axes = [...axesOf(layout), ...options.best];
    return {
      ...content,
      parts: choice ? [...content.parts, choice.part] : content.parts,
      warnings: [
        ...warningsFor(conditions, shown, counts),
        ...(choice?.warnings ?? []),
        ...(content.warnings ?? []),
      ],
      notes: [...(content.notes ?? []), ...notesFor(conditions, axes, shown, counts)],
      pending: counts.pending,
    };
  };
}

/** A lab may have hundreds of ratings. */
const MOST_UNASKED = 8;

const COMMON: Definition['options'] = ['metric', 'aggregate', 'subset', 'where', 'best'];

const SCORE_TABLES: Record<Exclude<TableName, 'datasets' | 'examples'>, Definition> = {
  systems: {
    build: ofScores(systemsTable),
    metrics: ['sentenceBleu', 'meteor'],
    options: [...COMMON, 'baseline'],
  },
  masking: { build: ofScores(maskingTable), metrics: ['bleu', 'chrf', 'ter'], options: COMMON },
  fractions: { build: ofScores(fractionsTable), metrics: ['bleu'], options: COMMON },
  correction: { build: ofScores(correctionTable), metrics: ['bleu'], options: COMMON },
  subsets: { build: ofScores(subsetsTable), metrics: ['bleu'], options: COMMON },
  custom: {
    build: ofScores(customTable),
    metrics: ['bleu'],
    options: [...COMMON, 'rows', 'columns', 'baseline'],
  },
  ratings: { build: ofScores(ratingsTable), metrics: [], options: ['metric', 'where'] },
  leaderboard: {
    build: leaderboard,
    metrics: ['bleu', 'sentenceBleu', 'meteor'],
    options: ['metric', 'subset', 'where', 'rows'],
  },
};

/** An option that is silently ignored would let a table pass for one that it is not. */
function refuseOthers(name: TableName, query: TableQuery): void {
  const allowed = name === 'datasets' || name === 'examples' ? [] : SCORE_TABLES[name].options;
  const given = (Object.keys(TABLE_OPTIONS) as (keyof TableQuery)[]).filter((option) => query[option]);
  const other = given.find((option) => !allowed.includes(option));
  if (other) throw new InvalidInputError(`the ${name} table does not take ${other}`);
  if (name === 'subsets' && query.subset && isBuiltInSubset(query.subset)) {
    throw new InvalidInputError(
      `the subsets table does not take subset ${query.subset}, which it shows anyway`,
    );
  }
}

function citesPaper({ rows }: Part): boolean {
  return rows.some(({ cells }) => cells.some((cell) => cell.kind === 'number' && cell.published));
}

export function tableOf(name: string, content: Content, pendingTests = 0): Table {
  const { title, warnings = [], notes = [], figure } = content;
  const parts = content.parts.filter(({ rows, columns }) => rows.length > 0 && columns.length > 0);
  const source = parts.some(citesPaper) ? [`† Published, not measured here: ${PAPER}.`] : [];
  const table: Table = {
    version: 1,
    name,
    title,
    parts,
    warnings,
    notes: [...source, ...notes],
    pendingTests,
  };
  return figure ? { ...table, figure } : table;
}

/** A value may be named as it was submitted, or by the label that its version has in the table. */
function selected(
  experiments: readonly ReportExperiment[],
  where: Options['where'],
): readonly ReportExperiment[] {
  if (where.size === 0) return experiments;
  const labelled = tellVersionsApart(experiments).experiments;
  const wanted = [...where].map(([name, texts]) => ({
    name,
    values: new Set(texts.map((text) => valueNamed([...experiments, ...labelled], name, text))),
  }));
  const kept = experiments.filter(({ spec }, at) =>
    wanted.every(({ name, values }) => values.has(spec[name]) || values.has(labelled[at]!.spec[name])),
  );
  if (kept.length === 0) throw new InvalidInputError('no experiment matches all of where');
  return kept;
}

/** The experiments that a table is made of, and the query that makes the same table of them alone. */
export function narrow(
  name: TableName,
  experiments: TableSource['experiments'],
  query: TableQuery,
): { experiments: TableSource['experiments']; query: TableQuery } {
  refuseOthers(name, query);
  const { where: _, ...others } = query;
  return { experiments: selected(experiments, parseWhere(query.where)), query: others };
}

/** The source has the oldest sweep's experiments first. */
export async function buildTable(
  name: TableName,
  source: TableSource,
  query: TableQuery = {},
): Promise<Table> {
  const told = tellVersionsApart(narrow(name, source.experiments, query).experiments);
  if (told.experiments.length === 0)
    return tableOf(name, { title: 'No results', parts: [], notes: ['No experiment matches.'] });
  if (name === 'datasets' || name === 'examples') {
    const content = (name === 'datasets' ? datasetsTable : examplesTable)(
      await describeDatasets(told.experiments, source.describe),
    );
    return tableOf(name, { ...content, warnings: [...told.reasons, ...(content.warnings ?? [])] });
  }
  const { build, metrics } = SCORE_TABLES[name];
  const apart = tellMeasuresApart(told.experiments);
  const { experiments, superseded } = withoutRepeats(
    name === 'leaderboard' ? withoutIdleLimits(apart) : apart,
  );
  const added = addedNamesOf(apart);
  const unasked = metrics.length > 1 && !query.metric ? added : [];
  const options = parseOptions(query, [...metrics, ...unasked.slice(0, MOST_UNASKED)], added);
  const {
    pending,
    warnings = [],
    notes = [],
    ...content
  } = await build(experiments, options, source.compare, told.split);
  const repeats =
    superseded > 0
      ? [`Left out for a newer one with the same settings and seed: ${counted(superseded, 'result')}.`]
      : [];
  const further = unasked.slice(MOST_UNASKED);
  const hidden = further.length > 0 ? [`Further scores, which metric shows: ${listed(further)}.`] : [];
  return tableOf(
    name,
    { ...content, warnings: [...told.reasons, ...warnings], notes: [...notes, ...repeats, ...hidden] },
    pending,
  );
}

/** The tables that compare what a sweep varies. The masking table also serves a sweep that varies none of it. */
export function tablesFor(specs: readonly Spec[]): TableName[] {
  const varying = varyingSettings(specs);
  const others = [
    varying.includes('model') && 'systems',
    varying.includes('trainFraction') && 'fractions',
    (varying.includes('trainVariant') || varying.includes('testVariant')) && 'correction',
  ] as const;
  return ['masking', ...others.filter((name) => name !== false)];
}
