import type { SplitStatistics } from '../domain/dataset.ts';
import type { Experiment } from '../domain/experiment.ts';
import type { Outlook, Progress } from '../domain/progress.ts';
import type { Reading } from '../domain/reading.ts';
import {
  type SettingName,
  type Spec,
  varyingSettings,
  DEFAULTS,
  defaultOf,
  trainsNothing,
} from '../domain/spec.ts';
import { isUploaded } from '../domain/upload.ts';
import { epochsBetweenPoints, watchedBy } from '../domain/watching.ts';
import { counted, whole } from '../platform/numbers.ts';
import type { SweepSummary, DryRun } from '../protocol/sweeps.ts';
import { briefValue } from '../reports/long-text.ts';

export function duration(seconds: number): string {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${(seconds / 3600).toFixed(1)} h` : `${(seconds / 86_400).toFixed(1)} days`;
}

/** The settings that tell these cells apart, without those that merely follow from another. */
export function distinguishing(specs: Spec[]): SettingName[] {
  const implied = (name: SettingName): boolean =>
    !(name in DEFAULTS) && specs.every((spec) => spec[name] === defaultOf(name, spec));
  const names = varyingSettings(specs).filter((name) => !implied(name));
  return names.length > 0 ? names : ['model', 'dataset'];
}

export function labelOf(spec: Spec, names: readonly SettingName[]): string {
  return names
    .map((name) =>
      name === 'model' || name === 'dataset' ? spec[name] : `${name}=${briefValue(name, spec[name])}`,
    )
    .join(' ');
}

export function describeCounts({ experiments, trainings, reused }: SweepSummary['counts']): string {
  return `${counted(experiments, 'experiment')}, ${counted(trainings, 'training')} (${reused} reused)`;
}

function tally(counts: Record<string, number> = {}): string {
  const present = Object.entries(counts).filter(([, count]) => count > 0);
  return present.map(([status, count]) => `${count} ${status}`).join(', ');
}

export function describeTally({ progress, scorings }: SweepSummary): string {
  const added = tally(scorings);
  return added ? `${tally(progress)}; added scores: ${added}` : tally(progress);
}

const standingStill = (seconds: number): string => `no progress for ${duration(seconds)}`;

/** Null where there is no estimate. */
export function describeOutlook({ secondsLeft, stalledSeconds }: Partial<Outlook>): string | null {
  if (typeof stalledSeconds === 'number') return `a run has made ${standingStill(stalledSeconds)}`;
  return secondsLeft ? `about ${duration(secondsLeft)} left` : null;
}

export function describeProgress(progress: Progress): string {
  const { phase, step, total, loss, message, secondsLeft, stalledSeconds } = progress;
  return [
    total > 0 ? `${phase} ${step}/${total}` : phase,
    typeof loss === 'number' && `loss ${loss.toFixed(3)}`,
    typeof secondsLeft === 'number' && `${duration(secondsLeft)} left`,
    typeof stalledSeconds === 'number' && standingStill(stalledSeconds),
    message,
  ]
    .filter(Boolean)
    .join(', ');
}

/** Why an output with the `stopReason` length is no whole sentence. */
export const describeCut = ({ maxNewTokens }: Pick<Spec, 'maxNewTokens'>): string =>
  `the model reached its cap, with maxNewTokens at ${maxNewTokens}`;

export function summarizeReading({ format, encoding, kept, dropped }: Reading): string {
  return `${format}${encoding ? ` (${encoding})` : ''}: ${counted(kept, 'row')} kept, ${whole(dropped)} dropped`;
}

/** Each field, with the columns that it came from and its text in the first row. */
export function fieldsRead({
  columns,
  firstRow,
}: Reading): { field: string; from: string[]; texts: string[] }[] {
  return [...new Set([...Object.keys(firstRow), ...Object.keys(columns)])].map((field) => ({
    field,
    from: columns[field] ?? [],
    texts: [firstRow[field] ?? []].flat(),
  }));
}

export function describeReading(file: string, read: Reading): string {
  const quoted = (texts: string[]): string =>
    texts.map((text) => JSON.stringify(text.length > 200 ? `${text.slice(0, 200)}…` : text)).join(', ');
  const [others, fate] = read.otherColumns
    ? [read.otherColumns, 'other columns, kept']
    : [read.unused, 'not used'];
  return [
    `Read ${file} as ${summarizeReading(read)}. The first:`,
    ...fieldsRead(read).map(
      ({ field, from, texts }) =>
        `  ${field}${from.length > 0 ? `, from ${quoted(from)}` : ''}: ${quoted(texts) || 'none'}`,
    ),
    ...(others.length > 0 ? [`  ${fate}: ${quoted(others)}`] : []),
  ].join('\n');
}

export const STATISTIC_LABELS = {
  rows: 'rows',
  distinctQuestions: 'distinct questions',
  distinctAnswers: 'distinct answers',
  references: 'sentences',
  maskableReferences: 'sentences that can be trained on',
  rowsWithSubject: 'rows with a subject',
  rowsWithRelation: 'rows with a relation',
  rowsWithQuery: 'rows with a query',
  meanQuestionWords: 'words in a question',
  meanAnswerWords: 'words in an answer',
  meanReferenceWords: 'words in a sentence',
} satisfies Partial<Record<keyof SplitStatistics, string>>;

/** What each cell of a dry run still costs. Of those that share a training, the first pays for it. */
export function workOf({ cells }: DryRun): string[] {
  const planned = new Set<string>();
  return cells.map(({ spec, trainingKey, reused, finished, inheritedEpochs }) => {
    if (finished) return 'done';
    const trains = !reused && !planned.has(trainingKey) && !isUploaded(spec.model) && !trainsNothing(spec);
    planned.add(trainingKey);
    if (!trains) return 'evaluate';
    return inheritedEpochs > 0 ? `train on from epoch ${inheritedEpochs}` : 'train';
  });
}

/** Null where no run goes on from another. */
export function describeSharing({ cells }: DryRun): string | null {
  const toTrain = cells.filter(({ spec, reused }) => !reused && !trainsNothing(spec));
  const runs = [...new Map(toTrain.map((cell) => [cell.trainingKey, cell])).values()];
  const separate = runs.reduce((sum, { spec }) => sum + spec.epochs, 0);
  const saved = runs.reduce((sum, { inheritedEpochs }) => sum + inheritedEpochs, 0);
  if (!saved) return null;
  return `Longer runs go on from shorter ones, which leaves ${whole(separate - saved)} of ${counted(separate, 'epoch')} to train.`;
}

/** Null where no endpoint would be asked. */
export function describeRequests({ requests }: DryRun): string | null {
  return requests ? `Up to ${counted(requests, 'request')} would go to endpoints.` : null;
}

/** Null unless `keepBest` or `patience` has had its say. */
export function describeKeptEpoch({ spec, training }: Pick<Experiment, 'spec' | 'training'>): string | null {
  if (!training?.keptEpoch) return null;
  const { keptEpoch, stoppedAfterEpoch } = training;
  const measure = `validation ${watchedBy(spec)}`;
  const kept = `Kept epoch ${keptEpoch}, ${spec.keepBest ? `the best by ${measure}` : 'the last'}.`;
  if (!stoppedAfterEpoch) return kept;
  return (
    `${kept} Stopped after epoch ${stoppedAfterEpoch} of ${spec.epochs}, ` +
    `when ${measure} had not improved for ${counted(spec.patience! * epochsBetweenPoints(spec)!, 'epoch')}.`
  );
}
