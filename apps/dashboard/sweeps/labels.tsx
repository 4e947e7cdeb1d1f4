import { Button, Group, Modal, Stack, Textarea, TextInput } from '@mantine/core';
import { useDidUpdate, useDisclosure, useInputState } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { ApiError, type SweepSummary } from '../../../lib/client/index.ts';
import type { SweepLabels } from '../../../lib/domain/sweep.ts';
import { addressOf } from '../data/address.ts';
import { api, queries } from '../data/session.ts';
import { SubmitButton, ValuesInput } from '../parts/inputs.tsx';
import { Failure } from '../parts/states.tsx';

export function TagLinks({ tags }: { tags: string[] }): ReactNode {
  if (tags.length === 0) return null;
  return (
    <Group component="span" gap={4}>
      {tags.map((tag) => (
        <Link
          key={tag}
          className="tag active"
          href={addressOf('/results', { tag })}
          title="All results with this tag"
        >
          {tag}
        </Link>
      ))}
    </Group>
  );
}

function LabelsForm({ sweep, onClose }: { sweep: SweepSummary; onClose: () => void }): ReactNode {
  const [first] = useState({ name: sweep.name, tags: sweep.tags, note: sweep.note ?? '' });
  const [name, setName] = useInputState(first.name);
  const [tags, setTags] = useState(first.tags);
  const [note, setNote] = useInputState(first.note);
  const save = useMutation({
    mutationFn: (changes: Partial<SweepLabels>) => api().updateSweep(sweep.id, changes),
    onSuccess: (changed) => {
      queries.setQueryData(['sweep', sweep.id], changed);
      void queries.invalidateQueries();
      onClose();
    },
  });
  useDidUpdate(() => {
    if (save.isError) save.reset();
  }, [name, tags, note]);
  // What was not touched here is not sent, since someone else may have changed it meanwhile.
  const submit = (): void =>
    save.mutate({
      name: name === first.name ? undefined : name,
      tags: tags === first.tags ? undefined : tags,
      note: note === first.note ? undefined : note,
    });
  const faults = save.error instanceof ApiError ? save.error.problem.errors : undefined;
  const faultOf = (key: keyof SweepLabels): string | undefined =>
    faults?.find(({ pointer }) => pointer.split('/')[1] === key)?.detail;
  return (
    <Stack gap="sm">
      <TextInput
        label="Name"
        data-autofocus
        value={name}
        error={faultOf('name')}
        onChange={setName}
        onKeyDown={({ key, nativeEvent }) => key === 'Enter' && !nativeEvent.isComposing && submit()}
      />
      <ValuesInput
        label="Tags"
        description="To find its results by. Enter or a comma ends a tag."
        value={tags}
        error={faultOf('tags')}
        onChange={setTags}
      />
      <Textarea
        label="Note"
        rows={5}
        resize="vertical"
        value={note}
        error={faultOf('note')}
        onChange={setNote}
      />
      <Failure error={faults ? null : save.error} />
      <Group justify="flex-end" gap="xs">
        <Button variant="default" onClick={onClose}>
          Cancel
        </Button>
        <SubmitButton loading={save.isPending} onSubmit={submit}>
          Save
        </SubmitButton>
      </Group>
    </Stack>
  );
}

export function EditLabels({ sweep }: { sweep: SweepSummary }): ReactNode {
  const [opened, { open, close }] = useDisclosure();
  return (
    <>
      <Button variant="default" onClick={open}>
        Rename, tag or note
      </Button>
      <Modal opened={opened} onClose={close} closeOnClickOutside={false} title="Name, tags and note">
        <LabelsForm sweep={sweep} onClose={close} />
      </Modal>
    </>
  );
}
