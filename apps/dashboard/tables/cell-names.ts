import type { Cell, Table } from '../../../lib/reports/types.ts';

export function experimentsOf(cell: Cell | undefined): string[] {
  return (cell && 'experiments' in cell && cell.experiments) || [];
}

/**
 * The name of each cell that has experiments behind it, made of the words that a reader finds it by. Its place would
 * not do for a link, because parts appear and rows move as experiments end.
 */
export function cellNames({ parts }: Table): Map<Cell, string> {
  const names = new Map<Cell, string>();
  const uses = new Map<string, number>();
  for (const { title, columns, rows } of parts) {
    for (const { labels, cells } of rows) {
      cells.forEach((cell, at) => {
        const name = [title, ...labels, columns[at]].filter(Boolean).join(' · ');
        const use = (uses.get(name) ?? 0) + 1;
        uses.set(name, use);
        if (experimentsOf(cell).length > 0) names.set(cell, use > 1 ? `${name} (${use})` : name);
      });
    }
  }
  return names;
}
