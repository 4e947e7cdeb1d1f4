import { Option, type Command } from 'commander';
import type { Prediction, PredictionFilter, PredictionQuery } from '../../../lib/client/index.ts';
import { OUTPUT_FLAGS, type OutputFlags } from '../../../lib/domain/results.ts';
import {
  describeScore,
  formatScore,
  SCORE_FLAG_NAMES,
  type ScoreFlag,
} from '../../../lib/metrics/descriptions.ts';
import { InvalidInputError } from '../../../lib/platform/errors.ts';
import { whole } from '../../../lib/platform/numbers.ts';
import { describePortion, type Downloads, savedName } from '../../../lib/reports/downloads.ts';
import { describeDetails } from '../../../lib/reports/score-wording.ts';
import { clientCommand, withClient, type ServerOptions } from '../connection.ts';
import { wholeNumber } from '../input.ts';
import { columns, note, printEither } from '../output.ts';
import { fileIn, requireEmpty, saveResponse } from '../save.ts';

interface FilterFlags
  extends ServerOptions, Pick<PredictionFilter, 'row' | 'search' | keyof OutputFlags | ScoreFlag> {
  cutShort?: boolean;
  answerMissing?: boolean;
}

/** The flags that mark a prediction, each of which is a filter under its own name. */
const MARKS = [...OUTPUT_FLAGS, ...SCORE_FLAG_NAMES];

function withFilterFlags(command: Command): Command {
  return command
    .option('--row <number>', 'only this row of the test split, from 1', wholeNumber)
    .option(
      '--search <text>',
      'only those with this text in the question, the answer, the output or a reference',
    )
    .option('--cut-short', 'only those that reached maxNewTokens')
    .option('--answer-missing', 'only those that do not state the answer')
    .option('--damaged', 'only those that lack characters which the vocabulary cannot write')
    .option('--empty', 'only those for which an endpoint wrote no sentence')
    .option('--refused', 'only those that an endpoint refused')
    .option('--contradicted', 'only those that the reference contradicts; it needs the score entailment');
}

function filterOf(flags: FilterFlags): PredictionFilter {
  const { row, search, cutShort, answerMissing } = flags;
  return {
    row,
    search,
    ...Object.fromEntries(MARKS.map((name) => [name, flags[name]])),
    stopReason: cutShort ? 'length' : undefined,
    statesAnswer: answerMissing ? false : undefined,
  };
}

function describePrediction(prediction: Prediction): string {
  const { row, sentenceBleu, stopReason, question, answer, hypothesis, references, flags } = prediction;
  const fields = [
    ['question', question],
    ['answer', answer],
    ['output', hypothesis],
    ...references.map((text) => ['reference', text]),
    ...Object.entries(prediction.scores ?? {}).map(([name, score]) => [
      describeScore(name).label,
      describeDetails(prediction.details?.[name]).join(', ') || formatScore(name, score),
    ]),
  ];
  const marks = [...(stopReason === 'length' ? ['cut short'] : []), ...MARKS.filter((name) => flags[name])];
  return `row ${row}  ${[`sentence BLEU ${sentenceBleu.toFixed(1)}`, ...marks].join(', ')}\n${columns(fields)}`;
}

function describeDownloads(downloads: Downloads, folder: string): string {
  const { files, commands, rows, allRows } = downloads;
  const names = files.map((file) => savedName(file, downloads)).join(', ');
  const scores = rows === allRows ? 'the stored scores' : 'the scores of these rows alone';
  return [
    `Wrote ${describePortion(downloads)} to ${folder}, as ${names}. There, this gives ${scores}:`,
    ...commands,
  ].join('\n  ');
}

async function show(
  id: string,
  options: FilterFlags & Pick<PredictionQuery, 'sort' | 'metric' | 'limit'>,
): Promise<void> {
  const { sort, metric, limit, json } = options;
  const filter = filterOf(options);
  await withClient(options, async (client) => {
    const { items, nextCursor } = await client.listPredictions(id, { ...filter, sort, metric, limit });
    printEither(options, items, () => items.map(describePrediction).join('\n\n') || 'No predictions.');
    if (json || items.length === 0) return;
    const portion = describePortion(await client.listDownloads(id, filter));
    note(`\n${portion}${nextCursor ? `; --limit shows more than these ${whole(items.length)}` : ''}`);
  });
}

async function download(
  id: string,
  folder: string,
  options: FilterFlags & { force?: boolean },
): Promise<void> {
  const filter = filterOf(options);
  await requireEmpty(folder, options.force);
  await withClient(options, async (client) => {
    const downloads = await client.listDownloads(id, filter);
    if (downloads.rows === 0) throw new InvalidInputError('no prediction matches, so nothing was written');
    for (const file of downloads.files)
      await saveResponse(await client.download(id, file, filter), fileIn(folder, savedName(file, downloads)));
    printEither(options, downloads, () => describeDownloads(downloads, folder));
  });
}

export function registerReading(predictions: Command): void {
  withFilterFlags(
    clientCommand(
      predictions,
      'show <experiment>',
      'print predictions',
      'predictions show EXPERIMENT --sort worst --answer-missing',
      'predictions show EXPERIMENT --contradicted --sort worst --metric entailment',
      'predictions show EXPERIMENT --row 522',
    ),
  )
    .addOption(
      new Option('--sort <order>', 'best and worst go by the metric')
        .choices(['index', 'best', 'worst'])
        .default('index'),
    )
    .option('--metric <metric>', 'any score of the experiment (default: sentenceBleu)')
    .option('--limit <number>', 'how many', wholeNumber, 20)
    .action(show);

  withFilterFlags(
    clientCommand(
      predictions,
      'download <experiment> <folder>',
      'save them as JSON Lines, and as text for sacrebleu',
      'predictions download EXPERIMENT out',
      'predictions download EXPERIMENT out --cut-short',
    ),
  )
    .option('--force', 'write into a folder that is not empty')
    .action(download);
}
