// What lets a leaderboard be read at a glance.
import type { Cell, Part, Row, Table } from '../../../lib/reports/types.ts';
import type { Column } from '../parts/rows.tsx';

const COLOURS = 6;
const [WIDTH, HEIGHT, MARGIN] = [140, 10, 4];

const lettersIn = (cell: Cell | undefined): string[] => (cell?.kind === 'text' ? cell.text.split(' ') : []);

/** Each letter has a place of its own, so that a group reads as a band down the table. */
function groupColumn({ rows }: Part, at: number): Column<Row> {
  const all = [...new Set(rows.flatMap(({ cells }) => lettersIn(cells[at])))];
  return {
    heading: 'group',
    cell({ cells }) {
      const letters = lettersIn(cells[at]);
      return (
        <span className="groups">
          {all.map((letter, place) =>
            letters.includes(letter) ? (
              <b key={letter} className={`series-${place % COLOURS}`}>
                {letter}
              </b>
            ) : (
              <span key={letter} />
            ),
          )}
        </span>
      );
    },
  };
}

function intervalIn({ cells }: Row): [low: number, score: number, high: number] | undefined {
  const cell = cells.find((one) => one.kind === 'score');
  return cell?.interval && cell.value !== null ? [cell.interval[0], cell.value, cell.interval[1]] : undefined;
}

/** The figures are in the same cell, so a screen reader is spared the drawing. */
function withIntervals({ rows }: Part, column: Column<Row>): Column<Row> {
  const all = rows.flatMap((row) => intervalIn(row) ?? []);
  const [least, most] = [Math.min(...all), Math.max(...all)];
  const x = (score: number): number =>
    MARGIN + ((score - least) / (most - least || 1)) * (WIDTH - 2 * MARGIN);
  return {
    ...column,
    cell(row, at) {
      const [low, score, high] = intervalIn(row)?.map(x) ?? [];
      return (
        <>
          {column.cell(row, at)}
          {score !== undefined && (
            <svg aria-hidden className="interval" width={WIDTH} height={HEIGHT}>
              <line x1={low} x2={high} y1={HEIGHT / 2} y2={HEIGHT / 2} />
              <circle cx={score} cy={HEIGHT / 2} r={3} />
            </svg>
          )}
        </>
      );
    },
  };
}

/** Draws the groups, and the intervals of the score that follows them. */
export function withDrawings({ name }: Table, part: Part, columns: Column<Row>[]): Column<Row>[] {
  if (name !== 'leaderboard') return columns;
  const at = part.columns.indexOf('group');
  return columns.toSpliced(at, 2, groupColumn(part, at), withIntervals(part, columns[at + 1]!));
}

/** The note that says in words which systems of a board are level. */
export function verdictOn({ name, notes }: Table, { title }: Part): string | undefined {
  return name === 'leaderboard' ? notes.find((note) => note.startsWith(`${title}: `)) : undefined;
}
