import {
  Autocomplete,
  Button,
  NativeSelect,
  Stack,
  TagsInput,
  TextInput,
  type BoxProps,
  type ButtonProps,
  type TagsInputProps,
  type TextInputProps,
} from '@mantine/core';
import { useCallbackRef, useDebouncedCallback, useEventListener, useMergedRef } from '@mantine/hooks';
import { useState, type ReactNode, type Ref } from 'react';
import { flushSync } from 'react-dom';
import { setParams, useParams, type Changes } from '../data/address.ts';

const TYPING_MS = 300;

/** Another filter or table starts at its first page, with no cell open. */
export function setOption(changes: Changes): void {
  setParams({ ...changes, cursor: null, cell: null });
}

interface ChoiceProps {
  name: string;
  label: string;
  hideLabel?: boolean;
  /** The first is the default, which the address leaves out. */
  choices: { value: string; label: string }[];
}

/** A choice that is kept in the address. */
export function ParamSelect({ name, label, hideLabel, choices }: ChoiceProps): ReactNode {
  const fallback = choices[0]!.value;
  return (
    <NativeSelect
      size="xs"
      {...(hideLabel ? { 'aria-label': label } : { label })}
      data={choices}
      value={useParams().get(name) ?? fallback}
      onChange={({ target }) => setOption({ [name]: target.value === fallback ? null : target.value })}
    />
  );
}

/** Text that is kept in the address once typing pauses. */
export function ParamInput({ name, ...props }: TextInputProps & { name: string }): ReactNode {
  const stored = useParams().get(name) ?? '';
  const [draft, setDraft] = useState<string | null>(null);
  const store = useDebouncedCallback((text: string) => {
    setOption({ [name]: text });
    setDraft(null);
  }, TYPING_MS);
  return (
    <TextInput
      size="xs"
      spellCheck={false}
      {...props}
      value={draft ?? stored}
      onBlur={() => store.flush()}
      onChange={({ target }) => {
        setDraft(target.value);
        store(target.value);
      }}
    />
  );
}

/** Takes whatever is typed, so that a wrong value gets its error and never vanishes. Case tells values apart. */
export function ValuesInput({ onChange, ...props }: TagsInputProps): ReactNode {
  return (
    <TagsInput
      spellCheck={false}
      isDuplicate={(value, values) => values.includes(value.trim())}
      // Enter trims the text, but leaving the field does not.
      onChange={(values) => onChange?.(values.map((value) => value.trim()).filter(Boolean))}
      {...props}
    />
  );
}

/**
 * For fields that take their text as the focus leaves them. The focus moves only once the click is complete, because a
 * field that grows could push the button from under the pointer; `onSubmit` then sees the new value.
 */
export function SubmitButton({ onSubmit, ...props }: ButtonProps & { onSubmit: () => unknown }): ReactNode {
  const submitLatest = useCallbackRef(onSubmit);
  return (
    <Button
      {...props}
      onMouseDown={(event) => event.preventDefault()}
      onClick={({ currentTarget }) => {
        flushSync(() => currentTarget.focus());
        submitLatest();
      }}
    />
  );
}

interface FileFieldProps extends TextInputProps {
  ref?: Ref<HTMLInputElement>;
  onFile: (file: File | null) => void;
}

/** The browser's own file control, which takes a dropped file too. */
export function FileField({ ref, onFile, ...props }: FileFieldProps): ReactNode {
  const report = ({ target }: { target: EventTarget | null }): void =>
    onFile((target as HTMLInputElement).files?.[0] ?? null);
  // A file that was mended and is chosen again under its old name comes as a cancel, not as a change.
  const refs = useMergedRef(ref, useEventListener<'cancel', HTMLInputElement>('cancel', report));
  return <TextInput type="file" classNames={{ input: 'file' }} {...props} ref={refs} onChange={report} />;
}

/** For a file that is not UTF-8. */
export function EncodingField({
  onChange,
  ...props
}: BoxProps & { onChange: (encoding: string | undefined) => void }): ReactNode {
  return (
    <Autocomplete
      {...props}
      label="Encoding"
      placeholder="UTF-8"
      data={['windows-1252', 'macintosh', 'cp850', 'utf-16le']}
      onChange={(text) => onChange(text.trim() || undefined)}
    />
  );
}

export function Form({ onSubmit, children }: { onSubmit: () => void; children: ReactNode }): ReactNode {
  return (
    <Stack
      component="form"
      gap="sm"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      {children}
    </Stack>
  );
}
