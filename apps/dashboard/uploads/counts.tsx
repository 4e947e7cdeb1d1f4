import type { ReactNode } from 'react';
import { counted } from '../../../lib/platform/numbers.ts';
import { Rows, type Column } from '../parts/rows.tsx';

type Amount = number | string | undefined;

export interface CountChange {
  name: string;
  /** A number counts rows. */
  now: Amount;
  afterwards: Amount;
}

const rowsIn = (amount: Amount): string =>
  typeof amount === 'number' ? counted(amount, 'row') : (amount ?? 'none');

const COLUMNS: Column<CountChange>[] = [
  { heading: 'What changes', kind: 'prose', cell: ({ name }) => name },
  { heading: 'Now', kind: 'figure', cell: ({ now }) => rowsIn(now) },
  { heading: 'Afterwards', kind: 'figure', cell: ({ afterwards }) => <b>{rowsIn(afterwards)}</b> },
];

export function CountChanges({ changes }: { changes: CountChange[] }): ReactNode {
  return <Rows label="Old and new counts" items={changes} columns={COLUMNS} />;
}
