import { Argument, type Command } from 'commander';
import { allItems, type Client, type Corrections, type Dataset } from '../../../lib/client/index.ts';
import { describeReading, STATISTIC_LABELS } from '../../../lib/client/wording.ts';
import { DATASET_LIMITS } from '../../../lib/datasets/readers/limits.ts';
import {
  AWKWARD_KINDS,
  MAIN_SPLITS,
  type NumberedRow,
  SPLITS,
  type Split,
} from '../../../lib/domain/dataset.ts';
import { counted } from '../../../lib/platform/numbers.ts';
import type { RowQuery } from '../../../lib/protocol/datasets.ts';
import { clientCommand, patientFetch, withClient, type ServerOptions, connected } from '../connection.ts';
import { readInput, readOptionsOf, wholeNumber, withReadFlags, type ReadFlags } from '../input.ts';
import { columns, note, printEither } from '../output.ts';
import { describeReplacement, registerDatasetVersions } from './dataset-versions.ts';

function describeDataset(dataset: Dataset): string {
  const { name, credit, leakedQuestions, validationLeaks } = dataset;
  const splits = dataset.validation ? SPLITS : MAIN_SPLITS;
  const statistics = Object.entries(STATISTIC_LABELS).map(([key, label]) => [
    ...splits.map(
      (split) => dataset[split] && Number(dataset[split][key as keyof typeof STATISTIC_LABELS].toFixed(1)),
    ),
    label,
  ]);
  const awkward = Object.entries(AWKWARD_KINDS)
    .filter(([kind]) => splits.some((split) => dataset[split]?.awkward[kind]))
    .map(([kind, outcome]) => [...splits.map((split) => dataset[split]?.awkward[kind]), outcome]);
  const leaked = validationLeaks
    ? [
        [null, validationLeaks.train, leakedQuestions, 'questions that occur in the training split'],
        [null, validationLeaks.test, null, 'validation questions that occur in the test split'],
      ]
    : [[null, leakedQuestions, 'test questions that occur in the training split']];
  return `${name}${credit ? `: ${credit}` : ''}\n${columns([[...splits], ...statistics, ...leaked, ...awkward])}`;
}

function describeRows(rows: NumberedRow[]): string {
  const blocks = rows.map(({ row, question, answer, references, columns: others }) => {
    const sentences = references.map((text) => ['sentence', text]);
    const fields = [['question', question], ['answer', answer], ...sentences, ...Object.entries(others)];
    return `row ${row}\n${columns(fields)}`;
  });
  return blocks.join('\n\n') || 'No rows.';
}

function describeCorrections({ names, items }: Pick<Corrections, 'names' | 'items'>): string {
  const changes = items.map(({ split, row, question, before, after }) =>
    [
      `${split} row ${row}: ${question}`,
      ...before.map((text) => `- ${text}`),
      ...after.map((text) => `+ ${text}`),
    ].join('\n'),
  );
  const summary = columns([['name', 'rows'], ...names.map(({ name, rows }) => [name, rows])]);
  return [...changes, summary, `${counted(items.length, 'row')} changed`].join('\n\n');
}

async function printCorrections(
  client: Client,
  name: string,
  options: ServerOptions & { correctedNames?: number },
): Promise<void> {
  const { correctedNames } = options;
  const { names } = await client.listCorrections(name, { correctedNames, limit: 1 });
  const items = await allItems((page) => client.listCorrections(name, { ...page, correctedNames }));
  printEither(options, { names, items }, describeCorrections);
}

export function registerDatasets(program: Command): void {
  const datasets = program
    .command('datasets')
    .description('list, inspect, upload, restore and delete datasets');
  const split = (): Argument => new Argument('<split>').choices(SPLITS);

  clientCommand(datasets, 'list', 'list the built-in and the uploaded datasets', 'datasets list').action(
    async (options: ServerOptions) => {
      const items = await withClient(options, (client) => allItems((page) => client.listDatasets(page)));
      const rows = items.map(({ name, version, origin, owner, hashes, credit }) => [
        name,
        origin,
        SPLITS.filter((part) => hashes[part]).join(', '),
        owner,
        version,
        credit ?? '',
      ]);
      printEither(options, items, () => columns([['name', 'origin', 'splits', 'owner', 'version'], ...rows]));
    },
  );

  clientCommand(datasets, 'show <name>', 'print the statistics of a dataset', 'datasets show vquanda').action(
    connected(async (client, name: string, options: ServerOptions) =>
      printEither(options, await client.getDataset(name), describeDataset),
    ),
  );

  const uploading = clientCommand(
    datasets,
    'upload <name>',
    'upload or replace a split: JSON, JSON Lines, CSV, TSV or Parquet',
    'datasets upload mine train train.csv',
  );
  withReadFlags(uploading, 'question, answer, sentence, subject, relation or query')
    .addArgument(split())
    .argument('<file>')
    .action(async (name: string, part: Split, path: string, options: ServerOptions & ReadFlags) => {
      const file = await readInput(path, DATASET_LIMITS.bytes);
      const upload = await withClient(
        options,
        (client) => client.uploadSplit(name, part, file, readOptionsOf(options)),
        patientFetch,
      );
      note(describeReading(path, upload.read));
      for (const warning of upload.warnings) note(`warning: ${warning}`);
      printEither(
        options,
        upload,
        ({ rows }) =>
          `Stored ${counted(rows, 'row')} as the ${part} split of ${name}${describeReplacement(name, upload)}`,
      );
    });

  registerDatasetVersions(datasets);

  clientCommand(
    datasets,
    'rows <name>',
    'print rows of a split, as they were read',
    'datasets rows mine test --limit 5',
    'datasets rows mine@3f2a9c0d41be test --from 522',
  )
    .addArgument(split())
    .option('--limit <number>', 'how many', wholeNumber, 20)
    .option('--from <row>', 'start at this row, counted from 1', wholeNumber)
    .option('--search <text>', 'only those with this text in a field or a kept column')
    .option('--experiment <id>', 'only those that an experiment used, as it read them')
    .action(async (name: string, part: Split, options: ServerOptions & RowQuery) => {
      const { limit, from, search, experiment } = options;
      const { items } = await withClient(options, (client) =>
        client.listRows(name, part, { limit, from, search, experiment }),
      );
      printEither(options, items, describeRows);
    });

  clientCommand(
    datasets,
    'delete <name>',
    'delete an uploaded dataset that no sweep uses, with all its versions',
    'datasets delete mine',
  ).action(
    connected(async (client, name: string, options: ServerOptions) => {
      await client.deleteDataset(name);
      printEither(options, { name, deleted: true }, () => `Deleted the dataset ${name}`);
    }),
  );

  clientCommand(
    datasets,
    'corrections <name>',
    'print every row that the corrected variant changes',
    'datasets corrections vanilla-sample',
  )
    .option(
      '--corrected-names <number>',
      'how many hallucinated subjects to correct (default: 12)',
      wholeNumber,
    )
    .action(connected(printCorrections));
}
