import { withoutPin } from '../../domain/dataset.ts';
import { memo } from '../../platform/memo.ts';
import { mapPaced } from '../../platform/paced.ts';
import {
  FILTER_NAMES,
  type FilterName,
  type ResultChoices,
  type ResultFilter,
} from '../../protocol/results.ts';
import { labelOfValue } from '../../reports/layout.ts';
import type { Store } from '../database/store.ts';
import type { SweepStamp } from './results.ts';
import { select, testsOf, type Entry } from './selection.ts';

const counts = memo<ResultChoices>(20);

function valuesIn({ experiment, sweep }: Entry, name: FilterName): readonly unknown[] {
  if (name === 'sweep') return [sweep];
  if (name === 'tag') return sweep.tags;
  if (name === 'status') return [experiment.status];
  return [
    name === 'dataset' || name === 'testDataset' ? withoutPin(experiment.spec[name]) : experiment.spec[name],
  ];
}

function choicesAmong(entries: readonly Entry[], name: FilterName): ResultChoices[FilterName] {
  const keysByValue = new Map<unknown, Set<string>>();
  for (const entry of entries) {
    for (const value of valuesIn(entry, name)) {
      if (!keysByValue.has(value)) keysByValue.set(value, new Set());
      keysByValue.get(value)!.add(entry.experiment.evaluationKey);
    }
  }
  const choices = [...keysByValue].map(([value, { size: results }]) =>
    name === 'sweep'
      ? { value: (value as SweepStamp).id, label: (value as SweepStamp).name, results }
      : { value: String(value), label: labelOfValue(name, value), results },
  );
  if (name === 'sweep') return choices.reverse();
  return choices.sort(
    ({ value: first }, { value: second }) => +first - +second || first.localeCompare(second),
  );
}

/** A filter's own values do not narrow its choices, so that more can be added. */
export async function countChoices(store: Store, filter: ResultFilter): Promise<ResultChoices> {
  const selection = await select(store, {});
  return counts([selection.key, filter], async () => {
    const all = await selection.entries();
    const tests = testsOf(filter, all);
    const choices = await mapPaced(FILTER_NAMES, (name) => {
      const kept = tests.reduce((rest, [other, test]) => (other === name ? rest : rest.filter(test)), all);
      return [name, choicesAmong(kept, name)];
    });
    return Object.fromEntries(choices) as ResultChoices;
  });
}
