// Who stands on which board of a leaderboard, and with which of the settings that were tried.
import { defaultOf, namesWhere, type SettingName, type Spec } from '../domain/spec.ts';
import { isCounted } from '../metrics/descriptions.ts';
import { whole } from '../platform/numbers.ts';
import { bestBy } from './best.ts';
import { directionIn, scoreCell, scoresIn } from './cells.ts';
import {
  conditionsOf,
  groupBy,
  validates,
  varies,
  without,
  type Condition,
  type Group,
} from './conditions.ts';
import { describe } from './layout.ts';
import type { Options } from './query.ts';
import type { CellOf, ReportExperiment } from './types.ts';

/** What a system was trained on is its own affair. */
export const BOARD_SETTINGS = without(
  namesWhere(({ role }) => role === 'benchmark'),
  'dataset',
  'trainVariant',
);

export interface Standing {
  condition: Condition;
  score: CellOf<'score'>;
  /** Every setting of the system that has a score or has failed. */
  tried: Condition[];
  /** Null where there was nothing to choose. */
  chosenOn: 'validation' | 'test' | null;
}

export interface Board {
  title: string;
  spec: Spec;
  conditions: Condition[];
  /** The best first. */
  standings: Standing[];
}

/** A limit that leaves no row out is none. */
export function withoutIdleLimits(experiments: readonly ReportExperiment[]): ReportExperiment[] {
  const sizes = new Map<string, number>();
  for (const { spec, result } of experiments)
    if (result && spec.testLimit === null) sizes.set(spec.testDataset, result.rows);
  return experiments.map((one) =>
    one.spec.testLimit !== null && one.result && one.result.rows === sizes.get(one.spec.testDataset)
      ? { ...one, spec: { ...one.spec, testLimit: null } }
      : one,
  );
}

/** Scores on other validation rows say nothing about which is better. */
function shareValidation(candidates: readonly Condition[]): boolean {
  const splits = new Set(candidates.flatMap(({ runs }) => runs.map(({ origin }) => origin.validation)));
  const basis: SettingName[] = ['dataset', 'trainVariant', 'validationFraction'];
  return candidates.every(validates) && splits.size === 1 && !basis.some((name) => varies(candidates, name));
}

function standingOf(conditions: Group, options: Options): Standing[] {
  const metric = options.metrics[0]!;
  const hasScore = ({ runs }: Condition): boolean =>
    runs.some((run) => scoresIn(run, options.subset)?.[metric]);
  const candidates = conditions.filter(hasScore);
  if (candidates.length === 0) return [];
  const tried = conditions.filter(
    (one) => hasScore(one) || one.runs.some(({ status }) => status === 'failed'),
  );
  const chosenOn =
    candidates.length === 1 ? null : isCounted(metric) && shareValidation(candidates) ? 'validation' : 'test';
  const subset = chosenOn === 'validation' ? chosenOn : options.subset;
  const { condition } = bestBy(candidates, metric, { aggregate: 'mean', subset });
  return [{ condition, score: scoreCell(condition, metric, options), tried, chosenOn }];
}

function titleOf({ spec }: ReportExperiment): string {
  const unusual = without(BOARD_SETTINGS, 'testDataset', 'protocol', 'testLimit').filter(
    (name) => spec[name] !== defaultOf(name, spec),
  );
  const names: SettingName[] = spec.testVariant === 'corrected' ? [...unusual, 'correctedNames'] : unusual;
  const part = spec.testLimit === null ? '' : `, first ${whole(spec.testLimit)} rows only`;
  return `${spec.testDataset}, ${describe({ spec }, ['protocol', ...names])}${part}`;
}

/** Two names of one model share their results, which are then one system's. */
function eachResultOnce(experiments: readonly ReportExperiment[]): ReportExperiment[] {
  const seen = new Set<string>();
  return experiments.filter(({ evaluationKey }) => !seen.has(evaluationKey) && seen.add(evaluationKey));
}

/** Those of whole test sets first. */
export function boardsOf(experiments: readonly ReportExperiment[], options: Options): Board[] {
  const direction = directionIn(options.metrics[0]!, [{ runs: [...experiments] }]);
  const boards = groupBy(experiments, BOARD_SETTINGS)
    .flatMap((group) => groupBy(group, group[0].spec.testVariant === 'corrected' ? ['correctedNames'] : []))
    .map((group) => {
      const conditions = conditionsOf(eachResultOnce(group), false);
      const standings = groupBy(conditions, ['model', ...options.rows])
        .flatMap((system) => standingOf(system, options))
        .sort((first, second) => direction * (second.score.value! - first.score.value!));
      return { title: titleOf(group[0]), spec: group[0].spec, conditions, standings };
    });
  const reach = ({ spec }: Board): number => spec.testLimit ?? Number.MAX_SAFE_INTEGER;
  return boards.sort((first, second) => reach(second) - reach(first));
}
