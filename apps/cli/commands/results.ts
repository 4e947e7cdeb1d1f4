import { Option, type Command } from 'commander';
import {
  allItems,
  type Client,
  type FoundExperiment,
  type ResultFilter,
  type ResultQuery,
} from '../../../lib/client/index.ts';
import { namer } from '../../../lib/client/names.ts';
import { formatScore } from '../../../lib/metrics/descriptions.ts';
import { counted, whole } from '../../../lib/platform/numbers.ts';
import {
  FILTER_NAMES,
  RESULT_FORMATS,
  RESULT_ORDERS,
  type ResultFormat,
} from '../../../lib/protocol/results.ts';
import { metricLabel } from '../../../lib/reports/cells.ts';
import { mixedSignatures, scoreNamesOf } from '../../../lib/reports/score-wording.ts';
import { clientCommand, connected, type ServerOptions } from '../connection.ts';
import { filterIn, withFilters } from '../filters.ts';
import { wholeNumber } from '../input.ts';
import { columns, note, print, printEither } from '../output.ts';
import { asLines } from '../report.ts';

type ResultOptions = ServerOptions & Partial<ResultQuery> & { format: ResultFormat | 'text'; limit?: number };

const MOST_SWEEPS = 3;
const MOST_HINTS = 10;

function firstOf(names: string[], most: number): string {
  const shown = names.slice(0, most).join(', ');
  return names.length > most ? `${shown} and ${whole(names.length - most)} more` : shown;
}

function describeResults(results: FoundExperiment[]): string {
  const nameOf = namer(results);
  const metrics = scoreNamesOf(results);
  const headings = metrics.map((metric) => metricLabel(metric, results));
  const rows = results.map((result) => [
    result.id,
    nameOf(result),
    result.warnings.length > 0 ? `${result.status}, looks mistaken` : result.status,
    result.rows,
    ...metrics.map((metric, at) => {
      // Protocols differ in the word order of chrF.
      const own = result.scores?.[metric];
      const [score, label] = [own && formatScore(metric, own.score), metricLabel(metric, [result])];
      return score && label !== headings[at] ? `${score} (${label})` : score;
    }),
    firstOf(
      result.sweeps.map(({ name }) => name),
      MOST_SWEEPS,
    ),
  ]);
  return columns([['id', 'experiment', 'status', 'rows', ...headings, 'sweeps'], ...rows]);
}

/** A misspelt value finds nothing, so say which would find something. */
async function explainNone(client: Client, filter: ResultFilter): Promise<void> {
  const choices = await client.getResultChoices(filter);
  note('No results.');
  for (const name of FILTER_NAMES) {
    const labels = choices[name].map(({ label }) => label);
    if (name in filter && labels.length > 0) note(`--${name} finds some for ${firstOf(labels, MOST_HINTS)}`);
  }
}

async function printResults(client: Client, options: ResultOptions): Promise<void> {
  const { json, format, sort, reverse, limit } = options;
  const filter = filterIn(options);
  const query = { ...filter, sort, reverse };
  if (json || format === 'json')
    return printEither({ json: true }, await client.listResults({ ...query, limit }), String);
  if (format === 'csv') return print(asLines(await client.listResultsAs('csv', { ...query, limit })));
  const { items, total } =
    limit === undefined
      ? { items: await allItems((page) => client.findExperiments({ ...query, ...page })), total: 0 }
      : await client.findExperiments({ ...query, limit });
  if (items.length === 0) return explainNone(client, filter);
  print(describeResults(items));
  for (const warning of mixedSignatures(items)) note(`warning: ${warning}`);
  if (total > items.length) note(`The first ${whole(items.length)} of ${counted(total, 'result')}`);
}

export function registerResults(program: Command): void {
  const results = clientCommand(
    program,
    'results',
    'find the results of all sweeps',
    'results --dataset paraqa --protocol standard --sort bleu --limit 5',
    'results --model t5-base --model bart-base --tag paper --format csv > results.csv',
  )
    .option(
      '--sort <order>',
      `the newest sweep or the best score first: ${RESULT_ORDERS.join(', ')}, or a rating`,
    )
    .option('--reverse', 'the other way round')
    .option('--limit <number>', 'only the first so many', wholeNumber)
    .addOption(
      new Option('--format <format>', 'the format').choices(['text', ...RESULT_FORMATS]).default('text'),
    )
    .action(connected(printResults));
  withFilters(results);
}
