import { NativeSelect } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Preview } from '../../../lib/client/index.ts';
import { labelOf } from '../../../lib/datasets/readers/headings.ts';
import { FIELDS, type FileKind } from '../../../lib/domain/reading.ts';
import { Rows, type Column } from '../parts/rows.tsx';
import type { ColumnPick } from './picks.ts';
import { shortened } from './reading.tsx';

const HEADING_CHARACTERS = 60;

const BARE: Column<string[]> = { heading: 'First rows', kind: 'prose', cell: ([text]) => text };

interface ColumnPickersProps {
  kind: FileKind;
  preview: Preview;
  fields: Preview['fields'];
  guesses: ColumnPick[];
  onPick: (pick: ColumnPick) => void;
}

/** A file's first rows, with a picker above each column. */
export function ColumnPickers({ kind, preview, fields, guesses, onPick }: ColumnPickersProps): ReactNode {
  const { headings, rows } = preview;
  const guessed = new Map(guesses);
  const columns = headings.map((heading, at): Column<string[]> => ({
    kind: 'prose',
    heading: (
      <>
        <NativeSelect
          size="xs"
          aria-label={`Column ${labelOf(headings, at)}`}
          classNames={{ input: fields[at] ? 'picked' : 'dim' }}
          data={[{ value: '', label: kind === 'dataset' ? 'other column' : 'not used' }, ...FIELDS[kind]]}
          value={fields[at] ?? ''}
          onChange={({ target }) => onPick([at, target.value || null])}
        />
        <bdi>{shortened(heading.trim(), HEADING_CHARACTERS) || `(column ${at + 1})`}</bdi>{' '}
        {guessed.has(at) && <span className="tag warn">guess: {guessed.get(at)}</span>}
      </>
    ),
    cell: (row) => <div className={fields[at] ? 'excerpt' : 'excerpt dim'}>{row[at]}</div>,
  }));
  return (
    <div className="pickers">
      <Rows label="First rows" items={rows} columns={columns.length > 0 ? columns : [BARE]} />
    </div>
  );
}
