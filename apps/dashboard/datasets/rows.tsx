import { Group } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { DatasetSummary } from '../../../lib/client/index.ts';
import type { NumberedRow, Split } from '../../../lib/domain/dataset.ts';
import { counted, whole } from '../../../lib/platform/numbers.ts';
import type { RowPage } from '../../../lib/protocol/datasets.ts';
import { useParams } from '../data/address.ts';
import { experimentQuery } from '../data/queries.ts';
import { api } from '../data/session.ts';
import { ParamInput } from '../parts/inputs.tsx';
import { Panel } from '../parts/layout.tsx';
import { Pager, Rows, usePage, type Column } from '../parts/rows.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { Sentences } from '../parts/words.tsx';
import { shortened } from '../uploads/reading.tsx';

export const ROW_LABELS = { train: 'Training rows', validation: 'Validation rows', test: 'Test rows' };

const SEARCH_CHARACTERS = 200;

const COLUMNS: Column<NumberedRow>[] = [
  {
    heading: 'Row',
    kind: 'figure',
    width: '1%',
    cell: ({ row }) => <span className="dim">{whole(row)}</span>,
  },
  { heading: 'Question', kind: 'prose', width: '30%', cell: ({ question }) => question },
  { heading: 'Answer', kind: 'prose', width: '15%', cell: ({ answer }) => answer },
  { heading: 'Sentences', kind: 'prose', cell: ({ references }) => <Sentences sentences={references} /> },
];

/** In one cell, since a file may have a hundred. */
const OTHERS: Column<NumberedRow> = {
  heading: 'Other columns',
  kind: 'prose',
  width: '22%',
  cell: (row) =>
    otherTexts(row).map(([name, text], at) => (
      <div key={at}>
        <bdi className="dim">{name}:</bdi> <bdi>{shortened(text)}</bdi>
      </div>
    )),
};

function otherTexts({ subject, relation, query, columns }: NumberedRow): [name: string, text: string][] {
  const entries = [...Object.entries({ subject, relation, query }), ...Object.entries(columns)];
  return entries.filter((entry): entry is [string, string] => Boolean(entry[1]));
}

/** Numbers are shown as 1,024, and may be typed so. */
function rowIn(text: string): number | undefined {
  const digits = text.replace(/[\s,]/g, '');
  return /^\d{1,9}$/.test(digits) && Number(digits) > 0 ? Number(digits) : undefined;
}

interface SplitProps {
  name: string;
  split: Split;
  /** The dataset as it is now. */
  current: DatasetSummary | undefined;
}

function UsedBy({ id, split, current }: Omit<SplitProps, 'name'> & { id: string }): ReactNode {
  const used = useQuery(experimentQuery(id)).data?.provenance[`${split}Data`];
  return (
    <div role="note" className="notice">
      Only the rows that{' '}
      <Link href={`/experiments/${encodeURIComponent(id)}/provenance`}>this experiment</Link>{' '}
      {split === 'train' ? 'drew for training' : 'is scored on'}, as it reads them.
      {used && current && used[split] !== current.hashes[split] && (
        <b> The dataset has other {ROW_LABELS[split].toLowerCase()} now.</b>
      )}
    </div>
  );
}

function Found({ page, split, from }: { page: RowPage; split: Split; from?: number }): ReactNode {
  const { items, total, matching } = page;
  if (matching === 0) return <Empty title="No row matches" />;
  if (items.length === 0) return <Empty title={`There is no row${from ? ` from ${whole(from)} on` : ''}`} />;
  const hasOthers = items.some((row) => otherTexts(row).length > 0);
  return (
    <>
      <div role="status" className="dim">
        {matching < total && `${whole(matching)} of `}
        {counted(total, 'row')}
      </div>
      <Rows label={ROW_LABELS[split]} items={items} columns={hasOthers ? [...COLUMNS, OTHERS] : COLUMNS} />
    </>
  );
}

export function SplitRows({ name, split, current }: SplitProps): ReactNode {
  const params = useParams();
  const typed = params.get('from') ?? '';
  const query = {
    ...usePage(),
    from: rowIn(typed),
    search: params.get('search') || undefined,
    experiment: params.get('experiment') || undefined,
  };
  const rows = useQuery({
    queryKey: ['rows', name, split, query],
    queryFn: () => api().listRows(name, split, query),
    placeholderData: keepPreviousData,
  });
  return (
    <Panel>
      {query.experiment && <UsedBy id={query.experiment} split={split} current={current} />}
      <Group align="flex-start">
        <ParamInput
          name="search"
          label="Search"
          type="search"
          placeholder="any field or column"
          maxLength={SEARCH_CHARACTERS}
          flex="0 1 20rem"
        />
        <ParamInput
          name="from"
          label="Go to row"
          inputMode="numeric"
          error={typed.trim() !== '' && !query.from && 'Rows count from 1'}
          w="8rem"
        />
      </Group>
      <Loaded query={rows}>
        {(page) => (
          <>
            <Found page={page} split={split} from={query.from} />
            <Pager next={page.nextCursor} busy={rows.isPlaceholderData} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
