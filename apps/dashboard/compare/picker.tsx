import { Checkbox, type ComboboxItem, Group, type OptionsFilter, Select } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import {
  allItems,
  type Experiment,
  type FoundExperiment,
  type ResultFilter,
} from '../../../lib/client/index.ts';
import { whole } from '../../../lib/platform/numbers.ts';
import { setParams } from '../data/address.ts';
import { api } from '../data/session.ts';
import { namer } from '../experiments/names.ts';
import { Panel } from '../parts/layout.tsx';
import { Failure } from '../parts/states.tsx';

const NEWEST = 300;

const FILTERS = [
  { name: 'sweep', label: 'Sweep', placeholder: 'Any sweep' },
  { name: 'model', label: 'Model', placeholder: 'Any model' },
] as const;

/** A name is a list of settings, which nobody types in their order. */
const byEveryWord: OptionsFilter = ({ options, search, limit }) => {
  const words = search.toLowerCase().split(' ');
  return (options as ComboboxItem[])
    .filter(({ label }) => words.every((word) => label.toLowerCase().includes(word)))
    .slice(0, limit);
};

const SELECT = {
  searchable: true,
  selectFirstOptionOnChange: true,
  limit: 100,
  size: 'xs',
  filter: byEveryWord,
};

/** All of one sweep, so that every result is within reach. */
async function find(filter: ResultFilter): Promise<{ items: FoundExperiment[]; total: number }> {
  if (!filter.sweep) return api().findExperiments({ ...filter, limit: NEWEST });
  const items = await allItems((page) => api().findExperiments({ ...filter, ...page }));
  return { items, total: items.length };
}

interface PickerProps {
  side: 'baseline' | 'system';
  title: string;
  chosen: Experiment | undefined;
  other: Experiment | undefined;
}

export function Picker({ side, title, chosen, other }: PickerProps): ReactNode {
  const [narrowed, setNarrowed] = useState<{ sweep?: string; model?: string }>({});
  const [sameTest, setSameTest] = useState(true);
  const testDataset = sameTest ? other?.spec.testDataset : undefined;
  const filter: ResultFilter = { ...narrowed, testDataset, status: 'succeeded' };
  const options = { placeholderData: keepPreviousData, refetchOnWindowFocus: false };
  const choices = useQuery({
    ...options,
    queryKey: ['picker choices', filter],
    queryFn: () => api().getResultChoices(filter),
  });
  const found = useQuery({ ...options, queryKey: ['picker', filter], queryFn: () => find(filter) });
  const { items = [], total = 0 } = found.data ?? {};

  // A result that several sweeps share is found once, and perhaps not under the id that was chosen.
  const taken = [chosen, other].map((one) => one?.provenance.evaluationKey);
  const listed = [
    ...(chosen ? [chosen] : []),
    ...items.filter(({ provenance }) => !taken.includes(provenance.evaluationKey)),
  ];
  const nameOf = namer(other ? [...listed, other] : listed);
  const sweepNames = new Map(items.flatMap(({ sweeps }) => sweeps.map(({ id, name }) => [id, name])));
  const data = listed.map((one) => ({
    value: one.id,
    label: [nameOf(one), sweepNames.get(one.sweepId)].filter(Boolean).join(' · '),
  }));
  return (
    <Panel title={title} actions={chosen && <Link href={`/experiments/${chosen.id}`}>Open the {side}</Link>}>
      <Select
        {...SELECT}
        label="Experiment"
        placeholder="Search the finished experiments of all sweeps"
        nothingFoundMessage={found.isFetching ? 'Loading…' : 'No such finished experiment'}
        allowDeselect={false}
        data={data}
        value={chosen?.id ?? null}
        onFocus={({ target }) => target.select()}
        onChange={(id) => setParams({ [side]: id })}
      />
      {total > items.length && (
        <span className="detail">
          These are the newest {whole(items.length)} of {whole(total)}. Choose a sweep or a model for the
          others.
        </span>
      )}
      <Group gap="sm" grow>
        {FILTERS.map(({ name, ...texts }) => (
          <Select
            key={name}
            {...SELECT}
            {...texts}
            clearable
            nothingFoundMessage={`No such ${name}`}
            data={choices.data?.[name]?.map(({ value, label }) => ({ value, label }))}
            value={narrowed[name] ?? null}
            onChange={(value) => setNarrowed({ ...narrowed, [name]: value ?? undefined })}
          />
        ))}
      </Group>
      {other && (
        <Checkbox
          size="xs"
          label={`Only those tested on ${other.spec.testDataset}`}
          checked={sameTest}
          onChange={({ target }) => setSameTest(target.checked)}
        />
      )}
      <Failure error={choices.error ?? found.error} />
    </Panel>
  );
}
