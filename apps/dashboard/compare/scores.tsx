import type { ReactNode } from 'react';
import type { Contrast } from '../../../lib/client/index.ts';
import { formatScore } from '../../../lib/metrics/descriptions.ts';
import { counted, whole } from '../../../lib/platform/numbers.ts';
import {
  advantageIn,
  chosenLabel,
  describeLeftOut,
  describeTests,
  verdictOf,
} from '../../../lib/reports/contrast-wording.ts';
import { digitsOf, signed, writeGain } from '../../../lib/reports/formats/grid.ts';
import { Panel } from '../parts/layout.tsx';
import { Rows, type Column } from '../parts/rows.tsx';
import { Warnings } from '../parts/states.tsx';

/** Only a gain that a test bears out is stressed. */
function TestedGain(one: Contrast['overall'][number]): ReactNode {
  const gain = signed(one.gain, digitsOf(one.metric));
  return one.significant ? <b className={advantageIn(one) > 0 ? 'good' : 'bad'}>{gain}</b> : gain;
}

function sideColumns<Item extends { baseline: number; system: number }>(
  metricOf: (item: Item) => string,
): Column<Item>[] {
  return [
    { heading: 'Baseline', kind: 'figure', cell: (item) => formatScore(metricOf(item), item.baseline) },
    { heading: 'System', kind: 'figure', cell: (item) => formatScore(metricOf(item), item.system) },
  ];
}

export function Overall({ contrast }: { contrast: Contrast }): ReactNode {
  const { overall, rows, leftOut } = contrast;
  const lower = overall
    .filter(({ better }) => better === 'lower')
    .map(({ label }) => `Lower ${label} is better. `);
  return (
    <Panel title={`Scores on ${counted(rows, 'test row')}`}>
      <div>{verdictOf(contrast)}</div>
      <Rows
        label="Overall scores"
        items={overall}
        columns={[
          { heading: 'Metric', cell: ({ label }) => label },
          ...sideColumns<(typeof overall)[number]>(({ metric }) => metric),
          {
            heading: 'Gain',
            kind: 'figure',
            cell: (one) => <TestedGain {...one} />,
          },
          {
            heading: '95% interval and p',
            kind: 'figure',
            cell: (one) => writeGain({ ...one, value: one.gain }).detail,
          },
        ]}
      />
      <Warnings warnings={leftOut.map(describeLeftOut)} />
      <span className="detail">
        {lower.join('')}
        {describeTests(contrast)}
      </span>
    </Panel>
  );
}

interface GroupsProps {
  title: string;
  groups: Contrast['byAnswerLength'];
  contrast: Contrast;
}

export function Groups({ title, groups, contrast }: GroupsProps): ReactNode {
  const { metric } = contrast;
  return (
    <Panel title={title} actions={<span className="dim">{chosenLabel(contrast)}, with no test</span>}>
      <Rows
        label={`Scores ${title.toLowerCase()}`}
        items={groups}
        columns={[
          { heading: 'Group', cell: ({ name }) => name },
          { heading: 'Rows', kind: 'figure', cell: ({ rows }) => whole(rows) },
          ...sideColumns(() => metric),
          { heading: 'Gain', kind: 'figure', cell: ({ gain }) => signed(gain, digitsOf(metric)) },
        ]}
      />
    </Panel>
  );
}
