import { Button, Code, Group, Modal, Stack, VisuallyHidden } from '@mantine/core';
import { useDisclosure, useTimeout } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { copyText } from '../data/save.ts';
import { Failure } from './states.tsx';

const SHOW_COPIED_MS = 2000;

export function Copy({ label, text }: { label: string; text: () => string | Promise<string> }): ReactNode {
  const forget = useTimeout(() => copy.reset(), SHOW_COPIED_MS);
  const copy = useMutation({ mutationFn: copyText, onSettled: () => forget.start() });
  const outcome = copy.isSuccess ? 'Copied' : copy.isError ? 'Copying failed' : '';
  return (
    <>
      <Button variant="default" size="xs" miw="6.5rem" flex="none" onClick={() => copy.mutate(text())}>
        {copy.isPending ? 'Copying…' : outcome || label}
      </Button>
      <VisuallyHidden aria-live="polite">{outcome}</VisuallyHidden>
    </>
  );
}

export function Snippet({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <Group align="flex-start" wrap="nowrap" gap="xs">
      <Code block flex={1} miw={0} py={6} className="prose">
        {text}
      </Code>
      <Copy label={label} text={() => text} />
    </Group>
  );
}

interface ConfirmProps {
  label: string;
  /** What will happen. */
  children: ReactNode;
  action: () => Promise<void>;
}

export function ConfirmDialog({
  label,
  children,
  action,
  opened,
  onClose,
}: ConfirmProps & { opened: boolean; onClose: () => void }): ReactNode {
  const { mutate, error, isPending, reset } = useMutation({ mutationFn: action, onSuccess: onClose });
  return (
    <Modal opened={opened} onClose={onClose} onExitTransitionEnd={reset} title={`${label}?`}>
      <Stack>
        {children}
        <Failure error={error} />
        <Group justify="flex-end" gap="xs">
          <Button variant="default" data-autofocus onClick={onClose}>
            Keep it
          </Button>
          <Button color="red" loading={isPending} onClick={() => mutate()}>
            {label}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}

export function Confirm(props: ConfirmProps): ReactNode {
  const [opened, { open, close }] = useDisclosure();
  return (
    <>
      <Button variant="default" onClick={open}>
        {props.label}
      </Button>
      <ConfirmDialog {...props} opened={opened} onClose={close} />
    </>
  );
}
