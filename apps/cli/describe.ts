import type { Curves, DryRun, Experiment } from '../../lib/client/index.ts';
import {
  workOf,
  describeCounts,
  describeKeptEpoch,
  describeProgress,
  describeRequests,
  describeSharing,
  distinguishing,
  duration,
} from '../../lib/client/wording.ts';
import type { EndpointUsage } from '../../lib/domain/endpoint.ts';
import { isMoot, SETTING_NAMES, type SettingName, type Spec, trainsNothing } from '../../lib/domain/spec.ts';
import {
  formatScore,
  isCounted,
  SCORE_FLAG_NAMES,
  type ScoreName,
  scoreNamesIn,
} from '../../lib/metrics/descriptions.ts';
import { METRIC_NAMES, type Scores } from '../../lib/metrics/scores.ts';
import { flaggedShare, lackOf, metricLabel } from '../../lib/reports/cells.ts';
import { curveLabel, curveWarning, describeCurveBasis } from '../../lib/reports/curve-wording.ts';
import { share } from '../../lib/reports/formats/grid.ts';
import { briefValue } from '../../lib/reports/long-text.ts';
import {
  mixedSignatures,
  remarksOn,
  scoreNamesOf,
  validationNamesOf,
} from '../../lib/reports/score-wording.ts';
import { columns } from './output.ts';
import { describeScorings } from './scorings.ts';

function valuesOf(spec: Spec, names: SettingName[]): Spec[SettingName][] {
  return names.map((name) => (isMoot(name, spec) ? null : briefValue(name, spec[name])));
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
    ...[describeRequests(plan) ?? []].flat(),
    ...warnings.map((warning) => `warning: ${warning}`),
  ].join('\n');
}

function statusOf({ status, provenance }: Pick<Experiment, 'status' | 'provenance'>): string {
  return provenance.imported ? `${status} (imported)` : status;
}

export function describeExperiments(experiments: Experiment[]): string {
  if (experiments.length === 0) return 'No experiments.';
  const names = distinguishing(experiments.map(({ spec }) => spec));
  const metrics = scoreNamesOf(experiments);
  const validated = validationNamesOf(experiments);
  const rows = experiments.map(
    ({ id, spec, scores, validation, error, progress, waitingReason, ...rest }) => [
      id,
      ...valuesOf(spec, names),
      statusOf(rest),
      ...scoreRow(scores, metrics),
      ...scoreRow(validation, validated),
      error?.message.slice(0, 100) ?? waitingReason ?? (progress ? describeProgress(progress) : ''),
    ],
  );
  const headings = [
    'id',
    ...names,
    'status',
    ...metrics,
    ...validated.map((name) => `validation.${name}`),
    '',
  ];
  return [
    columns([headings, ...rows]),
    ...mixedSignatures(experiments).map((warning) => `warning: ${warning}`),
    ...experiments.flatMap(({ id, warnings }) => warnings.map((warning) => `warning: ${id}: ${warning}`)),
  ].join('\n');
}

function scoreRow(scores: Scores | null, names: readonly ScoreName[]): (string | undefined)[] {
  return names.map((name) => scores?.[name] && formatScore(name, scores[name].score));
}

function describeScores(experiment: Experiment): (string | null)[][] {
  return scoreNamesOf([experiment]).map((name) => {
    const score = experiment.scores![name];
    if (!score) return [name, null, lackOf(name)];
    const remarks = isCounted(name) ? '' : ` (${remarksOn(name, score).join(', ')})`;
    return [name, formatScore(name, score.score), score.signature + remarks];
  });
}

function describeShares({ diagnostics, scores }: Experiment): (string | null)[][] {
  const flagged = SCORE_FLAG_NAMES.map((flag) => [flag, flaggedShare(scores, flag)] as const);
  return [...Object.entries(diagnostics ?? {}), ...flagged].flatMap(([name, part]) =>
    part === undefined ? [] : [[name, part === null ? null : share(100 * part)]],
  );
}

function describeUsage({
  models,
  requests,
  promptTokens,
  completionTokens,
}: EndpointUsage): (string | number | null)[][] {
  return [
    ['served model', models.join(', ') || null],
    ['requests', requests],
    ['prompt tokens', promptTokens],
    ['completion tokens', completionTokens],
  ];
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
      ...scoreRow(point.scores, METRIC_NAMES),
      point.loss?.toFixed(4) ?? '',
      point.epoch === keptEpoch ? 'kept' : '',
    ]),
  ]);
  return [table, describeCurveBasis(basis), curveWarning(basis)].filter(Boolean).join('\n');
}

export function describeExperiment(experiment: Experiment & { curves: Curves }): string {
  const { id, sweepId, error, spec, scores, attempts, provenance } = experiment;
  const { subsets, validation, training, curves, progress, waitingReason } = experiment;
  const state = error?.message ?? waitingReason ?? (progress && describeProgress(progress));
  const { trainData, validationData, testData, endpoint, imported: _inTitle, ...versions } = provenance;
  const metrics = scoreNamesIn([scores]);
  const sections = {
    Scores: scores && describeScores(experiment),
    'Shares of the predictions': describeShares(experiment),
    Subsets: subsets && [
      ['', 'rows', ...metrics.map((name) => metricLabel(name, [experiment]))],
      ...Object.entries(subsets).map(([name, subset]) => [
        name,
        subset.rows,
        ...scoreRow(subset.scores, metrics),
      ]),
      ...(validation ? [['validation', null, ...scoreRow(validation, metrics)]] : []),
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
    Settings: SETTING_NAMES.filter((name) => !isMoot(name, spec)).map((name) => [
      name,
      // Its line breaks matter.
      name === 'prompt' && spec.prompt !== null ? JSON.stringify(spec.prompt) : spec[name],
    ]),
    Provenance: [
      ...Object.entries(versions),
      ['trainData', trainData.train],
      ...(validationData ? [['validationData', validationData.validation]] : []),
      ['testData', testData.test],
      ...(endpoint ? describeUsage(endpoint) : []),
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
    ...describeScorings(experiment),
    ...experiment.warnings.map((warning) => `warning: ${warning}`),
    ...[describeKeptEpoch(experiment) ?? []].flat(),
    ...Object.entries(sections).flatMap(([title, rows]) =>
      rows?.length
        ? `${title}\n${(typeof rows === 'string' ? rows : columns(rows)).replace(/^/gm, '  ')}`
        : [],
    ),
  ].join('\n\n');
}
