import { Select, Stack, TextInput } from '@mantine/core';
import { useState, type ComponentProps, type ReactNode } from 'react';
import { ApiError } from '../../../lib/client/index.ts';
import { ALL_SETTING_NAMES, type AnySettingName, choicesOf, settingOf } from '../../../lib/domain/spec.ts';
import { useDatasets, useUploads } from '../data/queries.ts';
import { ValuesInput } from '../parts/inputs.tsx';
import type { FieldName, FormView } from './document.ts';
import { PromptsInput } from './prompts.tsx';

/** Filled in from the registry as the dashboard is built, so that no model's code is bundled. */
declare const MODEL_NAMES: string[];

const ALWAYS_SHOWN: AnySettingName[] = [
  'model',
  'dataset',
  'masking',
  'seed',
  'trainFraction',
  'epochs',
  'learningRate',
  'testLimit',
];

const SUGGESTED: Partial<Record<AnySettingName, string[]>> = {
  seed: ['1234', '42', '158'],
  trainFraction: ['0.2', '0.4', '0.6', '0.8', '1'],
};

function placeholderOf(name: AnySettingName): string {
  const { default: fixed, nullIs, presets, defaultFrom } = settingOf(name);
  if (fixed !== undefined) return `default: ${String(fixed ?? nullIs ?? '') || 'none'}`;
  if (defaultFrom === 'dataset') return 'default: the training dataset';
  return presets || defaultFrom ? `default: the ${defaultFrom ?? 'protocol'}'s` : 'required';
}

/** Of the value that the field shows, and not of a rule or a further cell. */
function faultOf(error: Error | null, name: FieldName): string | undefined {
  const faults = error instanceof ApiError ? error.problem.errors : undefined;
  return faults?.find(({ pointer }) => pointer.replace(/^\/(base|grid)\b/, '').split('/')[1] === name)
    ?.detail;
}

interface SweepFormProps {
  view: FormView;
  error: Error | null;
  onChange: (name: FieldName, values: string[]) => void;
  /** Whether a field holds text that is not yet one of its values. */
  onTyping: (isTyping: boolean) => void;
}

export function SweepForm({
  view: { fields, others },
  error,
  onChange,
  onTyping,
}: SweepFormProps): ReactNode {
  // A field stays in view when its last value is removed.
  const [shown, setShown] = useState(ALWAYS_SHOWN);
  const given = ALL_SETTING_NAMES.filter((name) => fields[name] && !shown.includes(name));
  if (given.length > 0) setShown([...shown, ...given]);
  const [added, setAdded] = useState<AnySettingName>();
  const datasets = useDatasets().data?.map(({ name }) => name);
  const uploaded = useUploads().data?.map(({ model }) => model) ?? [];
  const suggestions: typeof SUGGESTED = {
    ...SUGGESTED,
    model: [...new Set([...uploaded, ...MODEL_NAMES])],
    dataset: datasets,
    testDataset: datasets,
  };
  const valuesProps = (name: FieldName, placeholder: string): ComponentProps<typeof ValuesInput> => ({
    label: name,
    placeholder: fields[name] ? undefined : placeholder,
    error: faultOf(error, name),
    value: fields[name] ?? [],
    onChange: (values) => onChange(name, values),
    onSearchChange: (text) => onTyping(text.trim() !== ''),
  });
  return (
    <Stack gap="sm">
      <div className="dim">
        Give a setting several values to try every combination. Enter or a comma ends a value.
        {others.length > 0 && ` The form leaves the rest of the draft as it is: ${others.join(', ')}.`}
      </div>
      <div className="columns fields">
        <TextInput
          label="name"
          placeholder="optional"
          spellCheck={false}
          error={faultOf(error, 'name')}
          value={fields.name?.[0] ?? ''}
          onChange={({ target }) => onChange('name', target.value ? [target.value] : [])}
        />
        <ValuesInput {...valuesProps('tags', 'optional')} />
        {shown.map((name) =>
          name === 'prompt' ? (
            <PromptsInput
              key={name}
              prompts={fields.prompt ?? []}
              error={faultOf(error, name)}
              autoFocus={name === added}
              onChange={(prompts) => onChange(name, prompts)}
            />
          ) : (
            <ValuesInput
              key={name}
              {...valuesProps(name, placeholderOf(name))}
              description={settingOf(name).description.replaceAll('`', '')}
              inputWrapperOrder={['label', 'input', 'error', 'description']}
              data={suggestions[name] ?? choicesOf(name)}
              autoFocus={name === added}
            />
          ),
        )}
      </div>
      <Select
        aria-label="Add a setting"
        placeholder="Add a setting…"
        searchable
        selectFirstOptionOnChange
        // A new control starts without the text of the last search.
        key={added}
        data={ALL_SETTING_NAMES.filter((name) => !shown.includes(name))}
        onChange={(name) => {
          if (!name) return;
          setShown([...shown, name]);
          setAdded(name);
        }}
      />
    </Stack>
  );
}
