import type { ReactNode } from 'react';
import type { Reading } from '../../../lib/client/index.ts';
import { fieldsRead } from '../../../lib/client/wording.ts';
import { Rows, type Column } from '../parts/rows.tsx';
import { Sentences } from '../parts/words.tsx';

const SHOWN_CHARACTERS = 300;

export const shortened = (text: string, length = SHOWN_CHARACTERS): string =>
  text.length > length ? `${text.slice(0, length)}…` : text;

function listed(texts: string[], otherwise: string): ReactNode {
  const given = texts.filter(Boolean).map((text) => shortened(text));
  return given.length > 0 ? <Sentences sentences={given} /> : <span className="dim">{otherwise}</span>;
}

const COLUMNS: Column<ReturnType<typeof fieldsRead>[number]>[] = [
  { heading: 'Field', width: '6rem', cell: ({ field }) => field },
  { heading: 'From column', kind: 'prose', width: '20%', cell: ({ from }) => listed(from, '–') },
  { heading: 'First row, as understood', kind: 'prose', cell: ({ texts }) => listed(texts, '(empty)') },
];

export function FieldsRead({ read }: { read: Reading }): ReactNode {
  return (
    <>
      <Rows label="Fields read" items={fieldsRead(read)} columns={COLUMNS} />
      {read.otherColumns ? (
        <div className="prose dim">Other columns, kept with the rows: {read.otherColumns.join(', ')}</div>
      ) : (
        read.unused.length > 0 && <div className="prose dim">Not used: {read.unused.join(', ')}</div>
      )}
    </>
  );
}
