import { describeScore } from '../../metrics/descriptions.ts';
import { counted } from '../../platform/numbers.ts';
import type { Cell, CellOf, Part } from '../types.ts';

/** A cell for people. The detail goes beside the value, or under it where room is short. */
export interface Written {
  value: string;
  detail: string;
}

export interface Column {
  heading: string;
  /** Figures are aligned right, and never hold a user's text. */
  figures: boolean;
  cells: Written[];
}

const whole = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });

/** Those of a score, or of a figure that is none. */
export const digitsOf = (metric?: string): number => (metric ? describeScore(metric).digits : 2);

export function signed(value: number, digits = 2): string {
  const size = Math.abs(value).toFixed(digits);
  return Number(size) === 0 ? size : `${value < 0 ? '-' : '+'}${size}`;
}

export function share(percent: number): string {
  const text = percent.toFixed(1);
  // One output in thousands must read as neither none nor all.
  if (text === '0.0' && percent > 0) return '<0.1%';
  return text === '100.0' && percent < 100 - 1e-9 ? '>99.9%' : `${text}%`;
}

const STYLES: Record<CellOf<'number'>['style'], (value: number, digits: number) => string> = {
  count: (value) => whole.format(value),
  score: (value, digits) => value.toFixed(digits),
  difference: signed,
  share,
  relative: (value) => `${signed(value)}%`,
};

export function missingSeeds({ missing, of }: CellOf<'score'>): string {
  return Object.entries(missing)
    .map(([reason, count]) => (count === of ? reason : `${count} ${reason}`))
    .join(', ');
}

function writeScore(cell: CellOf<'score'>): Written {
  const { value, sd, n, of, interval, rows, metric } = cell;
  if (value === null) return { value: missingSeeds(cell), detail: `(n=0 of ${of})` };
  const digits = digitsOf(metric);
  const range = interval ? `[${interval.map((end) => end.toFixed(digits)).join(', ')}] ` : '';
  const seeds = n === of ? `n=${n}` : `n=${n} of ${of}; ${missingSeeds(cell)}`;
  return {
    value: value.toFixed(digits) + (sd === null ? '' : ` ± ${sd.toFixed(digits)}`),
    detail: `${range}(${seeds}${rows === undefined ? '' : `; ${counted(rows, 'row')} rated`})`,
  };
}

type Gain = Pick<CellOf<'gain'>, 'value' | 'test' | 'metric' | 'rows' | 'values'>;

export function writeGain({ value, test, metric, rows, values = [] }: Gain): Written {
  const write = (points: number): string => signed(points, digitsOf(metric));
  const having = values.filter((one) => one !== null).length;
  const remarks = [
    !test && 'no test',
    rows !== undefined && `on ${counted(rows, 'row')}`,
    having < values.length && `${having} of ${values.length} runs`,
  ].filter(Boolean);
  const detail = [
    test && `[${test.simultaneousInterval.map(write).join(', ')}]`,
    test && (test.p < 0.001 ? 'p<0.001' : `p=${test.p.toFixed(3)}`),
    remarks.length > 0 && `(${remarks.join('; ')})`,
  ];
  return { value: write(value), detail: detail.filter(Boolean).join(' ') };
}

function writeNumber({ style, value, published, interval, metric }: CellOf<'number'>): Written {
  const write = (figure: number): string => STYLES[style](figure, digitsOf(metric));
  return {
    value: write(value) + (published ? '†' : ''),
    detail: interval ? `[${interval.map(write).join(', ')}]` : '',
  };
}

function write(cell: Cell): Written {
  switch (cell.kind) {
    case 'empty':
      return { value: '', detail: '' };
    case 'text':
      return { value: cell.text, detail: '' };
    case 'number':
      return writeNumber(cell);
    case 'score':
      return writeScore(cell);
    case 'gain':
      return writeGain(cell);
  }
}

export function inline({ value, detail }: Written): string {
  return detail ? `${value} ${detail}` : value;
}

export function columnsOf(part: Part): { labels: Column[]; columns: Column[] } {
  return {
    labels: part.labels.map((heading, at) => ({
      heading,
      figures: false,
      cells: part.rows.map((row) => ({ value: row.labels[at]!, detail: '' })),
    })),
    columns: part.columns.map((heading, at) => ({
      heading,
      figures: part.rows.every((row) => row.cells[at]!.kind !== 'text'),
      cells: part.rows.map((row) => write(row.cells[at]!)),
    })),
  };
}

/** Deals columns into blocks that each fit `room`, with at least one column in a block. */
export function blocksOf<Item>(
  columns: readonly Item[],
  widthOf: (column: Item) => number,
  room: number,
): Item[][] {
  const blocks: Item[][] = [];
  let used = Infinity;
  for (const column of columns) {
    const width = widthOf(column);
    if (used + width > room) {
      blocks.push([]);
      used = 0;
    }
    blocks.at(-1)!.push(column);
    used += width;
  }
  return blocks;
}

export function widest(texts: readonly string[], widthOf = (text: string): number => text.length): number {
  return texts.reduce((most, text) => Math.max(most, widthOf(text)), 0);
}

/** Without line breaks, and without the characters that steer a terminal, reverse text or are not allowed in XML. */
export function oneLine(text: string): string {
  return text
    .replace(/[\t-\r\u0085\u2028\u2029]+/g, ' ')
    .replace(/[\p{Control}\p{Surrogate}\p{Bidi_Control}\ufffe\uffff]/gu, '\ufffd');
}
