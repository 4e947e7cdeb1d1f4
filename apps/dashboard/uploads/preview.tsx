import { Button, Checkbox, Group, Loader } from '@mantine/core';
import type { ReactNode } from 'react';
import { isTransient, type Preview } from '../../../lib/client/index.ts';
import { summarizeReading } from '../../../lib/client/wording.ts';
import { labelOf } from '../../../lib/datasets/readers/headings.ts';
import type { FileKind } from '../../../lib/domain/reading.ts';
import { Failure, Warnings } from '../parts/states.tsx';
import { ColumnPickers } from './columns.tsx';
import type { PreviewedDraft } from './draft.ts';
import { guessedPicks, pickedFields, settledFields, withPicks, type ColumnPick } from './picks.ts';
import { FieldsRead } from './reading.tsx';
import { inPageWords, reworded } from './wording.ts';

function couldBeLines({ format }: Preview): boolean {
  return !['lines', 'JSON', 'JSON Lines', 'Parquet'].includes(format);
}

function possibleHeading({ read, rows }: Preview): string | undefined {
  const first = rows[0]?.[0]?.trim();
  return read?.format === 'lines' && first && first.split(' ').length < 4 ? first : undefined;
}

/** A file of predictions can be taken for a table where it is lines of text, or the other way round. */
function LineOptions({ draft: { lines, field }, preview: { data }, change }: PreviewedDraft): ReactNode {
  const heading = field ?? (data && !lines ? possibleHeading(data) : undefined);
  return (
    <>
      {(lines || (data && !field && couldBeLines(data))) && (
        <Checkbox
          label="Each line is one prediction"
          checked={Boolean(lines)}
          onChange={({ target }) => change({ lines: target.checked || undefined, picks: undefined })}
        />
      )}
      {heading && (
        <Checkbox
          label="The first line is a heading"
          checked={Boolean(field)}
          onChange={({ target }) => change({ field: target.checked ? heading : undefined, picks: undefined })}
        />
      )}
    </>
  );
}

function Guess({ preview, onAccept }: { preview: Preview; onAccept: () => void }): ReactNode {
  const claims = guessedPicks(preview).map(
    ([at, field]) => `column “${labelOf(preview.headings, at)}” is the ${field}`,
  );
  return (
    <Group role="note" className="notice warn" justify="space-between">
      A guess from the first rows: {new Intl.ListFormat('en').format(claims)}.
      <Button variant="default" size="compact-sm" onClick={onAccept}>
        Accept the guess
      </Button>
    </Group>
  );
}

function summaryOf({ read }: Preview): string {
  return read
    ? `Read as ${summarizeReading(read)}. Nothing is stored yet.`
    : 'The file cannot be stored as it is read now.';
}

function Outcome({ preview }: { preview: Preview }): ReactNode {
  const { read, refusal, warnings, disputed } = preview;
  return (
    <>
      {refusal && (
        <div role="alert" className="notice bad">
          {disputed && (
            <b>
              Pick the column that is the {disputed}.{'\n'}
            </b>
          )}
          {inPageWords(refusal)}
        </div>
      )}
      <Warnings warnings={warnings.map(inPageWords)} />
      {read && <FieldsRead read={read} />}
    </>
  );
}

/** How a file would be read, with the controls that change it. */
export function FilePreview({ kind, ...state }: PreviewedDraft & { kind: FileKind }): ReactNode {
  const { draft, fresh, change } = state;
  const { data, error, refetch } = state.preview;
  const pick = (added: ColumnPick[]): void =>
    change({ picks: withPicks(draft.picks, data!, added), field: undefined });
  const guesses = data && fresh ? guessedPicks(data) : [];
  return (
    <>
      <Group mih={26}>
        <Group role="status" gap="xs" flex="1 1 16rem" wrap="nowrap">
          {!fresh && <Loader size="xs" />}
          {fresh ? data && summaryOf(data) : 'Reading the file…'}
        </Group>
        {kind === 'predictions' && <LineOptions {...state} />}
        {draft.picks && (
          <Button variant="default" size="compact-sm" onClick={() => change({ picks: undefined })}>
            Reset the pickers
          </Button>
        )}
      </Group>
      <Failure error={reworded(error)} retry={isTransient(error) ? () => void refetch() : undefined} />
      {data && (
        <>
          <ColumnPickers
            kind={kind}
            preview={data}
            fields={!fresh && draft.picks ? pickedFields(draft.picks) : settledFields(data)}
            guesses={guesses}
            onPick={(one) => pick([one])}
          />
          {guesses.length > 0 && <Guess preview={data} onAccept={() => pick(guesses)} />}
          <Outcome preview={data} />
        </>
      )}
    </>
  );
}
