import { withoutPin } from '../../domain/dataset.ts';
import type { SettingName, Spec } from '../../domain/spec.ts';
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
import { select, testsOf, type Entry } from './selection.ts';

const counts = memo<ResultChoices>(20);

type Value = Spec[SettingName];

function valuesIn({ experiment: { spec, status }, sweep }: Entry, name: FilterName): readonly Value[] {
  if (name === 'sweep') return [sweep.id];
  if (name === 'tag') return sweep.tags;
  if (name === 'status') return [status];
  return [name === 'dataset' || name === 'testDataset' ? withoutPin(spec[name]) : spec[name]];
}

function choicesAmong(entries: readonly Entry[], name: FilterName): ResultChoices[FilterName] {
  const found = new Map<Value, { label: string; keys: Set<string> }>();
  for (const entry of entries) {
    for (const value of valuesIn(entry, name)) {
      if (!found.has(value))
        found.set(value, {
          label: name === 'sweep' ? entry.sweep.name : labelOfValue(name, value),
          keys: new Set(),
        });
      found.get(value)!.keys.add(entry.experiment.evaluationKey);
    }
  }
  const choices = [...found].map(([value, { label, keys }]) => ({
    value: String(value),
    label,
    results: keys.size,
  }));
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
