import { Group, MultiSelect } from '@mantine/core';
import type { ReactNode } from 'react';
import type { TableName, TableQuery } from '../../../lib/client/index.ts';
import { SUBSET_NAMES } from '../../../lib/domain/results.ts';
import { SETTING_NAMES, type SettingName } from '../../../lib/domain/spec.ts';
import { TABLE_OPTIONS } from '../../../lib/reports/query.ts';
import { useParams } from '../data/address.ts';
import { metricChoices, spaced } from '../data/format.ts';
import { ParamInput, ParamSelect, setOption } from '../parts/inputs.tsx';

const SUBSETS = [
  { value: '', label: 'all' },
  ...SUBSET_NAMES.map((value) => ({ value, label: spaced(value) })),
];
const AGGREGATES = ['mean', 'median'].map((value) => ({ value, label: value }));

/** The address spells a table's options as the API does, and the API checks them. */
export function useTableQuery(): TableQuery {
  return Object.fromEntries(
    [...useParams()].filter(([name, value]) => value && Object.hasOwn(TABLE_OPTIONS, name)),
  );
}

interface ListProps {
  name: keyof TableQuery;
  label: string;
  /** What an empty list means. */
  empty?: string;
  choices: (string | { value: string; label: string })[];
}

export function ListOption({ name, label, empty = 'default', choices }: ListProps): ReactNode {
  const value = useParams().get(name)?.split(',') ?? [];
  return (
    <MultiSelect
      size="xs"
      miw="10rem"
      label={label}
      placeholder={value.length > 0 ? undefined : empty}
      data={choices}
      value={value}
      onChange={(picked) => setOption({ [name]: picked.join(',') })}
    />
  );
}

export function SubsetOption(): ReactNode {
  return <ParamSelect name="subset" label="Test rows" choices={SUBSETS} />;
}

export function TableOptions({ name, axes }: { name: TableName; axes: SettingName[] }): ReactNode {
  if (name === 'datasets' || name === 'examples') return null;
  const settings = [...new Set([...axes, ...SETTING_NAMES])];
  const text = (option: keyof TableQuery, label: string, placeholder: string): ReactNode => (
    <ParamInput
      w="9rem"
      name={option}
      label={label}
      placeholder={placeholder}
      title={TABLE_OPTIONS[option]}
    />
  );
  return (
    <Group gap="sm" align="flex-end">
      {name === 'custom' && <ListOption name="rows" label="Rows" choices={settings} />}
      {name === 'custom' && <ListOption name="columns" label="Columns" choices={settings} />}
      <ListOption name="metric" label="Metrics" choices={metricChoices()} />
      <ParamSelect name="aggregate" label="Over seeds" choices={AGGREGATES} />
      {name !== 'subsets' && <SubsetOption />}
      {text('where', 'Only where', 'setting=value')}
      {text('best', 'Choose on validation', 'setting')}
      {name === 'systems' && text('baseline', 'Gains over', 'a model')}
      {name === 'custom' && text('baseline', 'Gains over', 'a column')}
    </Group>
  );
}
