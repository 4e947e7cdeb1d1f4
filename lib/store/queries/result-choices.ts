import { withoutPin } from '../../domain/dataset.ts';
import type { SettingName, Spec } from '../../domain/spec.ts';
import { grouped } from '../../platform/grouped.ts';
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

function valuesIn({ experiment: { spec, status }, sweep }: Entry, name: FilterName): Value | Value[] {
  if (name === 'sweep') return sweep.id;
  if (name === 'tag') return sweep.tags;
  if (name === 'status') return status;
  return name === 'dataset' || name === 'testDataset' ? withoutPin(spec[name]) : spec[name];
}

/** The experiments of each result, which may spell its settings differently. */
function byResult(entries: readonly Entry[]): Entry[][] {
  return [...grouped(entries, ({ experiment }) => experiment.evaluationKey).values()];
}

function choicesAmong(results: readonly Entry[][], name: FilterName): ResultChoices[FilterName] {
  const found = new Map<Value, { sweep: Entry['sweep']; results: number; last?: Entry[] }>();
  const count = (value: Value, { sweep }: Entry, result: Entry[]): void => {
    const tally = found.get(value);
    if (!tally) found.set(value, { sweep, results: 1, last: result });
    else if (tally.last !== result) {
      tally.results++;
      tally.last = result;
    }
  };
  for (const result of results) {
    for (const entry of result) {
      const values = valuesIn(entry, name);
      if (Array.isArray(values)) for (const value of values) count(value, entry, result);
      else count(values, entry, result);
    }
  }
  const ordered = [...found].sort(([first, { sweep: one }], [second, { sweep: other }]) =>
    name === 'sweep'
      ? other.submitted - one.submitted
      : Number(first) - Number(second) || String(first).localeCompare(String(second)),
  );
  return ordered.map(([value, tally]) => ({
    value: String(value),
    label: name === 'sweep' ? tally.sweep.name : labelOfValue(name, value),
    results: tally.results,
  }));
}

/** A filter's own values do not narrow its choices, so that more can be added. */
export async function countChoices(store: Store, filter: ResultFilter): Promise<ResultChoices> {
  const selection = await select(store, {});
  return counts([selection.key, filter], async () => {
    const all = await selection.entries();
    const tests = testsOf(filter, all);
    const keptBut = (name?: FilterName): Entry[][] =>
      byResult(tests.reduce((rest, [other, test]) => (other === name ? rest : rest.filter(test)), all));
    const keptByAll = keptBut();
    const choices = await mapPaced(FILTER_NAMES, (name) => [
      name,
      choicesAmong(filter[name] === undefined ? keptByAll : keptBut(name), name),
    ]);
    return Object.fromEntries(choices) as ResultChoices;
  });
}
