// Measures how well each score tells right sentences from wrong ones: node dist/bench/meaning.js --help
import { writeFileSync } from 'node:fs';
import { Command, InvalidArgumentError, Option } from 'commander';
import { normalize } from '../lib/datasets/text.ts';
import { SETTINGS } from '../lib/domain/settings.ts';
import { PROTOCOLS } from '../lib/domain/spec.ts';
import { type DeviceKind, engineChoice } from '../lib/engine/runtime/engines.ts';
import { scoreOfRows } from '../lib/metrics/added.ts';
import type { ScoredExample } from '../lib/metrics/metric.ts';
import { MODEL_METRIC_NAMES, type ModelMetricName } from '../lib/metrics/model-metrics.ts';
import { scoreExamples, scoresOf, sentenceScore } from '../lib/metrics/scores.ts';
import { mean } from '../lib/metrics/summary.ts';
import { type Scored, scoreApart } from '../lib/models/scorers/apart.ts';
import { SCORERS } from '../lib/models/scorers/registry.ts';
import { meaningCases } from './meaning-cases.ts';
import { rowsOf } from './workload.ts';

interface Options {
  size: number;
  seed: number;
  device: DeviceKind;
  keepCase?: boolean;
  list?: boolean;
  out?: string;
}

function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

async function scoreBy(
  metric: ModelMetricName,
  examples: ScoredExample[],
  device: DeviceKind,
): Promise<Scored> {
  const settings = {
    metrics: [metric],
    bertScoreModel: SETTINGS.bertScoreModel.default,
    bertScoreLayer: null,
  };
  const identity = await SCORERS[metric].identify(settings);
  return scoreApart(
    { identity: { ...identity, revision: identity.revision! }, examples, engine: engineChoice(), device },
    {
      report: console.error,
      onProgress: (done) => process.stderr.write(`\r${metric}: ${done} of ${examples.length} `),
    },
  );
}

/** How often a right sentence outscores a wrong one, over all pairs of them, with ties as half. Chance is 50. */
const areaUnderCurve = (right: number[], wrong: number[]): number =>
  100 * mean(right.map((high) => mean(wrong.map((low) => (Math.sign(high - low) + 1) / 2))));

const line = (cells: readonly (string | number)[]): string =>
  `| ${cells.map((cell) => (typeof cell === 'number' ? cell.toFixed(1) : cell)).join(' | ')} |`;

const table = (headings: string[], rows: (string | number)[][]): string =>
  [headings, headings.map((_, at) => (at ? '-:' : '-')), ...rows].map(line).join('\n');

async function measure({ size, seed, device, keepCase, list, out }: Options): Promise<void> {
  // Nothing is tuned on these, so both splits serve.
  const bothSplits = async (name: string): ReturnType<typeof rowsOf> => [
    ...(await rowsOf(name, 'train')),
    ...(await rowsOf(name, 'test')),
  ];
  const byKind = meaningCases(
    { vquanda: await bothSplits('vquanda'), paraqa: await bothSplits('paraqa') },
    { size, seed },
  );
  const inCase = (text: string): string => (keepCase ? text : normalize(text));
  const cases = Object.entries(byKind).flatMap(([kind, examples]) =>
    examples.map(({ hypothesis, references }) => ({
      kind,
      hypothesis: inCase(hypothesis),
      references: references.map(inCase),
    })),
  );
  if (list)
    return cases.forEach(({ kind, hypothesis, references }) =>
      console.log([kind, ...references, hypothesis].join('\t')),
    );

  const { statistics } = scoreExamples(cases, PROTOCOLS.standard.chrfWordOrder);
  const scored = {} as Record<ModelMetricName, Scored>;
  for (const metric of MODEL_METRIC_NAMES) scored[metric] = await scoreBy(metric, cases, device);
  const rows = cases.map((one, at) => ({
    ...one,
    bleu: sentenceScore('bleu', statistics[at]!),
    meteor: sentenceScore('meteor', statistics[at]!),
    bertScore: scored.bertScore.rows[at]![0]!,
    entailment: scored.entailment.rows[at]!,
  }));
  if (out) writeFileSync(out, rows.map((row) => `${JSON.stringify(row)}\n`).join(''));

  const kinds = Object.keys(byKind);
  const ofKind = (kind: string): typeof rows => rows.filter((row) => row.kind === kind);
  const means = kinds.map((kind) => {
    const own = ofKind(kind);
    const { bleu, meteor } = scoresOf(statistics.filter((_, at) => cases[at]!.kind === kind));
    const { score, flagged } = scoreOfRows(
      { name: 'entailment', signature: '' },
      own.map((row) => row.entailment),
    )!;
    const bertScore = mean(own.map((row) => row.bertScore));
    return [
      kind,
      String(own.length),
      bleu.score,
      meteor.score,
      bertScore,
      score,
      (100 * flagged!.contradicted!) / own.length,
    ];
  });
  const valuesOf = (kind: string): number[][] =>
    ofKind(kind).map((row) => [row.bleu, row.meteor, row.bertScore, row.entailment[1]!]);
  const [right, ...wrong] = kinds.map(valuesOf);
  const areas = wrong.map((values, at) => [
    kinds[at + 1]!,
    ...values[0]!.map((_, metric) =>
      areaUnderCurve(
        right!.map((row) => row[metric]!),
        values.map((row) => row[metric]!),
      ),
    ),
  ]);
  console.error();
  console.log(table(['case', 'n', 'BLEU', 'METEOR', 'BERTScore', 'entailed', 'contradicted'], means));
  console.log(
    `\n${table(['a paraphrase outscores', 'BLEU', 'METEOR', 'BERTScore', 'p(entailment)'], areas)}\n`,
  );
  for (const metric of MODEL_METRIC_NAMES) console.log(`${metric}: ${scored[metric].signature}`);
}

await new Command('node dist/bench/meaning.js')
  .description("Scores wrong sentences, made by rule from VQuAnDa's references, beside ParaQA's paraphrases.")
  .option('--size <cases>', 'the most of each kind', positive, 100)
  .option('--seed <number>', 'of the sample', positive, 1)
  .option('--keep-case', 'do not lower-case them, as an experiment does by default')
  .addOption(new Option('--device <device>').choices(['cpu', 'gpu']).default('cpu'))
  .option('--list', 'only print the cases')
  .option('--out <file>', 'write each case with its scores, as JSON lines')
  .action(measure)
  .parseAsync();
