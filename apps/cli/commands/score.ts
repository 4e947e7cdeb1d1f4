import { InvalidArgumentError, Option, type Command } from 'commander';
import { describeReading } from '../../../lib/client/wording.ts';
import { readExamples, refuseFile, type NamedSource } from '../../../lib/datasets/readers/examples.ts';
import { unpacked } from '../../../lib/datasets/readers/parquet.ts';
import { SETTINGS } from '../../../lib/domain/settings.ts';
import { PROTOCOLS } from '../../../lib/domain/spec.ts';
import { ENGINE_HELP } from '../../../lib/engine/runtime/engines.ts';
import { findMistakes } from '../../../lib/evaluation/mistakes/index.ts';
import { isModelMetric } from '../../../lib/metrics/descriptions.ts';
import { MODEL_METRIC_NAMES, type ModelMetricName } from '../../../lib/metrics/model-metrics.ts';
import { score, type ScoreRequest, scoreRequestSchema } from '../../../lib/metrics/request.ts';
import { METRIC_NAMES, type MetricName, definitionOf } from '../../../lib/metrics/scores.ts';
import { InvalidInputError } from '../../../lib/platform/errors.ts';
import { whole } from '../../../lib/platform/numbers.ts';
import { validate } from '../../../lib/platform/validation.ts';
import { FILE_BYTES } from '../../../lib/protocol/uploads.ts';
import { readInput, readOptionsOf, wholeNumber, withReadFlags, type ReadFlags } from '../input.ts';
import type { ModelScoreOptions, ScoreWithSentences } from '../model-scores.ts';
import { columns, note, printEither, withExamples, type JsonOption } from '../output.ts';

type Name = MetricName | ModelMetricName;
type Result = [Name, ScoreWithSentences];

const NAMES: readonly Name[] = [...METRIC_NAMES, ...MODEL_METRIC_NAMES];

interface ScoreOptions extends JsonOption, ReadFlags, ModelScoreOptions {
  metric?: Name[];
  option?: Record<string, unknown>;
  sentences?: boolean;
}

async function open(name: string): Promise<NamedSource> {
  const bytes = await readInput(name, FILE_BYTES.predictions);
  const source = await unpacked(bytes, FILE_BYTES.predictions).catch((error: unknown) =>
    refuseFile(name, error),
  );
  return { name, source };
}

function parseMetrics(text: string): Name[] {
  return text.split(',').map((given) => {
    const name = NAMES.find((known) => known.toLowerCase() === given.trim().toLowerCase());
    if (!name) throw new InvalidArgumentError(`The metrics are ${NAMES.join(', ')}.`);
    return name;
  });
}

function parseOption(text: string, earlier: Record<string, unknown> = {}): Record<string, unknown> {
  const [, name, value] = /^(\w+)=(.*)$/s.exec(text) ?? [];
  if (!name || value === undefined) throw new InvalidArgumentError('Write it as name=value.');
  return {
    ...earlier,
    [name]: /^(true|false|null|(0|[1-9]\d*)(\.\d+)?)$/.test(value) ? JSON.parse(value) : value,
  };
}

function checkOptions(metrics: readonly Name[], options: ScoreOptions): void {
  if (options.option && options.metric?.length !== 1)
    throw new InvalidInputError('--option needs exactly one --metric');
  if (options.option && isModelMetric(metrics[0]!))
    throw new InvalidInputError(`${metrics[0]} takes no --option; --help lists its flags`);
  if ((options.bertScoreModel ?? options.bertScoreLayer) !== undefined && !metrics.includes('bertScore'))
    throw new InvalidInputError('--bert-score-model and --bert-score-layer need --metric bertScore');
  if ((options.engine ?? options.device) !== undefined && !metrics.some(isModelMetric))
    throw new InvalidInputError(`--engine and --device need --metric ${MODEL_METRIC_NAMES.join(' or ')}`);
}

function sentenceColumns(results: readonly Result[]): string {
  const fields = results.flatMap(([name, { sentences, details }]) => [
    [name, ...sentences.map((value) => value.toFixed(2))],
    ...Object.keys(details?.[0] ?? {}).map((key) => [
      `p(${key})`,
      ...details!.map((row) => row[key]!.toFixed(3)),
    ]),
  ]);
  return columns(fields[0]!.map((_, line) => fields.map((field) => field[line])));
}

function printResults(results: readonly Result[], options: ScoreOptions): void {
  const hidden = options.sentences ? {} : { sentences: undefined, details: undefined };
  printEither(
    options,
    Object.fromEntries(results.map(([name, result]) => [name, { ...result, ...hidden }])),
    () =>
      options.sentences
        ? sentenceColumns(results)
        : columns(results.map(([name, result]) => [name, result.score.toFixed(2), result.signature])),
  );
  if (options.json) return;
  for (const [name, { flagged = {}, sentences }] of results) {
    for (const [flag, count] of Object.entries(flagged))
      note(`${name}: ${whole(count)} of ${whole(sentences.length)} ${flag}`);
  }
}

async function printScores(file: string, referenceFiles: string[], options: ScoreOptions): Promise<void> {
  const metrics = options.metric ?? METRIC_NAMES;
  checkOptions(metrics, options);
  const sources: NamedSource[] = [];
  for (const name of [file, ...referenceFiles]) sources.push(await open(name));
  const { rows, readings, warnings } = readExamples(sources[0]!, sources.slice(1), readOptionsOf(options));
  for (const [index, read] of readings.entries()) note(describeReading(sources[index]!.name, read));
  const checked = rows.map((row) => ({ ...row, references: row.references.filter((text) => text !== null) }));
  for (const warning of [...warnings, ...findMistakes(checked)]) note(`warning: ${warning}`);
  const examples = rows.map(({ hypothesis, references }) => ({ hypothesis, references }));
  const scores = new Map<string, ScoreWithSentences>();
  for (const metric of metrics.filter((name) => !isModelMetric(name)) as MetricName[]) {
    const chosen = {
      ...(definitionOf(metric).optionsFor?.(PROTOCOLS.standard) as object),
      ...options.option,
    };
    scores.set(metric, score({ metric, options: chosen, examples } as ScoreRequest));
  }
  const byModels = metrics.filter(isModelMetric);
  if (byModels.length > 0) {
    // The limits of the others hold for these too.
    validate(scoreRequestSchema, { metric: 'bleu', examples });
    const { scoreByModels } = await import('../model-scores.ts');
    const texts = checked.map(({ hypothesis, references }) => ({ hypothesis, references }));
    for (const [metric, result] of await scoreByModels(byModels, texts, options)) scores.set(metric, result);
  }
  printResults(
    metrics.map((metric) => [metric, scores.get(metric)!]),
    options,
  );
}

export function registerScore(program: Command): void {
  const command = program
    .command('score')
    .description('score hypotheses against references; needs no server')
    .argument('<hypotheses>', 'one a line, or records in JSON, CSV, TSV or Parquet; - is standard input')
    .argument('[references...]', 'lines or records too, such as a test split')
    .option(
      '--metric <names>',
      `some of ${NAMES.join(',')} (default: those that need no model, with chrf as chrF++)`,
      parseMetrics,
    )
    .option('--option <name=value>', "one of sacrebleu's options in camelCase; may be repeated", parseOption)
    .option(
      '--bert-score-model <model>',
      `a hub id or a folder (default: ${SETTINGS.bertScoreModel.default})`,
    )
    .option('--bert-score-layer <number>', "the layer that is compared (default: bert-score's)", wholeNumber)
    .option('--engine <name>', ENGINE_HELP)
    .addOption(
      new Option('--device <device>', 'for the models (default: auto)').choices(['auto', 'cpu', 'gpu']),
    )
    .option('--sentences', 'score each sentence too')
    .option('--json', 'print JSON')
    .action(printScores);
  withExamples(
    withReadFlags(command, 'prediction, reference or question'),
    'score outputs.txt references.txt',
    'score outputs.txt references.txt --metric bertScore,entailment --sentences',
    'score results.json test.jsonl --field model_response',
    'score predictions.jsonl --metric bleu --option tokenize=intl',
  );
}
