import { Button, Title } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { useMemo, type ReactNode } from 'react';
import type { Table } from '../../../lib/client/index.ts';
import type { SettingName } from '../../../lib/domain/spec.ts';
import { counted } from '../../../lib/platform/numbers.ts';
import { CONTENT_TYPES, renderTable } from '../../../lib/reports/render.ts';
import type { Figure } from '../../../lib/reports/types.ts';
import { saveFile } from '../data/save.ts';
import { Copy } from '../parts/buttons.tsx';
import { Chart } from '../parts/chart.tsx';
import { Panel } from '../parts/layout.tsx';
import { Empty, Loaded, Warnings } from '../parts/states.tsx';
import { CellDrawer } from './cell-drawer.tsx';
import { cellNames } from './cell-names.ts';
import { PartView } from './part.tsx';
import { useTable, type LiveTable, type TableSource } from './source.ts';
import { verdictOn } from './standings.tsx';

const COPIES = [
  ['Copy LaTeX', 'tex'],
  ['Copy Markdown', 'md'],
  ['Copy CSV', 'csv'],
] as const;

/** Written by the server's own code from the table in view, so that what is copied is what was read. */
function Exports({ hasFigure, wanted }: { hasFigure: boolean; wanted: LiveTable['wanted'] }): ReactNode {
  const figure = useMutation({
    mutationFn: wanted,
    onSuccess: (table) =>
      saveFile(`${table.name}.svg`, new Blob([renderTable(table, 'svg')], { type: CONTENT_TYPES.svg })),
  });
  return (
    <>
      {hasFigure && (
        <Button variant="default" size="xs" loading={figure.isPending} onClick={() => figure.mutate()}>
          Download figure
        </Button>
      )}
      {COPIES.map(([label, format]) => (
        <Copy key={format} label={label} text={async () => renderTable(await wanted(), format)} />
      ))}
    </>
  );
}

function Drawing({ title, figure }: { title: string; figure: Figure }): ReactNode {
  return (
    <div className="columns panels">
      {figure.panels.map((panel) => (
        <div key={panel.title}>
          {panel.title && (
            <Title order={3} size="h6" ta="center">
              {panel.title}
            </Title>
          )}
          <Chart {...figure} title={`${title}: ${panel.title}`} series={panel.series} />
        </div>
      ))}
    </div>
  );
}

interface ContentProps extends Omit<LiveTable, 'query'> {
  table: Table;
  axes: SettingName[] | undefined;
}

function Content({ table, axes, stale, wanted }: ContentProps): ReactNode {
  const { title, figure, parts, warnings, notes, pendingTests } = table;
  const names = useMemo(() => cellNames(table), [table]);
  if (parts.length === 0)
    return (
      <Panel title={title}>
        <Warnings warnings={warnings} />
        <Empty title="This table has no rows">{notes.join(' ')}</Empty>
      </Panel>
    );
  const footnotes = notes.filter((note) => !parts.some((part) => verdictOn(table, part) === note));
  return (
    <div aria-busy={stale} className={stale ? 'stale' : undefined}>
      <Panel title={title} actions={<Exports hasFigure={figure !== undefined} wanted={wanted} />}>
        {!stale && <CellDrawer names={names} axes={axes} />}
        <Warnings warnings={warnings} />
        {pendingTests > 0 && (
          <div role="status" className="dim">
            Computing {counted(pendingTests, 'significance test')}…
          </div>
        )}
        {figure && <Drawing title={title} figure={figure} />}
        {parts.map((part, at) => (
          <PartView key={at} part={part} names={names} table={table} />
        ))}
        <div>
          {footnotes.map((note) => (
            <span key={note} className="detail prose">
              {note}
            </span>
          ))}
        </div>
      </Panel>
    </div>
  );
}

export function TablePanel(source: TableSource): ReactNode {
  const { query, ...live } = useTable(source);
  return (
    <Loaded query={query}>{({ table }) => <Content table={table} axes={source.axes} {...live} />}</Loaded>
  );
}
