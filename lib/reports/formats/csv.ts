import type { Cell, Table } from '../types.ts';
import { missingSeeds } from './grid.ts';

const FIELDS = [
  'kind',
  'value',
  'sd',
  'n',
  'of',
  'low',
  'high',
  'p',
  'uncorrectedLow',
  'uncorrectedHigh',
  'uncorrectedP',
  'text',
  'experiments',
  'rows',
] as const;

type Value = string | number | boolean | null | undefined;

type Fields = Partial<Record<(typeof FIELDS)[number], Value>>;

function fieldsOf(cell: Exclude<Cell, { kind: 'empty' }>): Fields {
  switch (cell.kind) {
    case 'text':
      return cell;
    case 'number':
      return {
        kind: cell.style,
        value: cell.value,
        low: cell.interval?.[0],
        high: cell.interval?.[1],
        text: cell.published ? 'published' : null,
        experiments: cell.experiments?.join(' '),
      };
    case 'score':
      return {
        ...cell,
        low: cell.interval?.[0],
        high: cell.interval?.[1],
        text: missingSeeds(cell),
        experiments: cell.experiments.join(' '),
      };
    case 'gain':
      return {
        kind: cell.kind,
        value: cell.value,
        low: cell.test?.simultaneousInterval[0],
        high: cell.test?.simultaneousInterval[1],
        p: cell.test?.p,
        uncorrectedLow: cell.test?.interval[0],
        uncorrectedHigh: cell.test?.interval[1],
        uncorrectedP: cell.test?.uncorrectedP,
        rows: cell.rows,
        experiments: cell.experiments.join(' '),
      };
  }
}

function escape(value: Value): string {
  if (typeof value !== 'string') return String(value ?? '');
  // A spreadsheet runs text that starts like a formula, unless an apostrophe comes first.
  const text = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function csvLine(values: readonly Value[], separator = ','): string {
  return `${values.map(escape).join(separator)}\r\n`;
}

/** One record for each cell, at full precision, so that all parts share one header. */
export function toCsv({ parts, warnings, notes }: Table): string {
  const labels = [...new Set(parts.flatMap((part) => part.labels))];
  // Only ratings count their rows, and a table without any keeps the columns that it always had.
  const isRated = parts.some(({ rows }) => rows.some(({ cells }) => cells.some((cell) => 'rows' in cell)));
  const names = FIELDS.filter((name) => isRated || name !== 'rows');
  const lines = [['part', ...labels, 'column', ...names].map(escape).join()];
  const add = (place: string, fields: Fields): void => {
    lines.push(`${place},${names.map((name) => escape(fields[name])).join()}`);
  };
  for (const part of parts) {
    const columns = part.columns.map(escape);
    for (const row of part.rows) {
      const place = [part.title, ...labels.map((label) => row.labels[part.labels.indexOf(label)])]
        .map(escape)
        .join();
      row.cells.forEach((cell, at) => {
        if (cell.kind !== 'empty') add(`${place},${columns[at]}`, fieldsOf(cell));
      });
    }
  }
  const nowhere = ','.repeat(labels.length + 1);
  for (const text of warnings) add(nowhere, { kind: 'warning', text });
  for (const text of notes) add(nowhere, { kind: 'note', text });
  return `${lines.join('\r\n')}\r\n`;
}
