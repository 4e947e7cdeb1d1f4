import type { Curves, DryRun, Experiment } from '../../lib/client/index.ts';
import {
  workOf,
  describeCounts,
  describeKeptEpoch,
  describeProgress,
  describeSharing,
  distinguishing,
  duration,
} from '../../lib/client/wording.ts';
import { isMoot, SETTING_NAMES, type SettingName, type Spec, trainsNothing } from '../../lib/domain/spec.ts';
import { METRIC_NAMES, type Scores, metricsIn } from '../../lib/metrics/scores.ts';
import { metricLabel } from '../../lib/reports/cells.ts';
import { curveLabel, curveWarning, describeCurveBasis } from '../../lib/reports/curve-wording.ts';
import { share } from '../../lib/reports/formats/grid.ts';
import { columns } from './output.ts';

function valuesOf(spec: Spec, names: SettingName[]): Spec[SettingName][] {
  return names.map((name) => (isMoot(name, spec) ? null : spec[name]));
}

export function describeDryRun(plan: DryRun): string {
  const { name, cells, counts, secondsLeft, warnings } = plan;
  const names = distinguishing(cells.map(({ spec }) => spec));
  const rows = workOf(plan).map((work, at) => [...valuesOf(cells[at]!.spec, names), work]);
  const time =
    secondsLeft === null
      ? 'no time estimate until each model has run once'
      : `about ${duration(secondsLeft)}`;
  return [
    columns([[...names, 'work'], ...rows]),
    '',
    `${name}: ${describeCounts(counts)}; ${time}`,
    ...[describeSharing(plan) ?? []].flat(),
    ...warnings.map((warning) => `warning: ${warning}`),
  ].join('\n');
}

function statusOf({ status, provenance }: Pick<Experiment, 'status' | 'provenance'>): string {
  return provenance.imported ? `${status} (imported)` : status;
}

export function describeExperiments(experiments: Experiment[]): string {
  if (experiments.length === 0) return 'No experiments.';
  const names = distinguishing(experiments.map(({ spec }) => spec));
  const rows = experiments.map(({ id, spec, status, provenance, scores, error, progress, waitingReason }) => [
    id,
    ...valuesOf(spec, names),
    statusOf({ status, provenance }),
    ...scoreRow(scores),
    error?.message.slice(0, 100) ?? waitingReason ?? (progress ? describeProgress(progress) : ''),
  ]);
  return [
    columns([['id', ...names, 'status', ...METRIC_NAMES, ''], ...rows]),
    ...experiments.flatMap(({ id, warnings }) => warnings.map((warning) => `warning: ${id}: ${warning}`)),
  ].join('\n');
}

function scoreRow(scores: Scores | null): (string | undefined)[] {
  return METRIC_NAMES.map((metric) => scores?.[metric]?.score.toFixed(2));
}

function timeTaken({ startedAt, endedAt }: Experiment['attempts'][number]): string | null {
  return endedAt && duration((Date.parse(endedAt) - Date.parse(startedAt)) / 1000);
}

function describeCurve({ scores, basis, keptEpoch }: Curves): string | null {
  if (!basis) return null;
  const hasLoss = scores.some(({ loss }) => loss !== undefined);
  const table = columns([
    ['epoch', 'split', ...METRIC_NAMES.map((name) => curveLabel(name, basis)), hasLoss ? 'loss' : '', ''],
    ...scores.map((point) => [
      point.epoch,
      point.split,
      ...scoreRow(point.scores),
      point.loss?.toFixed(4) ?? '',
      point.epoch === keptEpoch ? 'kept' : '',
    ]),
  ]);
  return [table, describeCurveBasis(basis), curveWarning(basis)].filter(Boolean).join('\n');
}

export function describeExperiment(experiment: Experiment & { curves: Curves }): string {
  const { id, sweepId, error, spec, scores, diagnostics, attempts, provenance } = experiment;
  const { subsets, training, curves, progress, waitingReason } = experiment;
  const state = error?.message ?? waitingReason ?? (progress && describeProgress(progress));
  const { trainData, validationData, testData, imported: _inTitle, ...versions } = provenance;
  const sections = {
    Scores:
      scores &&
      metricsIn(scores).map((name) => [name, scores[name]!.score.toFixed(2), scores[name]!.signature]),
    'Shares of the predictions':
      diagnostics &&
      Object.entries(diagnostics).map(([name, part]) => [name, part === null ? null : share(100 * part)]),
    Subsets: subsets && [
      ['', 'rows', ...METRIC_NAMES.map((name) => metricLabel(name, [experiment]))],
      ...Object.entries(subsets).map(([name, subset]) => [name, subset.rows, ...scoreRow(subset.scores)]),
    ],
    'Scores in training': describeCurve(curves),
    Training:
      training && (training.steps > 0 || !trainsNothing(spec))
        ? [
            ['examples', training.examples],
            ['steps', training.steps],
            ['seconds a step', training.secondsPerStep?.toPrecision(3)],
          ]
        : null,
    Settings: SETTING_NAMES.filter((name) => !isMoot(name, spec)).map((name) => [name, spec[name]]),
    Provenance: [
      ...Object.entries(versions),
      ['trainData', trainData.train],
      ...(validationData ? [['validationData', validationData.validation]] : []),
      ['testData', testData.test],
    ],
    Attempts: attempts.map((attempt) => [
      attempt.number,
      attempt.status,
      timeTaken(attempt),
      attempt.host,
      attempt.device,
      attempt.engine,
      attempt.error?.message ?? '',
    ]),
  };
  return [
    `${id} of ${sweepId}: ${statusOf(experiment)}${state ? `: ${state}` : ''}`,
    ...experiment.warnings.map((warning) => `warning: ${warning}`),
    ...[describeKeptEpoch(experiment) ?? []].flat(),
    ...Object.entries(sections).flatMap(([title, rows]) =>
      rows?.length
        ? `${title}\n${(typeof rows === 'string' ? rows : columns(rows)).replace(/^/gm, '  ')}`
        : [],
    ),
  ].join('\n\n');
}
