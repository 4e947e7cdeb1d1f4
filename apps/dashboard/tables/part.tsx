import { Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { columnsOf } from '../../../lib/reports/formats/grid.ts';
import type { Cell, Part, Row, Table } from '../../../lib/reports/types.ts';
import { here } from '../data/address.ts';
import { Rows, type Column } from '../parts/rows.tsx';
import { verdictOn, withDrawings } from './standings.tsx';

const LONGEST_WORD = 24;

/** A wide table would otherwise squeeze a model's name into pieces. */
function kindOfText(texts: string[]): 'word' | 'prose' {
  return texts.every(({ length }) => length <= LONGEST_WORD) ? 'word' : 'prose';
}

/** A gain stands out only where its corrected test finds it. */
function standsOut(cell: Cell): boolean {
  return cell.kind === 'gain' ? cell.test !== null && cell.test.p < 0.05 : cell.kind === 'score';
}

interface PartProps {
  part: Part;
  /** Of the cells that open their experiments. */
  names: Map<Cell, string>;
  table: Table;
}

export function PartView({ part, names, table }: PartProps): ReactNode {
  const verdict = verdictOn(table, part);
  const labels = part.labels.map((heading, at): Column<Row> => ({
    heading,
    kind: kindOfText(part.rows.map((row) => row.labels[at]!)),
    cell: (row) => row.labels[at],
  }));
  const columns = columnsOf(part).columns.map(({ heading, figures, cells }, column): Column<Row> => ({
    heading,
    kind: figures ? 'figure' : kindOfText(cells.map(({ value }) => value)),
    cell(row, at) {
      const { value, detail } = cells[at]!;
      const cell = row.cells[column]!;
      const blank = value === '' || (cell.kind === 'score' && cell.value === null);
      const content = (
        <>
          <span className={blank ? 'dim' : standsOut(cell) ? 'headline' : undefined}>{value || '–'}</span>
          {detail && <span className="detail"> {detail}</span>}
        </>
      );
      if (!names.has(cell)) return content;
      return (
        <Link className="cell" href={here({ cell: names.get(cell) })}>
          {content}
        </Link>
      );
    },
  }));
  return (
    <div>
      {part.title && (
        <Title order={3} size="h6" mt="xs">
          {part.title}
        </Title>
      )}
      {verdict && <p className="verdict prose">{verdict.slice(`${part.title}: `.length)}</p>}
      <Rows
        label={part.title || table.title}
        items={part.rows}
        columns={[...labels, ...withDrawings(table, part, columns)]}
      />
    </div>
  );
}
