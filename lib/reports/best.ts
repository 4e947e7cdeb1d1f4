import type { SettingName } from '../domain/spec.ts';
import { isUnfinished } from '../domain/status.ts';
import { isCounted, type ScoreName } from '../metrics/descriptions.ts';
import { InvalidInputError } from '../platform/errors.ts';
import { directionIn, metricLabel, numberCell, scoreCell, textCell, type Reading } from './cells.ts';
import { groupBy, validates, varyingIn, without, type Condition, type Group } from './conditions.ts';
import { labelsOf, separating } from './layout.ts';
import type { Options } from './query.ts';
import type { CellOf, Part } from './types.ts';

export interface Choice {
  conditions: Condition[];
  part: Part;
  warnings: string[];
}

interface Candidate {
  condition: Condition;
  score: CellOf<'score'>;
  rivals: number;
}

export function bestBy(conditions: readonly Condition[], metric: ScoreName, reading: Reading): Candidate {
  const candidates = conditions.map((condition) => ({
    condition,
    score: scoreCell(condition, metric, reading),
    rivals: conditions.length,
  }));
  const direction = directionIn(metric, conditions);
  // A rate that diverges under two seeds must not win on the strength of the third.
  return candidates.sort(
    ({ score: first }, { score: second }) =>
      second.n / second.of - first.n / first.of || direction * ((second.value ?? 0) - (first.value ?? 0)),
  )[0]!;
}

function bestOf(group: Group, { metrics: [metric], aggregate }: Options): Candidate {
  if (group.length > 1 && !group.every(validates)) {
    throw new InvalidInputError(
      'best chooses on validation questions, never on the test set; run the sweep with a validationFraction or a validation split',
    );
  }
  return bestBy(group, metric!, { aggregate, subset: 'validation' });
}

/** Among conditions that differ only in `options.best`, keeps the one that does best on validation. */
export function chooseBest(all: readonly Condition[], options: Options, seedsApart: boolean): Choice {
  if (!isCounted(options.metrics[0]!)) {
    throw new InvalidInputError(
      `best chooses on validation questions by the first metric, and ${options.metrics[0]} is of test rows only; put another first`,
    );
  }
  const others = without(varyingIn(all), ...options.best).filter((name) => seedsApart || name !== 'seed');
  const chosen = groupBy(all, others).map((group) => bestOf(group, options));
  const conditions = chosen.map(({ condition }) => condition);
  const contested = chosen.filter(({ rivals }) => rivals > 1);
  if (contested.length === 0) {
    throw new InvalidInputError(
      `best has nothing to choose: no two cells differ only in ${options.best.join(', ')}`,
    );
  }
  const shown: SettingName[] = seedsApart ? ['model', 'seed'] : ['model'];
  const labels = [...shown, ...without(separating(conditions, shown), ...options.best)];
  const open = all.some(({ runs }) => runs.some(({ status }) => isUnfinished(status)));
  return {
    conditions,
    part: {
      title: 'chosen on validation',
      labels,
      columns: [...options.best, `validation ${metricLabel(options.metrics[0]!, all)}`, 'candidates'],
      rows: contested.map(({ condition, score, rivals }) => ({
        labels: labelsOf(condition, labels),
        cells: [...labelsOf(condition, options.best).map(textCell), score, numberCell(rivals, 'count')],
      })),
    },
    warnings: open ? ['Some candidates are unfinished, so the choice on validation may change.'] : [],
  };
}
