import { Argument, Option, type Command } from 'commander';
import {
  allItems,
  type Client,
  type Contrast,
  type ResultFilter,
  type Table,
  type TableFormat,
  type TableName,
  type TableQuery,
} from '../../../lib/client/index.ts';
import { namer } from '../../../lib/client/names.ts';
import { AUTOMATIC_NAMES } from '../../../lib/metrics/descriptions.ts';
import { InvalidInputError } from '../../../lib/platform/errors.ts';
import { TABLE_NAMES, TABLE_OPTIONS } from '../../../lib/reports/query.ts';
import { TABLE_FORMATS } from '../../../lib/reports/render.ts';
import { contrastTable } from '../../../lib/reports/tables/contrast.ts';
import { clientCommand, type ServerOptions, connected } from '../connection.ts';
import { filterIn, withFilters } from '../filters.ts';
import { wholeNumber } from '../input.ts';
import { note, printEither } from '../output.ts';
import { completeTable, suitableTables, tablesAsText, tablesOf } from '../report.ts';
import { sweepIdOf } from '../sweep-names.ts';
import { registerResults } from './results.ts';

type TableOptions = ServerOptions & TableQuery & ResultFilter & { format: TableFormat; all?: boolean };

const ANY_SCORE = `${AUTOMATIC_NAMES.join(', ')}, or a rating's name`;

const ONE_TABLE_FORMATS: TableFormat[] = ['csv', 'svg'];

const TABLE_OPTION_NAMES = Object.keys(TABLE_OPTIONS) as (keyof TableQuery)[];

function queryIn(options: TableOptions): TableQuery {
  return Object.fromEntries(
    TABLE_OPTION_NAMES.flatMap((name) => (name in options ? [[name, options[name]]] : [])),
  );
}

async function printOne({ json, format }: TableOptions, load: () => Promise<Table>): Promise<void> {
  printEither({ json: json || format === 'json' }, await completeTable(load), (table) =>
    tablesAsText([table], format),
  );
}

/** A lone word is a table of all sweeps, unless a sweep has that name and nothing else says which is meant. */
async function tableMeant(client: Client, word: string, across: boolean): Promise<TableName | undefined> {
  const name = TABLE_NAMES.find((one) => one === word);
  if (!name || across) return name;
  const sweeps = await allItems((page) => client.listSweeps(page));
  if (!sweeps.some((sweep) => sweep.name === word)) return name;
  note(`These are the tables of the sweep named ${word}. For the ${word} table of all sweeps, add --all`);
  return undefined;
}

async function printTable(
  client: Client,
  first: string | undefined,
  second: TableName | undefined,
  options: TableOptions,
): Promise<void> {
  const [filter, query] = [filterIn(options), queryIn(options)];
  const filtered = Object.keys(filter).length > 0;
  const alone = first && !second ? await tableMeant(client, first, filtered || !!options.all) : undefined;
  const [sweep, name] = alone ? [undefined, alone] : [first, second];
  if (sweep && (options.all || filter.sweep))
    throw new InvalidInputError(`${options.all ? '--all' : '--sweep'} cannot go with the sweep ${sweep}`);
  const id = sweep === undefined ? undefined : await sweepIdOf(client, sweep);
  const tables = tablesOf(client, id && !filtered ? id : { ...filter, ...(id && { sweep: id }) });
  if (name) return printOne(options, () => tables.get(name, query));
  const format = options.json ? 'json' : options.format;
  if (Object.keys(query).length > 0 || ONE_TABLE_FORMATS.includes(format))
    throw new InvalidInputError(`name the table that the options are for: ${TABLE_NAMES.join(', ')}`);
  printEither({ json: format === 'json' }, await suitableTables(tables), (all) => tablesAsText(all, format));
}

function printLeaderboard(client: Client, dataset: string, options: TableOptions): Promise<void> {
  return printOne(options, () =>
    client.getLeaderboard({ ...filterIn(options), ...queryIn(options), dataset }),
  );
}

function withTableOptions(
  command: Command,
  formats: readonly string[],
  helps: Record<string, string>,
): Command {
  command.addOption(new Option('--format <format>', 'the format').choices(formats).default('text'));
  for (const [name, help] of Object.entries(helps)) command.option(`--${name} <value>`, help);
  return command;
}

interface CompareOptions extends ServerOptions {
  metric?: Contrast['metric'];
  top: number;
}

async function printComparison(
  client: Client,
  baseline: string,
  system: string,
  options: CompareOptions,
): Promise<void> {
  const { metric, top } = options;
  const contrast = await client.compareExperiments(system, { baseline, metric, top });
  const [before, after] = await Promise.all([client.getExperiment(baseline), client.getExperiment(system)]);
  const nameOf = namer([before, after], []);
  const labels = { baseline: nameOf(before), system: nameOf(after) };
  printEither(options, contrast, () => tablesAsText([contrastTable(contrast, labels)]));
}

export function registerTables(program: Command): void {
  registerResults(program);

  const table = clientCommand(
    program,
    'table',
    'print a table of one sweep or across sweeps, or all that suit',
    'table SWEEP masking --format tex > masking.tex',
    'table SWEEP fractions --format svg > figure.svg',
    'table SWEEP custom --rows model --columns learningRate --metric bleu',
    'table systems --dataset paraqa --model t5-base --model bart-base --baseline bart-base',
  )
    .argument('[sweep]', 'an id or a name; leave it out for the results of all sweeps')
    .addArgument(new Argument('[name]', 'the table').choices(TABLE_NAMES))
    .option('--all', "of all sweeps, even where one has the table's name")
    .action(connected(printTable));
  withFilters(withTableOptions(table, TABLE_FORMATS, TABLE_OPTIONS));

  const leaderboard = clientCommand(
    program,
    'leaderboard <dataset>',
    'rank the systems on a test set, and say which are level',
    'leaderboard paraqa',
    'leaderboard vquanda --metric chrf --rows masking --protocol standard --format tex',
  ).action(connected(printLeaderboard));
  withTableOptions(
    leaderboard,
    TABLE_FORMATS.filter((format) => format !== 'svg'),
    {
      metric: `What to rank by: ${ANY_SCORE}`,
      subset: TABLE_OPTIONS.subset,
      rows: 'Settings that make a system besides its model, such as masking',
      where: TABLE_OPTIONS.where,
    },
  );
  withFilters(leaderboard, ['dataset', 'testDataset']);

  clientCommand(
    program,
    'compare <baseline> <experiment>',
    'compare two experiments sentence by sentence',
    'compare EXPERIMENT_A EXPERIMENT_B --metric chrf --top 10',
  )
    .option('--metric <metric>', `what wins and losses go by: ${ANY_SCORE} (default: sentenceBleu)`)
    .option('--top <number>', 'how many wins and losses to show', wholeNumber, 5)
    .action(connected(printComparison));
}
