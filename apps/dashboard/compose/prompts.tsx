import { Stack, Textarea } from '@mantine/core';
import type { ReactNode } from 'react';
import { settingOf } from '../../../lib/domain/spec.ts';

interface PromptsInputProps {
  prompts: string[];
  error: string | undefined;
  autoFocus: boolean;
  onChange: (prompts: string[]) => void;
}

/** A prompt holds commas and line breaks, which end other values. So each has a box, and one more stays empty. */
export function PromptsInput({ prompts, error, autoFocus, onChange }: PromptsInputProps): ReactNode {
  const boxes = [...prompts, ''];
  return (
    <Stack gap="xs">
      {boxes.map((prompt, at) => (
        <Textarea
          key={at}
          label={at === 0 ? 'prompt' : `prompt ${at + 1}`}
          placeholder={at === 0 ? "default: the model's" : 'optional: another one to try'}
          description={at === 0 && settingOf('prompt').description.replaceAll('`', '')}
          inputWrapperOrder={['label', 'input', 'error', 'description']}
          rows={at === 0 || prompt ? 4 : 1}
          spellCheck={false}
          error={at === 0 && error}
          autoFocus={autoFocus && at === 0}
          value={prompt}
          onChange={({ target }) =>
            onChange(boxes.map((old, place) => (place === at ? target.value : old)).filter(Boolean))
          }
        />
      ))}
    </Stack>
  );
}
