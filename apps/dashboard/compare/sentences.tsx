import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Contrast } from '../../../lib/client/index.ts';
import { whole } from '../../../lib/platform/numbers.ts';
import { chosenLabel } from '../../../lib/reports/contrast-wording.ts';
import { digitsOf, signed } from '../../../lib/reports/formats/grid.ts';
import { Panel } from '../parts/layout.tsx';
import { Rows, type Column } from '../parts/rows.tsx';
import { Empty } from '../parts/states.tsx';
import { Question, Sentences, Words } from '../parts/words.tsx';

type Sentence = Contrast['wins'][number];

function sideColumn(heading: string, side: 'baseline' | 'system'): Column<Sentence> {
  return { heading, kind: 'prose', width: '23%', cell: ({ words }) => <Words words={words} side={side} /> };
}

function References({ references, baseline }: Sentence): ReactNode {
  if (!baseline.references) return <Sentences sentences={references} />;
  return (
    <>
      <span className="detail">The baseline's</span>
      <Sentences sentences={baseline.references} />
      <span className="detail">The system's</span>
      <Sentences sentences={references} />
    </>
  );
}

const COLUMNS: Column<Sentence>[] = [
  { heading: 'Question', kind: 'prose', width: '21%', cell: (sentence) => <Question {...sentence} /> },
  sideColumn('Baseline', 'baseline'),
  sideColumn('System', 'system'),
  { heading: 'References', kind: 'prose', width: '22%', cell: (sentence) => <References {...sentence} /> },
];

function gainColumn(digits: number): Column<Sentence> {
  return {
    heading: 'Gain',
    kind: 'figure',
    cell: ({ gain, baseline, system }) => (
      <>
        {signed(gain, digits)}
        <span className="detail">
          {baseline.score.toFixed(digits - 1)} → {system.score.toFixed(digits - 1)}
        </span>
      </>
    ),
  };
}

const LISTS = {
  wins: { title: 'Largest wins', none: 'No wins' },
  losses: { title: 'Largest losses', none: 'No losses' },
  ties: { title: 'Ties with different outputs', none: 'No row differs and ties' },
};

interface ListProps {
  contrast: Contrast;
  kind: keyof typeof LISTS;
  systemId: string;
}

export function SentenceList({ contrast, kind, systemId }: ListProps): ReactNode {
  const { title, none } = LISTS[kind];
  const items = contrast[kind];
  const count = kind === 'ties' ? contrast.differingTies : contrast.counts[kind];
  const row: Column<Sentence> = {
    heading: 'Row',
    kind: 'figure',
    cell: (one) => <Link href={`/experiments/${systemId}/predictions?row=${one.row}`}>{whole(one.row)}</Link>,
  };
  const shown = `${whole(items.length)} of ${whole(count)}, by ${chosenLabel(contrast)}`;
  return (
    <Panel title={title} actions={count > 0 && <span className="dim">{shown}</span>}>
      {count > 0 ? (
        <Rows
          label={title}
          items={items}
          columns={[row, ...COLUMNS, gainColumn(digitsOf(contrast.metric))]}
        />
      ) : (
        <Empty title={none} />
      )}
    </Panel>
  );
}
