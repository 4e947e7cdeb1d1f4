import type { TestItem } from '../datasets/test-items.ts';
import type { Scored } from '../domain/attempt.ts';
import type { ModelOutput } from '../domain/example.ts';
import {
  type Diagnostics,
  type EvaluationResult,
  type Prediction,
  type PredictionFlags,
  IN_SUBSET,
  OUTPUT_FLAGS,
  SUBSET_NAMES,
  type ScoredPrediction,
} from '../domain/results.ts';
import type { ScoringSettings } from '../domain/spec.ts';
import { scoreExamples, scoresOf, sentenceScore } from '../metrics/scores.ts';
import { realize, type RealizeContext, withOutputFlags } from './realize.ts';

/** Among those that the question applies to. */
function share(answers: readonly (boolean | null | undefined)[]): number | null {
  const given = answers.filter((answer) => typeof answer === 'boolean');
  return given.length === 0 ? null : given.filter(Boolean).length / given.length;
}

function diagnose(predictions: readonly Prediction[]): Diagnostics {
  const flagged = (flag: keyof PredictionFlags): number | null =>
    share(predictions.map(({ flags }) => flags[flag]));
  const ofOutputs = OUTPUT_FLAGS.map((flag) => [flag, flagged(flag)] as const);
  return {
    truncated: share(predictions.map(({ stopReason }) => stopReason === 'length')) ?? 0,
    statesAnswer: flagged('statesAnswer') ?? 0,
    badPlaceholder: flagged('badPlaceholder'),
    keepsSubject: flagged('keepsSubject'),
    unwritableReference: flagged('unwritableReference') ?? 0,
    ...Object.fromEntries(ofOutputs.filter(([, part]) => part !== null)),
  };
}

function scoreSubsets(predictions: readonly ScoredPrediction[]): EvaluationResult['subsets'] {
  const subsets = SUBSET_NAMES.map((name) => {
    const statistics = predictions.filter(({ flags }) => IN_SUBSET[name](flags)).map((row) => row.statistics);
    return [name, { rows: statistics.length, scores: statistics.length === 0 ? null : scoresOf(statistics) }];
  });
  return Object.fromEntries(subsets) as EvaluationResult['subsets'];
}

/** All that follows from the scored text and the flags. `validation` is left for the caller. */
export function scorePredictions(
  rows: readonly Omit<Prediction, 'sentenceBleu'>[],
  chrfWordOrder: number,
): Scored {
  const { statistics, scores } = scoreExamples(rows, chrfWordOrder);
  const predictions = rows.map((row, place) => ({
    ...row,
    statistics: statistics[place]!,
    sentenceBleu: sentenceScore('sentenceBleu', statistics[place]!),
  }));
  const result = {
    rows: predictions.length,
    leakedQuestions: predictions.filter(({ flags }) => flags.questionSeenInTraining).length,
    scores,
    diagnostics: diagnose(predictions),
    subsets: scoreSubsets(predictions),
    validation: null,
  };
  return { result, predictions };
}

/** From one output for each item to what is stored of an evaluation. */
export function scoreOutputs(
  items: readonly TestItem[],
  outputs: readonly ModelOutput[],
  settings: ScoringSettings,
  context: RealizeContext,
): Scored {
  if (outputs.length !== items.length)
    throw new Error(`${outputs.length} outputs came for ${items.length} inputs`);
  const rows = items.map((item, place) => {
    const { index, question, answer } = item;
    const output = outputs[place]!;
    const realized = withOutputFlags(realize(item, output.template, settings, context), output);
    return { index, question, answer, ...realized, stopReason: output.stopReason };
  });
  return scorePredictions(rows, settings.chrfWordOrder);
}
