import type { Experiment, Prediction, PredictionQuery } from '../../../lib/client/index.ts';
import { OUTPUT_FLAGS } from '../../../lib/domain/results.ts';
import { SCORE_FLAG_NAMES, SCORE_FLAGS } from '../../../lib/metrics/descriptions.ts';

interface Flag {
  label: string;
  query: Partial<PredictionQuery>;
}

/** What may be amiss with a prediction, each with the filter that finds it. */
export const FLAGS = {
  cutShort: { label: 'cut short', query: { stopReason: 'length' } },
  answerMissing: { label: 'answer missing', query: { statesAnswer: false } },
  badPlaceholder: { label: 'bad placeholder', query: { badPlaceholder: true } },
  subjectLost: { label: 'subject lost', query: { keepsSubject: false } },
  unwritable: { label: 'unwritable reference', query: { unwritableReference: true } },
  damaged: { label: 'damaged', query: { damaged: true } },
  empty: { label: 'empty', query: { empty: true } },
  refused: { label: 'refused', query: { refused: true } },
  contradicted: { label: 'contradicted', query: { contradicted: true } },
  leaked: { label: 'question seen in training', query: { questionSeenInTraining: true } },
} satisfies Record<string, Flag>;

export type FlagName = keyof typeof FLAGS;

export const FLAG_NAMES = Object.keys(FLAGS) as FlagName[];

/** Where a flag was never looked for, finding none would say that there is none. */
export function flagsLookedFor({ diagnostics, scores }: Experiment): FlagName[] {
  const unknown: FlagName[] = [
    ...OUTPUT_FLAGS.filter((name) => diagnostics?.[name] === undefined),
    ...SCORE_FLAG_NAMES.filter((name) => !scores?.[SCORE_FLAGS[name]]),
  ];
  return FLAG_NAMES.filter((name) => !unknown.includes(name));
}

export function flagsOf({ flags, stopReason }: Prediction): FlagName[] {
  const facts: Record<string, unknown> = { ...flags, stopReason };
  return FLAG_NAMES.filter((name) =>
    Object.entries(FLAGS[name].query).every(([key, value]) => facts[key] === value),
  );
}
