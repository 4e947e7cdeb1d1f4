import { Button, Group, Table } from '@mantine/core';
import { useRef, useState, type ReactNode } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { whole } from '../../../lib/platform/numbers.ts';
import { here, useParams } from '../data/address.ts';

export interface Column<Item> {
  heading: ReactNode;
  /** Figures are aligned right and never wrap, nor does a word; prose wraps anywhere. */
  kind?: 'figure' | 'word' | 'prose';
  width?: string;
  /** The rows are in this column's order. */
  sorted?: 'ascending' | 'descending';
  cell: (item: Item, at: number) => ReactNode;
}

interface RowsProps<Item> {
  label: string;
  items: readonly Item[];
  columns: Column<Item>[];
}

/** A list that arrives whole, such as the cells of a large grid, is drawn so many rows at a time. */
const ROWS_AT_ONCE = 200;

/** Firefox would break chrF++ between its pluses. */
const isOneWord = (heading: ReactNode): boolean => typeof heading === 'string' && !heading.includes(' ');

export function Rows<Item>({ label, items, columns }: RowsProps<Item>): ReactNode {
  const [shown, setShown] = useState(ROWS_AT_ONCE);
  return (
    // The focus lets a keyboard scroll a wide table.
    <div className="scroll" tabIndex={0} role="group" aria-label={label}>
      <Table aria-label={label} tabularNums>
        <Table.Thead>
          <Table.Tr>
            {columns.map(({ heading, kind, width, sorted }, at) => (
              <Table.Th key={at} scope="col" className={kind} w={width} aria-sort={sorted}>
                {kind === 'figure' && isOneWord(heading) ? <span className="word">{heading}</span> : heading}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {items.slice(0, shown).map((item, row) => (
            <Table.Tr key={row}>
              {columns.map(({ kind, cell }, at) => (
                <Table.Td key={at} className={kind}>
                  {cell(item, row)}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
      {items.length > shown && (
        <Button variant="default" size="xs" m="xs" onClick={() => setShown(shown * 2)}>
          Show more ({whole(items.length - shown)} left)
        </Button>
      )}
    </div>
  );
}

export const PAGE_SIZE = 50;

export function usePage(): { limit: number; cursor: string | undefined } {
  return { limit: PAGE_SIZE, cursor: useParams().get('cursor') ?? undefined };
}

/** Cursors only lead forward, so the way back is remembered; from a shared link it leads to the first page. */
export function Pager({ next, busy }: { next: string | null; busy: boolean }): ReactNode {
  const { cursor } = usePage();
  const before = useRef(new Map<string, string | undefined>()).current;
  const group = useRef<HTMLDivElement>(null);
  if (!cursor && !next) return null;
  const turn = (to: string | undefined): void => {
    navigate(here({ cursor: to }));
    group.current?.closest('section')?.scrollIntoView();
  };
  const forward = (): void => {
    if (busy || !next) return;
    before.set(next, cursor);
    turn(next);
  };
  return (
    <Group ref={group} justify="flex-end" gap="xs">
      <Button variant="default" size="xs" disabled={!cursor} onClick={() => turn(before.get(cursor!))}>
        {!cursor || before.has(cursor) ? 'Previous page' : 'First page'}
      </Button>
      <Button variant="default" size="xs" disabled={!next} onClick={forward}>
        Next page
      </Button>
    </Group>
  );
}
