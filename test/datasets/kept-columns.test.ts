import { readFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { packRows } from '../../lib/datasets/pack.ts';
import { ColumnPacker, unpackColumns } from '../../lib/datasets/pack-columns.ts';
import { readDataset } from '../../lib/datasets/readers/read.ts';
import { packSplit } from '../../lib/datasets/upload.ts';
import { packagePath } from '../../lib/platform/paths.ts';
import { seededRandom } from '../../lib/platform/random.ts';

async function keptOf(file: string | Buffer, options = {}) {
  const { columns, warnings, hash } = await packSplit('test', Buffer.from(file), options);
  const kept: Record<string, string>[] = [];
  if (columns) {
    await unpackColumns(columns.bytes, columns.hash, (values, _, names) =>
      kept.push(Object.fromEntries(names.map((name, at) => [name, values[at] ?? '']))),
    );
  }
  return { kept, warnings, hash, columnsHash: columns?.hash };
}

const row = (at: number) => ({ question: `Who has ${at}?`, answer: 'Ann', sentence: `Ann has ${at}.` });
const lines = (...others: object[]) =>
  others.map((more, at) => JSON.stringify({ ...row(at), ...more })).join('\n');

it('gives the same columns in every layout, and leaves the hash of the rows as it is without them', async () => {
  const kept = [
    { id: '1', domain: 'art' },
    { id: '2', domain: '' },
  ];
  const records = kept.map((more, at) => ({ ...row(at), ...more }));
  const headings = Object.keys(records[0]!);
  const table = (separator: string) =>
    [headings, ...records.map(Object.values)].map((cells) => cells.join(separator)).join('\r\n');
  const files = [
    table(','),
    table('\t'),
    `A title\n\n${table(';').replaceAll('\r', ';;\r')};;`,
    lines({ id: 1, domain: ' art ' }, { domain: null, id: 2 }),
    lines({ id: 1, domain: 'art' }, { id: 2 }),
    JSON.stringify({ data: records }),
    JSON.stringify(Object.fromEntries(headings.map((name) => [name, records.map((one) => one[name])]))),
    JSON.stringify({ columns: headings, data: records.map(Object.values) }),
  ];
  const { hash } = packRows(readDataset(Buffer.from(lines({}, {}))).rows);
  const { columnsHash } = await keptOf(files[0]!);
  for (const file of files) expect(await keptOf(file)).toEqual({ kept, warnings: [], hash, columnsHash });
  expect(await keptOf(lines({}, {}))).toMatchObject({ hash, columnsHash: undefined });
});

it('keeps those of Parquet', async () => {
  const file = readFileSync(packagePath('test/fixtures/files/rows-zstd.parquet'));
  const { kept } = await keptOf(file);
  const alike = { 'answers.answer_start': '0, 0', 'image.bytes': '(4 bytes)', 'image.path': '' };
  expect(kept).toEqual(['0', '1', '2'].map((id) => ({ id, ...alike })));
});

it('stays in step with the rows where some are left out, and where one has no sentence', async () => {
  const file =
    'question,answer,sentence,tag\nA?,a,It is a.,first\n,,,note\nB?,b,,unscored\nC?,c,It is c.,last';
  expect((await keptOf(file)).kept).toEqual([{ tag: 'first' }, { tag: 'unscored' }, { tag: 'last' }]);
});

it('names unnamed, repeated and nested columns, and writes any value as text', async () => {
  const table = ',question,answer,sentence,tag,tag,__proto__\n0,A?,a,It is a.,x,y,z';
  expect(Object.entries((await keptOf(table)).kept[0]!)).toEqual([
    ['column 1', '0'],
    ['tag', 'x'],
    ['tag (column 6)', 'y'],
    ['__proto__', 'z'],
  ]);
  const values = { meta: { hard: true }, topics: ['a', 'b'], region: 'NA', odd: 'e\u0301\0\ud800' };
  expect((await keptOf(lines(values))).kept).toEqual([
    { 'meta.hard': 'true', topics: 'a, b', region: 'NA', odd: 'é\ufffd\ufffd' },
  ]);
  const unread = await keptOf(lines({ query: 'SELECT' }), { columns: 'query:' });
  expect(unread.kept).toEqual([{ query: 'SELECT' }]);
});

it('warns of what passes a limit, and still takes the rows', async () => {
  const wide = Object.fromEntries(Array.from({ length: 101 }, (_, at) => [`c${at}`, 'x']));
  const { kept, warnings } = await keptOf(lines(wide, { c0: 'y'.repeat(10_001), c1: 2 ** 60 }));
  expect([Object.keys(kept[0]!).length, kept[1]!.c0!.length]).toEqual([100, 10_000]);
  expect(warnings).toEqual([
    'only 100 other columns are kept, and none from "c100" on',
    'other columns are cut at 10,000 characters, first in "c0" of row 2 (line 2)',
    'long numbers are kept rounded, first in "c1" of row 2 (line 2); write them as text in quotes',
  ]);
});

it('unpacks any texts as they were packed, and notices a lost row', async () => {
  const random = seededRandom('columns');
  const letters = ['a', '\n', '"', '\\', '\u2028', 'é', '😀', ','];
  const pick = (most: number) => Math.floor(random() * most);
  const text = () =>
    Array.from({ length: pick(40) }, () => letters[pick(letters.length)])
      .join('')
      .repeat(40);
  const rows = Array.from({ length: 1000 }, () => Array.from({ length: pick(4) }, text));
  const packer = new ColumnPacker();
  for (const values of rows) packer.add(values);
  const { bytes, hash, statistics } = packer.finish(['a', 'b', 'c']);
  const found: unknown[] = [];
  expect(await unpackColumns(bytes, hash, (values) => found.push(values))).toEqual(statistics);
  expect(found).toEqual(rows);
  const cut = gzipSync(gunzipSync(bytes).subarray(0, -1));
  await expect(unpackColumns(cut, hash)).rejects.toThrow('do not match their hash');
});
