import { Group, MultiSelect, NativeSelect, type ComboboxData, type ComboboxItem } from '@mantine/core';
import type { ReactNode } from 'react';
import type { TableName, TableQuery } from '../../../lib/client/index.ts';
import { SUBSET_NAMES } from '../../../lib/domain/results.ts';
import { SETTING_NAMES, type SettingName } from '../../../lib/domain/spec.ts';
import type { TableList } from '../../../lib/protocol/tables.ts';
import { TABLE_OPTIONS } from '../../../lib/reports/query.ts';
import { BOARD_SETTINGS } from '../../../lib/reports/standings.ts';
import { useParams } from '../data/address.ts';
import { metricChoices, spaced } from '../data/format.ts';
import { ParamInput, setOption } from '../parts/inputs.tsx';

const SUBSETS = SUBSET_NAMES.map((value) => ({ value, label: spaced(value) }));

const plain = (value: string): ComboboxItem => ({ value, label: value });

/** The address spells a table's options as the API does, and the API checks them. */
export function useTableQuery(): TableQuery {
  return Object.fromEntries(
    [...useParams()].filter(([name, value]) => value && Object.hasOwn(TABLE_OPTIONS, name)),
  );
}

interface OptionProps<Choices> {
  name: keyof TableQuery;
  label: string;
  /** What it means to leave the option out. */
  unset?: string;
  choices: Choices;
}

function ListOption({ name, label, unset = 'default', choices }: OptionProps<ComboboxData>): ReactNode {
  const value = useParams().get(name)?.split(',') ?? [];
  return (
    <MultiSelect
      size="xs"
      miw="10rem"
      label={label}
      placeholder={value.length > 0 ? undefined : unset}
      data={choices}
      value={value}
      onChange={(picked) => setOption({ [name]: picked.join(',') })}
    />
  );
}

/** An address may hold what is not on offer, and the control must not then show another value. */
function OneOption({ name, label, unset = 'default', choices }: OptionProps<ComboboxItem[]>): ReactNode {
  const value = useParams().get(name) ?? '';
  const offered = [{ value: '', label: unset }, ...choices];
  return (
    <NativeSelect
      size="xs"
      maw="16rem"
      label={label}
      data={offered.some((choice) => choice.value === value) ? offered : [...offered, plain(value)]}
      value={value}
      onChange={({ target }) => setOption({ [name]: target.value })}
    />
  );
}

function TextOption({ name, label, unset }: Omit<OptionProps<never>, 'choices'>): ReactNode {
  return <ParamInput w="9rem" name={name} label={label} placeholder={unset} title={TABLE_OPTIONS[name]} />;
}

interface OptionsProps {
  name: TableName;
  /** The settings to offer first. */
  axes: SettingName[];
  /** For the columns of the user's own test files, and the scores that were added. */
  list: TableList | undefined;
  /** The page's own controls, which come first. */
  children?: ReactNode;
}

export function TableOptions({ name, axes, list, children }: OptionsProps): ReactNode {
  const { columns = [], added } = list ?? {};
  if (name === 'datasets' || name === 'examples') return null;
  const settings = [...new Set([...axes, ...SETTING_NAMES])];
  const subset =
    name !== 'subsets' ? (
      <OneOption
        name="subset"
        label="Test rows"
        unset="all"
        choices={[...SUBSETS, ...columns.flatMap(({ subsets }) => subsets.map(plain))]}
      />
    ) : (
      columns.length > 0 && (
        <OneOption
          name="subset"
          label="Split by"
          unset="what was seen in training"
          choices={columns.map((column) => plain(column.name))}
        />
      )
    );
  if (name === 'ratings') {
    return (
      <Group gap="sm" align="flex-end">
        {children}
        <ListOption name="metric" label="Metrics" choices={metricChoices(added?.names)} />
        <TextOption name="where" label="Only where" unset="setting=value" />
      </Group>
    );
  }
  if (name === 'leaderboard') {
    const [first, ...others] = metricChoices(added?.names);
    const fixed: SettingName[] = ['model', 'seed', ...BOARD_SETTINGS];
    return (
      <Group gap="sm" align="flex-end">
        {children}
        <OneOption name="metric" label="Rank by" unset={first!.label} choices={others} />
        {subset}
        <ListOption
          name="rows"
          label="A row for each"
          unset="model"
          choices={settings.filter((setting) => !fixed.includes(setting))}
        />
      </Group>
    );
  }
  return (
    <Group gap="sm" align="flex-end">
      {children}
      {name === 'custom' && <ListOption name="rows" label="Rows" choices={settings} />}
      {name === 'custom' && <ListOption name="columns" label="Columns" choices={settings} />}
      <ListOption name="metric" label="Metrics" choices={metricChoices(added?.names)} />
      <OneOption name="aggregate" label="Over seeds" unset="mean" choices={[plain('median')]} />
      {subset}
      <TextOption name="where" label="Only where" unset="setting=value" />
      <TextOption name="best" label="Choose on validation" unset="setting" />
      {name === 'systems' && <TextOption name="baseline" label="Gains over" unset="a model" />}
      {name === 'custom' && <TextOption name="baseline" label="Gains over" unset="a column" />}
    </Group>
  );
}
