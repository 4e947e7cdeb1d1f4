// All ratings here are model-labelled: a rule gives them.
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { describe, expect, it } from 'vitest';
import { readNumberLines } from '../../lib/datasets/readers/rating-cells.ts';
import { readSheet } from '../../lib/datasets/readers/rating-sheet.ts';
import { blindSheet, type SheetOptions } from '../../lib/reports/rating-sheet.ts';

const OPTIONS: SheetOptions = {
  names: ['fluency', 'adequacy'],
  scale: [1, 5],
  seed: 1,
  rows: 100,
  lowered: false,
  references: false,
  separator: ',',
};

const ANSWERS = ['Zürich', 'Łódź', '007', '3/4', '=1+1', '5 March 1990', '1995', 'TRUE', '東京', 'a; "b", c'];

const system = (id: string, write: (answer: string, index: number) => string, answers = ANSWERS) => ({
  id,
  predictions: answers.map((answer, index) => ({
    index,
    question: `What is no. ${index}, précisément?`,
    answer,
    hypothesis: write(answer, index),
    references: [`No. ${index} is ${answer}.`],
  })),
});

const SYSTEMS = [
  system('ex_bare', (answer) => answer),
  system('ex_whole', (answer) => `It is ${answer}.`),
  system('ex_mixed', (answer, index) => (index % 2 ? ` It is\n${answer}.` : `@${answer} it is`)),
];

const cellsOf = (sheet: string): string[][] => parse(sheet, { bom: true });
const { sheet, key } = blindSheet(SYSTEMS, OPTIONS);
const [HEADER, ...BLANK] = cellsOf(sheet) as [string[], ...string[][]];
const fluencyOf = (id: string) => 1 + (id.charCodeAt(0) % 9) / 2;
const FILLED = BLANK.map(([id, ...rest]) => [id!, ...rest.slice(0, 3), String(fluencyOf(id!)), '']);

const quoted = (cell: string) => (/[",;\t\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
const saved = (rows: string[][], separator = ',') =>
  rows.map((row) => `${row.map(quoted).join(separator)}\r\n`).join('');
const read = (rows: string[][]) => readSheet(Buffer.from(saved(rows)), key);
const withCell = (row: number, column: number, cell: string) => [
  HEADER,
  ...FILLED.with(row, FILLED[row]!.with(column, cell)),
];

describe('a blind sheet', () => {
  it('is the same whatever the systems are called, and in whatever order they come', () => {
    const renamed = SYSTEMS.toReversed().map((one, at) => ({ ...one, id: `ex_${at}` }));
    expect(blindSheet(renamed, OPTIONS).sheet).toBe(sheet);
    expect(HEADER).toEqual(['item', 'question', 'answer', 'output', 'fluency (1 to 5)', 'adequacy (1 to 5)']);
    expect(sheet).not.toContain('ex_');
  });

  it('has equal outputs once, and every system once for each row', () => {
    expect(key.items).toHaveLength(25);
    for (let row = 1; row <= ANSWERS.length; row++) {
      const authors = key.items.filter((item) => item.row === row).flatMap((item) => item.experiments);
      expect(authors.sort()).toEqual(['ex_bare', 'ex_mixed', 'ex_whole']);
    }
  });

  it('puts no system first more often than another', () => {
    const answers = Array.from({ length: 600 }, (_, at) => `city ${at}`);
    const systems = ['a', 'b', 'c'].map((id) => system(id, (answer) => `${id} ${answer}`, answers));
    const firsts = blindSheet(systems, { ...OPTIONS, rows: 600 }).key.items.filter((_, at) => at % 3 === 0);
    for (const { id } of systems)
      expect(Math.abs(firsts.filter(({ experiments }) => experiments[0] === id).length - 200)).toBeLessThan(
        40,
      );
  });

  it('draws by the seed alone, and a larger sample holds a smaller', () => {
    const rowsOf = (systems: typeof SYSTEMS, rows: number, seed: number) => [
      ...new Set(blindSheet(systems, { ...OPTIONS, rows, seed }).key.items.map(({ row }) => row)),
    ];
    expect(rowsOf(SYSTEMS.slice(1), 6, 1).slice(0, 3)).toEqual(rowsOf(SYSTEMS, 3, 1));
    expect(rowsOf(SYSTEMS, 3, 2)).not.toEqual(rowsOf(SYSTEMS, 3, 1));
  });

  it('leaves out rows that a system lacks or had another answer for, and can hide capitals', () => {
    const other = system('ex_other', (answer) => `it is ${answer.toLowerCase()}.`, [
      'Bern',
      ...ANSWERS.slice(1, 4),
    ]);
    const { key: few, unshared } = blindSheet([SYSTEMS[1]!, other], { ...OPTIONS, lowered: true });
    expect([few.items.map(({ output }) => output).sort(), unshared]).toEqual([
      ['it is 007.', 'it is 3/4.', 'it is łódź.'],
      7,
    ]);
  });

  it('keeps a spreadsheet from taking text for a formula, a number or a date', () => {
    const answers = new Set(BLANK.map((row) => row[2]));
    expect(answers).toEqual(
      new Set([
        'Zürich',
        'Łódź',
        "'007",
        "'3/4",
        "'=1+1",
        "'5 March 1990",
        '1995',
        "'TRUE",
        '東京',
        'a; "b", c',
      ]),
    );
    for (const row of BLANK) {
      expect(row[0]).toMatch(/^[b-df-hj-np-tv-xz]{12}$/);
      expect(row[3]).not.toMatch(/^[=+@-]|\n/);
    }
  });
});

describe('a filled sheet', () => {
  const all = [HEADER, ...FILLED];
  const commas = [HEADER, ...FILLED.map((row) => row.with(4, row[4]!.replace('.', ',')))];
  const expected = Object.fromEntries(key.items.map(({ id }) => [id, fluencyOf(id)]));

  it.each<[string, Buffer]>([
    ['with a byte-order mark', Buffer.from(`\ufeff${saved(all)}`)],
    ['with semicolons and decimal commas, in windows-1252', iconv.encode(saved(commas, ';'), 'windows-1252')],
    ['with quoted decimal commas', Buffer.from(saved(commas))],
    ['as Unicode text', iconv.encode(saved(all, '\t'), 'utf-16')],
    ['on an old Mac', iconv.encode(saved(all).replaceAll('\r\n', '\r'), 'macintosh')],
    ['in Shift JIS', iconv.encode(saved(all), 'shift_jis')],
    ['opened in the wrong encoding', Buffer.from(Buffer.from(saved(all)).toString('latin1'))],
    ['sorted by its ratings', Buffer.from(saved([HEADER, ...FILLED.toSorted((a, b) => +a[4]! - +b[4]!)]))],
    ['with its columns moved', Buffer.from(saved(all.map((row) => row.toReversed())))],
    ['under a title, with empty rows', Buffer.from(saved([['Batch 1'], [], ...all, ['', '', '']]))],
    [
      'without its apostrophes',
      Buffer.from(saved(all.map((row) => row.map((cell) => cell.replace(/^'/, ''))))),
    ],
    ['in capitals', Buffer.from(saved(all).toUpperCase())],
  ])('is read %s', (_, bytes) => {
    const { ratings, warnings } = readSheet(bytes, key);
    expect(Object.fromEntries(ratings.map(({ item, value }) => [item.id, value]))).toEqual(expected);
    expect([new Set(ratings.map(({ name }) => name)), warnings]).toEqual([new Set(['fluency']), []]);
  });

  it('may lack rows, ratings and columns, and says which columns it passes over', () => {
    const rows = [[...HEADER, 'notes'], FILLED[0]!, FILLED[1]!.with(4, 'n/a'), BLANK[2]!.with(3, 'edited')];
    const { ratings, warnings } = read(rows.map((row) => row.filter((_, at) => at !== 5)));
    expect(ratings.map(({ item }) => item.id)).toEqual([FILLED[0]![0]]);
    expect(warnings).toEqual(['it has no column for adequacy', 'these columns are not read: "notes"']);
  });

  it.each<[string, string[][]]>([
    ['row 2 (line 3): under fluency, "good" is not a number', withCell(1, 4, 'good')],
    ['row 1 (line 2): under adequacy, "44" is outside the scale, 1 to 5', withCell(0, 5, '44')],
    ['"04. Mai" is not a number', withCell(0, 4, '04. Mai')],
    ['"3-4" is not a number', withCell(0, 4, '3-4')],
    ['row 3 (line 4): the key has no item "1.2E+11"', withCell(2, 0, '1.2E+11')],
    ['row 3 (line 4): it has a rating, but no item', withCell(2, 0, '')],
    [`row 1 (line 2): the output of ${FILLED[1]![0]} is`, withCell(0, 0, FILLED[1]![0]!)],
    ['but the row has "Better so."; it was edited', withCell(0, 3, 'Better so.')],
    ['line 1: 2 columns are headed fluency', [[...HEADER, 'Fluency'], ...FILLED]],
    ['it has no column for fluency or adequacy', all.map((row) => row.slice(0, 4))],
    ['it has no column headed "item"', FILLED],
  ])('is refused with the cause: %s', (cause, rows) => {
    expect(() => read(rows)).toThrow(cause);
  });

  it('is refused as a workbook, with what to do', () => {
    expect(() => readSheet(Buffer.from('504b0304140000000800ff', 'hex'), key)).toThrow(
      'save the sheet as CSV',
    );
  });

  it('never gives a rating to another output than the one beside it, whatever the texts are', () => {
    const text = fc.oneof(
      fc.string({ unit: 'binary', maxLength: 6 }),
      fc.string({ unit: fc.constantFrom(...'ab"\'=,;\t\n\\ é?-'.split('')), maxLength: 6 }),
    );
    const property = fc.property(fc.array(text, { minLength: 2, maxLength: 5 }), (outputs) => {
      const systems = outputs.map((output, at) => system(`ex_${at}`, () => output, ['Bern']));
      const made = blindSheet(systems, OPTIONS);
      const [header, ...rows] = cellsOf(made.sheet);
      const filled = rows.map((row, at) => row.with(4, String(at + 1)));
      const readRows = (given: string[][]) =>
        readSheet(Buffer.from(saved([header!, ...given])), made.key).ratings;
      expect(readRows(filled).map(({ item, value }) => [item, value])).toEqual(
        made.key.items.map((item, at) => [item, at + 1]),
      );
      const letters = rows.map((row) => row[3]!.replace(/[^\p{L}]/gu, '').toLowerCase());
      if (new Set(letters).size < 2) return;
      const slipped = filled.map((row, at) => row.with(0, rows[(at + 1) % rows.length]![0]!));
      expect(() => readRows(slipped)).toThrow('only some columns were sorted');
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

it('a file of one number a line keeps its empty lines, and names a line that it cannot read', () => {
  expect(readNumberLines('0.5\n\n"0,834"\nNaN\n-1e-2\n')).toEqual([0.5, null, 0.834, null, -0.01]);
  expect(() => readNumberLines('1\n1,250\n')).toThrow('line 2: "1,250" could be 1.25 or 1250');
  expect(() => readNumberLines('score\n1\n')).toThrow(
    'line 1: "score" is not a number; give one number a line',
  );
});
