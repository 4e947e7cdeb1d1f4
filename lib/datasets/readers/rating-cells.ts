import { InvalidInputError } from '../../platform/errors.ts';
import { counted, numberIn } from '../../platform/numbers.ts';
import { quote } from '../../platform/validation.ts';
import { cellValue, MISSING_VALUE, plainText } from './cells.ts';
import { linesOf } from './lines.ts';

export type Scale = readonly [lowest: number, highest: number];

const ANY_SCALE: Scale = [-Infinity, Infinity];

/** A cell as its writer meant it, without the marks that keep a spreadsheet from reading it as something else. */
export function textOfCell(cell: string): string {
  const text = plainText(cell);
  return (text.startsWith('=') ? String(cellValue(text)) : text).replace(/^'/, '').trim();
}

/** A number with a decimal point or comma, null for an empty cell, or else what is wrong with it. */
export function ratingIn(
  cell: string,
  [lowest, highest]: Scale = ANY_SCALE,
): number | null | { fault: string } {
  const text = textOfCell(cell).normalize('NFKC').replace(/^−/, '-');
  if (text === '' || MISSING_VALUE.test(text)) return null;
  const value = numberIn(text.replace(',', '.'));
  if (value === undefined) return { fault: `${quote(cell)} is not a number` };
  const fits = (number: number): boolean => number >= lowest && number <= highest;
  if (!fits(value)) return { fault: `${quote(cell)} is outside the scale, ${lowest} to ${highest}` };
  const thousands = Math.round(value * 1000);
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text) && fits(thousands))
    return { fault: `${quote(cell)} could be ${value} or ${thousands}; write it as one of those` };
  return value;
}

const MOST_NAMED = 20;

/** Names many at once, so that a file need not be sent back to its rater for each. */
export function refuseFaults(faults: readonly string[]): void {
  if (faults.length === 0) return;
  const more = faults.length > MOST_NAMED ? [`and ${counted(faults.length - MOST_NAMED, 'more fault')}`] : [];
  throw new InvalidInputError([...faults.slice(0, MOST_NAMED), ...more].join('\n'));
}

/** One number a line. An empty line is a row without one, so none is passed over. */
export function readNumberLines(text: string): (number | null)[] {
  const faults: string[] = [];
  const values = linesOf(text).map((line, at) => {
    const rating = ratingIn(line.trim().replace(/^"(.*)"$/, '$1'));
    if (rating === null || typeof rating === 'number') return rating;
    const cure = at === 0 ? '; give one number a line, with no heading' : '';
    faults.push(`line ${at + 1}: ${rating.fault}${cure}`);
    return null;
  });
  refuseFaults(faults);
  return values;
}
