import { Button, Group, MultiSelect, Select } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import type { ResultChoices } from '../../../lib/client/index.ts';
import { whole } from '../../../lib/platform/numbers.ts';
import type { FilterName } from '../../../lib/protocol/results.ts';
import { setOption } from '../parts/inputs.tsx';
import type { Filter } from './filter.ts';

/** Typing narrows a longer list. */
const MOST_CHOICES = 100;

const SEARCHABLE = {
  searchable: true,
  selectFirstOptionOnChange: true,
  comboboxProps: { position: 'bottom-start' },
  withScrollArea: false,
  classNames: { dropdown: 'choices' },
} as const;

interface FieldProps {
  name: FilterName;
  picked: string[];
  choices: ResultChoices[FilterName];
  autoFocus: boolean;
}

function Field({ name, picked, choices, autoFocus }: FieldProps): ReactNode {
  const byValue = new Map(choices.map((choice) => [choice.value, choice]));
  const values = [...new Set([...byValue.keys(), ...picked])];
  return (
    <MultiSelect
      size="xs"
      label={name}
      placeholder={picked.length > 0 ? undefined : 'any'}
      autoFocus={autoFocus}
      {...SEARCHABLE}
      limit={MOST_CHOICES}
      nothingFoundMessage="No result has this"
      data={values.map((value) => ({ value, label: byValue.get(value)?.label ?? value }))}
      renderOption={({ option: { value, label }, checked }) => (
        <Group justify="space-between" wrap="nowrap" gap="xs" flex={1} fw={checked ? 700 : undefined}>
          <span className="prose">{label}</span> <span>{whole(byValue.get(value)?.results ?? 0)}</span>
        </Group>
      )}
      value={picked}
      onChange={(next) => setOption({ [name]: next })}
    />
  );
}

interface FiltersProps {
  /** Those that the page takes, and those of them that it always shows. */
  names: readonly FilterName[];
  common: readonly FilterName[];
  filter: Filter;
  choices: ResultChoices | undefined;
}

export function Filters({ names, common, filter, choices }: FiltersProps): ReactNode {
  const used = names.filter((name) => filter[name]);
  // A field stays when its last value is taken out, so that the focus is not lost with it.
  const [opened, setOpened] = useState(used);
  const [added, setAdded] = useState<FilterName>();
  const shown = [...new Set([...common, ...opened, ...used])];
  const others = names.filter((name) => !shown.includes(name));
  const varies = (name: FilterName): boolean => (choices?.[name].length ?? 0) > 1;
  const add = (name: FilterName): void => {
    setOpened([...opened, name]);
    setAdded(name);
  };
  return (
    <div role="search" aria-label="Filters" className="columns filters">
      {shown.map((name) => (
        <Field
          key={name}
          name={name}
          picked={filter[name] ?? []}
          choices={choices?.[name] ?? []}
          autoFocus={name === added}
        />
      ))}
      <Select
        key={opened.length}
        {...SEARCHABLE}
        placeholder="any setting"
        nothingFoundMessage="No such setting"
        size="xs"
        label="Another filter"
        data={[
          { group: 'The results differ in', items: others.filter(varies) },
          { group: 'They agree in', items: others.filter((name) => !varies(name)) },
        ]}
        value={null}
        onChange={(name) => add(name as FilterName)}
      />
      {used.length > 0 && (
        <Button
          variant="default"
          size="xs"
          className="clear"
          onClick={() => setOption(Object.fromEntries(used.map((name) => [name, null])))}
        >
          Clear filters
        </Button>
      )}
    </div>
  );
}
