import type { ReactNode } from 'react';
import type { Contrast } from '../../../lib/client/index.ts';
import { counted, whole } from '../../../lib/platform/numbers.ts';
import { directionOf } from '../../../lib/reports/cells.ts';
import { describeLeftOut, describeTests, verdictOf } from '../../../lib/reports/contrast-wording.ts';
import { signed, writeGain } from '../../../lib/reports/formats/grid.ts';
import { Panel } from '../parts/layout.tsx';
import { Rows, type Column } from '../parts/rows.tsx';
import { Warnings } from '../parts/states.tsx';

/** Only a gain that a test bears out is stressed. */
function TestedGain({ gain, metric, significant }: Contrast['overall'][number]): ReactNode {
  if (!significant) return signed(gain);
  return <b className={gain * directionOf(metric) > 0 ? 'good' : 'bad'}>{signed(gain)}</b>;
}

const SIDES: Column<{ baseline: number; system: number }>[] = [
  { heading: 'Baseline', kind: 'figure', cell: ({ baseline }) => baseline.toFixed(2) },
  { heading: 'System', kind: 'figure', cell: ({ system }) => system.toFixed(2) },
];

export function Overall({ contrast }: { contrast: Contrast }): ReactNode {
  const { overall, rows, leftOut } = contrast;
  return (
    <Panel title={`Scores on ${counted(rows, 'test row')}`}>
      <div>{verdictOf(contrast)}</div>
      <Rows
        label="Overall scores"
        items={overall}
        columns={[
          { heading: 'Metric', cell: ({ label }) => label },
          ...SIDES,
          {
            heading: 'Gain',
            kind: 'figure',
            cell: (one) => <TestedGain {...one} />,
          },
          {
            heading: '95% interval and p',
            kind: 'figure',
            cell: ({ gain, test }) => writeGain({ value: gain, test }).detail,
          },
        ]}
      />
      <Warnings warnings={leftOut.map(describeLeftOut)} />
      <span className="detail">Lower TER is better. {describeTests(contrast)}</span>
    </Panel>
  );
}

interface GroupsProps {
  title: string;
  groups: Contrast['byAnswerLength'];
  /** Of the metric. */
  label: string;
}

export function Groups({ title, groups, label }: GroupsProps): ReactNode {
  return (
    <Panel title={title} actions={<span className="dim">{label}, with no test</span>}>
      <Rows
        label={`Scores ${title.toLowerCase()}`}
        items={groups}
        columns={[
          { heading: 'Group', cell: ({ name }) => name },
          { heading: 'Rows', kind: 'figure', cell: ({ rows }) => whole(rows) },
          ...SIDES,
          { heading: 'Gain', kind: 'figure', cell: ({ gain }) => signed(gain) },
        ]}
      />
    </Panel>
  );
}
