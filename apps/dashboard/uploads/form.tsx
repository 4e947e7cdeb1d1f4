import { Button, Group, Stack } from '@mantine/core';
import { useDidUpdate, useDisclosure } from '@mantine/hooks';
import { useMutation } from '@tanstack/react-query';
import { useRef, type ReactNode } from 'react';
import type { Reading, ReadOptions } from '../../../lib/client/index.ts';
import { summarizeReading } from '../../../lib/client/wording.ts';
import type { FileKind } from '../../../lib/domain/reading.ts';
import { queries } from '../data/session.ts';
import { ConfirmDialog } from '../parts/buttons.tsx';
import { EncodingField, FileField, Form } from '../parts/inputs.tsx';
import { Panel } from '../parts/layout.tsx';
import { Failure, Warnings } from '../parts/states.tsx';
import { CountChanges } from './counts.tsx';
import { optionsOf, unchanged, usePreviewedDraft } from './draft.ts';
import { FilePreview } from './preview.tsx';
import { FieldsRead } from './reading.tsx';
import { inPageWords, reworded } from './wording.ts';

/** What an upload would take the place of. */
export interface Occupant {
  name: string;
  rows: number;
  /** Whether there is a way back. */
  consequence: string;
}

export interface Stored {
  message: ReactNode;
  read: Reading;
  warnings: string[];
}

/** Where the form's own fields say that the file goes. */
export interface Destination {
  replaceLabel: string;
  /** Why no file can go there. */
  objection: string | undefined;
  /** Asks the server, since the list in view may be older than another upload. */
  findOccupant: () => Promise<Occupant | undefined>;
  store: (file: File, options: ReadOptions) => Promise<Stored>;
}

/** Kept whole, since the fields can change while the server is asked. */
interface Submission {
  file: File;
  options: ReadOptions;
  rows: number;
  to: Destination;
}

interface UploadFormProps {
  kind: FileKind;
  title: string;
  /** What the file should hold. */
  expects: string;
  destination: Destination;
  /** The fields of the destination. */
  children: ReactNode;
}

function Receipt({ stored: { message, read, warnings } }: { stored: Stored }): ReactNode {
  return (
    <>
      <div role="status" className="notice good">
        {message}
      </div>
      <Warnings warnings={warnings.map(inPageWords)} />
      <div>Read as {summarizeReading(read)}.</div>
      <FieldsRead read={read} />
    </>
  );
}

/** Only the very reading that is in view can be stored. */
export function UploadForm({ kind, title, expects, destination, children }: UploadFormProps): ReactNode {
  const state = usePreviewedDraft(kind);
  const { draft, fresh, choose, change } = state;
  const read = fresh ? state.preview.data?.read : undefined;
  const [asking, { open, close }] = useDisclosure();
  const fileInput = useRef<HTMLInputElement>(null);
  const outcome = useRef<HTMLDivElement>(null);

  const upload = useMutation({
    mutationFn: async ({ file, options, to }: Submission) => to.store(await unchanged(file), options),
    onSuccess: (_, { file }) => {
      if (fileInput.current?.files?.[0] === file) {
        fileInput.current.value = '';
        choose(null);
      }
      return queries.invalidateQueries();
    },
  });
  const check = useMutation({
    mutationFn: ({ to }: Submission) =>
      to.objection ? Promise.reject(new Error(to.objection)) : to.findOccupant(),
  });
  const forgetOutcome = (): void => {
    check.reset();
    if (!upload.isPending) upload.reset();
  };
  const submit = (): void => {
    if (!read || check.isPending) return;
    forgetOutcome();
    const submission = { file: draft.file!, options: optionsOf(draft), rows: read.kept, to: destination };
    check.mutate(submission, { onSuccess: (occupant) => (occupant ? open() : upload.mutate(submission)) });
  };
  const error = check.error ?? upload.error;
  // The button lost the focus while it was busy, and the outcome may be out of view.
  useDidUpdate(() => outcome.current?.focus(), [upload.data, error]);
  useDidUpdate(() => {
    if (draft.file) forgetOutcome();
  }, [draft]);

  return (
    <Panel title={title}>
      <Form onSubmit={submit}>
        <div className="columns fields">{children}</div>
        <Group align="flex-end">
          <FileField
            ref={fileInput}
            label="File"
            description={expects}
            flex="3 1 20rem"
            miw={0}
            onFile={choose}
          />
          {draft.file && (
            <EncodingField key={draft.turn} flex="1 1 10rem" onChange={(encoding) => change({ encoding })} />
          )}
        </Group>
        {draft.file && (
          <>
            <FilePreview kind={kind} {...state} />
            <Group>
              <Button type="submit" disabled={!read} loading={upload.isPending}>
                Upload
              </Button>
            </Group>
          </>
        )}
      </Form>
      {(error ?? upload.data) && (
        <Stack ref={outcome} tabIndex={-1} gap="sm" className="outcome">
          <Failure error={reworded(error)} />
          {upload.data && <Receipt stored={upload.data} />}
        </Stack>
      )}
      <ConfirmDialog
        label={check.variables?.to.replaceLabel ?? destination.replaceLabel}
        opened={asking}
        onClose={close}
        action={async () => upload.mutate(check.variables!)}
      >
        {check.data && (
          <>
            <CountChanges
              changes={[{ name: check.data.name, now: check.data.rows, afterwards: check.variables.rows }]}
            />
            {check.data.consequence}
          </>
        )}
      </ConfirmDialog>
    </Panel>
  );
}
