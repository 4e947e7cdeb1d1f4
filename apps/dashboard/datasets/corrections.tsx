import { Group } from '@mantine/core';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Corrections as CorrectionPage } from '../../../lib/client/index.ts';
import { normalize } from '../../../lib/datasets/text.ts';
import { DEFAULTS } from '../../../lib/domain/spec.ts';
import { counted, whole } from '../../../lib/platform/numbers.ts';
import { wordDifferences } from '../../../lib/reports/word-differences.ts';
import { useParams } from '../data/address.ts';
import { api } from '../data/session.ts';
import { ParamInput } from '../parts/inputs.tsx';
import { Panel } from '../parts/layout.tsx';
import { Pager, Rows, usePage, type Column } from '../parts/rows.tsx';
import { Empty, Loaded } from '../parts/states.tsx';
import { Words } from '../parts/words.tsx';

type Change = CorrectionPage['items'][number];

/** Both sides are shown as a model reads them, so that letter case is no difference. */
function sideColumn(heading: string, side: 'baseline' | 'system'): Column<Change> {
  return {
    heading,
    kind: 'prose',
    width: '31%',
    cell: ({ before, after }) =>
      before.map((sentence, at) => (
        <div key={at}>
          <Words words={wordDifferences(normalize(sentence), normalize(after[at] ?? ''))} side={side} />
        </div>
      )),
  };
}

const COLUMNS: Column<Change>[] = [
  {
    heading: 'Row',
    kind: 'figure',
    cell: ({ split, row }) => (
      <span className="dim">
        {split} {whole(row)}
      </span>
    ),
  },
  { heading: 'Question', kind: 'prose', cell: ({ question }) => question },
  sideColumn('Before', 'baseline'),
  sideColumn('After', 'system'),
];

export function Corrections({ name }: { name: string }): ReactNode {
  const query = {
    ...usePage(),
    correctedNames: Number(useParams().get('correctedNames') ?? DEFAULTS.correctedNames),
  };
  const corrections = useQuery({
    queryKey: ['corrections', name, query],
    queryFn: () => api().listCorrections(name, query),
    placeholderData: keepPreviousData,
  });
  return (
    <Panel title="Hallucinated subjects">
      <Group align="flex-end">
        <ParamInput
          name="correctedNames"
          label="Names to correct"
          type="number"
          min={1}
          placeholder={String(DEFAULTS.correctedNames)}
          w="8rem"
        />
        <span className="dim">
          The corrected variant puts a row's own subject where its sentence has one of these names.
        </span>
      </Group>
      <Loaded query={corrections} waiting="Looking for hallucinated subjects…">
        {({ names, changedRows, items, nextCursor }) =>
          changedRows === 0 ? (
            <Empty title="Nothing to correct">
              No hallucinated subject was found. Finding them needs rows that name their subject.
            </Empty>
          ) : (
            <>
              <Group gap={6}>
                <b>{counted(changedRows, 'row')} change:</b>
                {names.map((found) => (
                  <span key={found.name} className="tag">
                    <bdi>{found.name}</bdi> <span className="dim">{whole(found.rows)}</span>
                  </span>
                ))}
              </Group>
              <Rows label="Corrected rows" items={items} columns={COLUMNS} />
              <Pager next={nextCursor} busy={corrections.isPlaceholderData} />
            </>
          )
        }
      </Loaded>
    </Panel>
  );
}
