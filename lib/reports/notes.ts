import { isBuiltInSubset } from '../domain/results.ts';
import { SETTING_NAMES, type SettingName, type Spec, defaultOf, isMoot } from '../domain/spec.ts';
import { aboutUpload } from '../domain/upload.ts';
import { isCounted } from '../metrics/descriptions.ts';
import { counted, whole } from '../platform/numbers.ts';
import { addedNotes, addedWarnings } from './added-scores.ts';
import { metricLabel, percentOf, scoresIn, directionIn } from './cells.ts';
import { groupBy, listed, valuesOf, varies, without, type Condition } from './conditions.ts';
import type { GainCounts } from './gains.ts';
import { describe, labelOfValue, labelsOf } from './layout.ts';
import { spellOut } from './long-text.ts';
import type { Options } from './query.ts';

const SUBSET_WORDS: Record<string, string> = {
  seenAnswers: 'whose answer occurs in training',
  unseenAnswers: 'whose answer does not occur in training',
  unleaked: 'whose question does not occur in training',
};

const MOST_SPELT_OUT = 12;

const SAMPLES: Record<string, string> = {
  sample: '"sample" is a small model-written set that ships with verbalab, not a benchmark.',
  'vanilla-sample': `"vanilla-sample" is a part of VANiLLa's test file, split anew; its scores are not VANiLLa's.`,
};

export function sampleWarnings(datasets: readonly string[]): string[] {
  return Object.keys(SAMPLES).flatMap((name) => (datasets.includes(name) ? [SAMPLES[name]!] : []));
}

/** A reader assumes this value unless told otherwise. */
function isImplied(name: SettingName, spec: Spec): boolean {
  return name !== 'protocol' && name !== 'masking' && spec[name] === defaultOf(name, spec);
}

function dependence(
  conditions: readonly Condition[],
  name: SettingName,
  axes: readonly SettingName[],
): string {
  const decide = (...causes: SettingName[]): boolean =>
    groupBy(conditions, causes).every((group) => !varies(group, name));
  const cause = axes.find((axis) => decide(axis));
  // As where one model is both prompted and fine-tuned.
  const beside = !cause && axes.includes('model') && axes.find((axis) => decide('model', axis));
  if (beside) {
    const cases = groupBy(conditions, ['model', beside]).map(
      ([first]) => `${labelsOf(first, [name])[0]} for ${describe(first, ['model', beside])}`,
    );
    return `${name} goes with model and ${beside}: ${listed(cases, '; ')}.`;
  }
  if (!cause)
    return `${name} differs between cells: ${listed(valuesOf(conditions, name).map((value) => labelOfValue(name, value)))}.`;
  const cases = groupBy(conditions, [cause]).map(
    ([first]) => `${labelsOf(first, [name])[0]} for ${labelsOf(first, [cause])[0]}`,
  );
  return `${name} goes with ${cause}: ${listed(cases)}.`;
}

/** States the settings that no row, column or title shows. Where nothing is trained, there is no recipe to state. */
function settingNotes(conditions: readonly Condition[], axes: readonly SettingName[]): string[] {
  const hidden = without(SETTING_NAMES, 'seed', ...axes)
    .map((name) => ({ name, having: conditions.filter(({ spec }) => !isMoot(name, spec)) }))
    .filter(({ name, having }) => having.some(({ spec }) => !isImplied(name, spec)));
  const constant = hidden.filter(({ name, having }) => !varies(having, name));
  const stated = (lead: string, settings: typeof hidden): string[] =>
    settings.length === 0
      ? []
      : [`${lead}: ${settings.map(({ name, having }) => describe(having[0]!, [name])).join(', ')}.`];
  return [
    ...stated(
      'Throughout',
      constant.filter(({ having }) => having.length === conditions.length),
    ),
    ...stated(
      'Where a model is trained',
      constant.filter(({ having }) => having.length < conditions.length),
    ),
    ...hidden
      .filter((one) => !constant.includes(one))
      .map(({ name, having }) => dependence(having, name, axes)),
  ];
}

/** Spells out what a label gives only the start of. */
export function promptNotes(conditions: readonly Condition[]): string[] {
  const prompts = valuesOf(conditions, 'prompt').filter((prompt) => prompt !== null);
  return prompts.slice(0, MOST_SPELT_OUT).map(spellOut);
}

export function signatureNotes(conditions: readonly Condition[], { metrics, subset }: Options): string[] {
  return metrics.flatMap((metric) => {
    const signed = new Map<string, Condition>();
    for (const condition of conditions) {
      for (const run of condition.runs) {
        const score = scoresIn(run, subset)?.[metric];
        if (score) signed.set(score.signature, condition);
        // The seeds of a condition share the signatures of the five.
        if (score && isCounted(metric)) break;
      }
    }
    return [...signed].map(([signature, condition]) => `${metricLabel(metric, [condition])}: ${signature}`);
  });
}

/** As in the table of subsets, which shows each value of the column. */
function isWholeColumn(conditions: readonly Condition[], subset: string): boolean {
  return (
    !isBuiltInSubset(subset) &&
    !conditions.some(({ runs }) => runs.some((run) => run.columnSubsets?.[subset]))
  );
}

export function subsetNote(subset: string): string {
  return `Scores cover only the test rows ${SUBSET_WORDS[subset] ?? `with ${subset}`}; diagnostics cover all rows.`;
}

export function notesFor(
  conditions: readonly Condition[],
  axes: readonly SettingName[],
  options: Options,
  gains: GainCounts,
): string[] {
  const { aggregate, subset, metrics } = options;
  const lower = metrics
    .filter((metric) => directionIn(metric, conditions) < 0)
    .map((metric) => ` A lower ${metricLabel(metric, conditions)} is better.`);
  return [
    `A score is the ${aggregate} ± sd over n seeds.${lower.join('')}`,
    ...addedNotes(conditions, metrics),
    subset && !isWholeColumn(conditions, subset) && subsetNote(subset),
    gains.all > 0 &&
      'A gain is a difference of means, with the 95% interval and the p-value of ' +
        (gains.otherSeeds.length > 0 ? 'a test on the same sentences' : 'a paired test') +
        (gains.all > 1
          ? `, corrected for the table's ${counted(gains.all, 'gain')} (Bonferroni, Holm).`
          : '.'),
    gains.borderline > 0 &&
      "An interval can span 0 beside p<0.05, because Bonferroni's correction is stricter than Holm's.",
    ...settingNotes(conditions, axes),
    ...promptNotes(conditions),
    ...signatureNotes(
      conditions,
      subset && isWholeColumn(conditions, subset) ? { ...options, subset: null } : options,
    ),
  ].filter((note) => typeof note === 'string');
}

function unfinishedWarning(conditions: readonly Condition[]): string | false {
  const runs = conditions.flatMap((condition) => condition.runs);
  const counts = (['failed', 'cancelled', 'running', 'queued'] as const)
    .map((status) => ({ status, count: runs.filter((run) => run.status === status).length }))
    .filter(({ count }) => count > 0)
    .map(({ status, count }) => `${whole(count)} ${status}`);
  const missing = whole(runs.filter((run) => run.status !== 'succeeded').length);
  return (
    counts.length > 0 &&
    `No score for ${missing} of ${counted(runs.length, 'experiment')}: ${counts.join(', ')}.`
  );
}

function importWarning(conditions: readonly Condition[]): string | false {
  const scored = conditions.flatMap(({ runs }) => runs.filter((run) => run.result));
  const imported = scored.filter((run) => run.imported).length;
  return (
    imported > 0 &&
    `Imported from an archive, and not computed here: ${whole(imported)} of ${counted(scored.length, 'result')}.`
  );
}

/** What the results say of their own predictions. A seed is named where a system's seeds differ in it. */
export function predictionWarnings(conditions: readonly Condition[]): string[] {
  const scored = conditions.flatMap(({ runs }) => runs.filter((run) => run.result));
  const warnings = groupBy(scored, ['model', 'testDataset']).flatMap((runs) =>
    runs.flatMap(({ spec: { model, testDataset, seed }, result }) =>
      (result!.warnings ?? []).map((warning) => {
        const isShared = runs.every((run) => run.result!.warnings?.includes(warning));
        return aboutUpload({ model, dataset: testDataset, seed: isShared ? null : seed }, warning);
      }),
    ),
  );
  return [...new Set(warnings)];
}

function leakWarnings(conditions: readonly Condition[]): string[] {
  return groupBy(conditions, ['dataset', 'testDataset', 'testLimit']).flatMap((group) => {
    const results = group.flatMap(({ runs }) => runs.flatMap((run) => run.result ?? []));
    const most = results.reduce((count, result) => Math.max(count, result.leakedQuestions), 0);
    if (most === 0) return [];
    const { dataset, testDataset } = group[0].spec;
    const least = results.reduce((count, result) => Math.min(count, result.leakedQuestions), most);
    return [
      `${least < most ? `${whole(least)} to ` : ''}${whole(most)} of ${counted(results[0]!.rows, 'test question')} ` +
        `of ${testDataset} also occur in the rows of ${dataset} that were trained on` +
        `${least < most ? ', which differ between runs' : ''}; the subset "unleaked" leaves them out.`,
    ];
  });
}

function truncationWarning(conditions: readonly Condition[]): string | false {
  const most = conditions.reduce((share, one) => Math.max(share, percentOf(one, 'truncated') || 0), 0);
  return (
    most >= 1 &&
    `Up to ${most.toFixed(1)}% of a cell's outputs were cut short at maxNewTokens, so a gain may only reflect length.`
  );
}

/** `candidates` are all that could have been shown. */
export function warningsFor(
  conditions: readonly Condition[],
  { metrics }: Options,
  gains: GainCounts,
  candidates = conditions,
): string[] {
  return [
    unfinishedWarning(candidates),
    ...addedWarnings(candidates, metrics),
    importWarning(conditions),
    ...predictionWarnings(conditions),
    ...sampleWarnings([...valuesOf(conditions, 'dataset'), ...valuesOf(conditions, 'testDataset')]),
    ...leakWarnings(conditions),
    truncationWarning(conditions),
    gains.oneSeed > 0 &&
      `With one seed on a side, the test of ${counted(gains.oneSeed, 'gain')} leaves out that side's luck in training.`,
    gains.otherSeeds.length > 0 &&
      `The seeds differ between the sides of ${counted(gains.otherSeeds.length, 'gain')} ` +
        `(${listed([...new Set(gains.otherSeeds)], '; ', 3)}), so each side's seeds count as a sample of its own.`,
    gains.confounded.length > 0 &&
      `The sides of ${counted(gains.confounded.length, 'gain')} differ in more than one setting ` +
        `(${listed([...new Set(gains.confounded)], '; ', 3)}), so any of them may be the cause.`,
    gains.untestable > 0 &&
      `No test is possible for ${counted(gains.untestable, 'gain')}: the runs differ in their test rows, ` +
        'their chrF order or their finished seeds, or have under two rows in common.',
    gains.pending > 0 &&
      `Tests are still being computed for ${counted(gains.pending, 'gain')}; ask again soon.`,
  ].filter((warning) => typeof warning === 'string');
}
