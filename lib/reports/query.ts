import { z } from 'zod';
import { SUBSET_NAMES } from '../domain/results.ts';
import { likelyMeaningOf } from '../domain/setting-names.ts';
import { SETTING_NAMES, type SettingName, namesWhere } from '../domain/spec.ts';
import { AUTOMATIC_NAMES, type ScoreName, withoutNumber } from '../metrics/descriptions.ts';
import { InvalidInputError } from '../platform/errors.ts';
import { guessOrStop, nearest } from '../platform/guess.ts';
import { label } from '../platform/validation.ts';

export const TABLE_NAMES = [
  'datasets',
  'examples',
  'systems',
  'masking',
  'fractions',
  'correction',
  'subsets',
  'custom',
  'leaderboard',
  'ratings',
] as const;

export type TableName = (typeof TABLE_NAMES)[number];

export const TABLE_OPTIONS = {
  metric: `Metrics to show, separated by commas: ${AUTOMATIC_NAMES.join(', ')}, or a rating's name`,
  aggregate: 'How a cell sums up its seeds: mean (the default) or median',
  subset: `Score only some test rows: ${SUBSET_NAMES.join(', ')}, or COLUMN=VALUE. For subsets: a COLUMN`,
  where: 'Keep only some experiments, as in trainFraction=1,protocol=standard',
  best: 'Settings to choose on the validation set by the first metric, as in learningRate,epochs',
  rows: 'For custom: the settings that name a row. For leaderboard: those that make a system, besides the model',
  columns: 'For custom: the settings that name a column',
  baseline: 'What gains are over: a model for systems, a value of the first column setting for custom',
} as const;

const text = (name: keyof typeof TABLE_OPTIONS): z.ZodOptional<z.ZodString> =>
  label(2000).optional().describe(TABLE_OPTIONS[name]);

/** Lists are text with commas, so that a URL and a command line spell them alike. */
export const tableQuerySchema = z.strictObject({
  metric: text('metric'),
  aggregate: z.enum(['mean', 'median']).optional().describe(TABLE_OPTIONS.aggregate),
  subset: z.string().optional().describe(TABLE_OPTIONS.subset),
  where: text('where'),
  best: text('best'),
  rows: text('rows'),
  columns: text('columns'),
  baseline: text('baseline'),
});

export type TableQuery = z.infer<typeof tableQuerySchema>;

export interface Options {
  metrics: ScoreName[];
  aggregate: 'mean' | 'median';
  subset: string | null;
  /** Any of a setting's values will do. */
  where: Map<SettingName, string[]>;
  best: SettingName[];
  rows: SettingName[];
  columns: SettingName[];
  baseline: string | null;
}

function itemsOf(list = ''): string[] {
  return [...new Set(list.split(',').map((item) => item.trim()))].filter(Boolean);
}

function known<Name extends string>(option: string, item: string, names: readonly Name[]): Name {
  if (names.includes(item as Name)) return item as Name;
  const meant = option === 'metric' ? nearest(item, names) : likelyMeaningOf(item)?.setting;
  throw new InvalidInputError(
    `${option} cannot be ${JSON.stringify(item)}${guessOrStop(names.find((name) => name === meant))} ` +
      `It takes ${names.join(', ')}`,
  );
}

export function parseWhere(where: string | undefined): Options['where'] {
  const wanted: Options['where'] = new Map();
  for (const item of itemsOf(where)) {
    const [, setting, value] = /^([^=]+)=(.+)$/.exec(item) ?? [];
    if (!setting || !value) {
      throw new InvalidInputError(`where takes setting=value pairs, not ${JSON.stringify(item)}`);
    }
    const name = known('a setting in where', setting.trim(), SETTING_NAMES);
    wanted.set(name, [...(wanted.get(name) ?? []), value.trim()]);
  }
  return wanted;
}

/** A metric that the results have by several models stands for each of them. */
function parseMetrics(list: string | undefined, added: readonly ScoreName[]): ScoreName[] {
  const names = [...new Set([...AUTOMATIC_NAMES, ...added])];
  const metrics = itemsOf(list).flatMap((item) => {
    const held = added.filter((name) => withoutNumber(name) === item);
    return held.length > 0 ? held : known('metric', item, names);
  });
  return [...new Set(metrics)];
}

/** `added` are the scores beyond the five that the results have. */
export function parseOptions(
  query: TableQuery,
  defaultMetrics: ScoreName[],
  added: readonly ScoreName[],
): Options {
  const list = <Name extends string>(option: keyof TableQuery, names: readonly Name[]): Name[] =>
    itemsOf(query[option]).map((item) => known(option, item, names));
  const metrics = parseMetrics(query.metric, added);
  const [rows, columns] = [list('rows', SETTING_NAMES), list('columns', SETTING_NAMES)];
  const twice = rows.find((name) => columns.includes(name));
  if (twice) throw new InvalidInputError(`${twice} cannot be in both rows and columns`);
  return {
    metrics: metrics.length > 0 ? metrics : defaultMetrics,
    aggregate: query.aggregate ?? 'mean',
    subset: query.subset || null,
    where: parseWhere(query.where),
    best: list(
      'best',
      namesWhere(({ role }) => role === 'tunable'),
    ),
    rows,
    columns,
    baseline: query.baseline ?? null,
  };
}
