import { Anchor, Code, Group, Modal, Stack, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Experiment } from '../../../lib/client/index.ts';
import type { Prompt } from '../../../lib/domain/prompt.ts';
import { whole } from '../../../lib/platform/numbers.ts';
import { api } from '../data/session.ts';
import { Copy } from '../parts/buttons.tsx';
import { Loaded } from '../parts/states.tsx';

function Verbatim({ children }: { children: string }): ReactNode {
  return (
    <Code block className="prose">
      {children}
    </Code>
  );
}

function Given({ prompt }: { prompt: Prompt }): ReactNode {
  const isText = 'text' in prompt;
  return (
    <Stack gap="xs">
      <Group justify="space-between" wrap="nowrap">
        <Text c="dimmed" size="sm">
          {isText ? 'The whole text that the model was given.' : 'The messages that the endpoint was sent.'}
        </Text>
        <Copy label="Copy" text={() => (isText ? prompt.text : JSON.stringify(prompt.messages, null, 2))} />
      </Group>
      {isText ? (
        <Verbatim>{prompt.text}</Verbatim>
      ) : (
        prompt.messages.map(({ role, content }, at) => (
          <div key={at}>
            <span className="detail">{role}</span>
            <Verbatim>{content}</Verbatim>
          </div>
        ))
      )}
    </Stack>
  );
}

function PromptOfRow({ id, row }: { id: string; row: number }): ReactNode {
  const query = useQuery({
    queryKey: ['prompt', id, row],
    queryFn: () => api().getPrompt(id, row),
    staleTime: Infinity,
  });
  return <Loaded query={query}>{(prompt) => <Given prompt={prompt} />}</Loaded>;
}

/** Nothing for an experiment whose model was given no prompt. */
export function ShowPrompt({ experiment, row }: { experiment: Experiment; row: number }): ReactNode {
  const [opened, { open, close }] = useDisclosure();
  if (!experiment.training?.prompted) return null;
  const title = `Prompt of row ${whole(row)}`;
  return (
    <>
      <Anchor component="button" type="button" size="xs" aria-label={title} onClick={open}>
        Prompt
      </Anchor>
      <Modal
        opened={opened}
        onClose={close}
        title={title}
        size="xl"
        closeButtonProps={{ 'aria-label': 'Close' }}
      >
        <PromptOfRow id={experiment.id} row={row} />
      </Modal>
    </>
  );
}
