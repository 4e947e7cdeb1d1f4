// Which experiments of the lab a filter keeps.
import { listOf } from '../../domain/sweep.ts';
import { memo } from '../../platform/memo.ts';
import { FILTER_NAMES, type FilterName, type ResultFilter } from '../../protocol/results.ts';
import { datasetMatcher } from '../../reports/versions.ts';
import { NotFoundError } from '../database/errors.ts';
import type { Store } from '../database/store.ts';
import { resultsOfSweep, stampSweeps, type StoredResult, type SweepStamp } from './results.ts';

export interface Entry {
  experiment: StoredResult;
  sweep: SweepStamp;
}

export interface Selection {
  /** Changes with the filter, and with any result that it could keep. */
  key: string;
  /** The oldest sweep's first, each in grid order. */
  entries(): Promise<readonly Entry[]>;
}

const everything = memo<Entry[]>(8);

function entriesOf(store: Store, sweeps: readonly SweepStamp[], revision: string): Promise<Entry[]> {
  return everything([revision], async () => {
    const entries: Entry[] = [];
    for (const sweep of sweeps) {
      for (const experiment of await resultsOfSweep(store, sweep)) entries.push({ experiment, sweep });
    }
    return entries;
  });
}

type Test = (entry: Entry) => boolean;

function testOf(name: FilterName, values: unknown[], all: readonly Entry[]): Test {
  const wanted = new Set(values);
  switch (name) {
    case 'sweep':
      return ({ sweep }) => wanted.has(sweep.id) || wanted.has(sweep.name);
    case 'tag':
      return ({ sweep }) => sweep.tags.some((tag) => wanted.has(tag));
    case 'status':
      return ({ experiment }) => wanted.has(experiment.status);
    case 'dataset':
    case 'testDataset': {
      const experiments = (): StoredResult[] => all.map(({ experiment }) => experiment);
      const matches = datasetMatcher(name, values as string[], experiments);
      return ({ experiment }) => matches(experiment);
    }
    default:
      return ({ experiment }) => wanted.has(experiment.spec[name]);
  }
}

export function testsOf(filter: ResultFilter, all: readonly Entry[]): [FilterName, Test][] {
  const given = FILTER_NAMES.filter((name) => filter[name] !== undefined);
  return given.map((name) => [name, testOf(name, listOf<unknown>(filter[name]), all)]);
}

export async function select(store: Store, filter: ResultFilter): Promise<Selection> {
  const named = filter.sweep === undefined ? undefined : listOf(filter.sweep);
  const { sweeps, revision } = await stampSweeps(store, named);
  const unknown = named?.find((given) => !sweeps.some(({ id, name }) => given === id || given === name));
  if (unknown !== undefined) throw new NotFoundError(`there is no sweep ${unknown}`);
  return {
    key: JSON.stringify([
      revision,
      FILTER_NAMES.map((name) => (filter[name] === undefined ? 0 : [filter[name]])),
    ]),
    async entries() {
      const all = await entriesOf(store, sweeps, revision);
      return testsOf(filter, all).reduce((kept, [, test]) => kept.filter(test), all);
    },
  };
}
