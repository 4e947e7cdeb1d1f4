// All ratings here are model-labelled.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import iconv from 'iconv-lite';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import type { Client, Table } from '../../lib/client/index.ts';
import { ratingNameSchema } from '../../lib/domain/ratings.ts';
import { agreementOf } from '../../lib/metrics/agreement.ts';
import { correlate } from '../../lib/metrics/correlation.ts';
import { recordAddedScore } from '../../lib/store/added-scores.ts';
import { createToken } from '../../lib/store/database/tokens.ts';
import { changeState } from '../../lib/store/database/transaction.ts';
import { evaluationOf } from '../../lib/store/queries/experiments.ts';
import { startCommand } from '../cli/command.ts';
import { ratingOf, ROWS, sparse, sweepOf, uploadSystems } from './rated-lab.ts';
import { openSite, refusal, type Site } from './server.ts';

let site: Site;
let first: Client, second: Client, reader: Client;
beforeAll(async () => {
  site = await openSite();
  const clientOf = async (name: string, role: 'read' | 'write') =>
    site.clientFor((await createToken(site.lab.store, name, role)).secret);
  [first, second, reader] = [
    await clientOf('first', 'write'),
    await clientOf('second', 'write'),
    await clientOf('third', 'read'),
  ];
});
afterAll(() => site.close());

const scoreOf = async (id: string, name: string) => (await site.client.getExperiment(id)).scores![name];

const valuesOf = async (id: string, name: string) =>
  Object.fromEntries(
    (await site.client.getRating(id, name)).raters.map(({ rater, values }) => [rater, values]),
  );

const cellsOf = (table: Table, title: string, label: string): any[] =>
  table.parts.find((part) => part.title.includes(title))!.rows.find(({ labels }) => labels[0] === label)!
    .cells;

describe('PUT of ratings', () => {
  let sweep: string, ids: string[], id: string;
  beforeAll(async () => {
    ({ id: sweep, ids } = await uploadSystems(site, 'put'));
    id = ids[0]!;
  });
  const put = (name: string, body: string, query = '') =>
    site.send(`/v1/experiments/${id}/ratings/${name}${query}`, { method: 'PUT', body });

  it("makes each row's mean a score, and follows every change of its raters", async () => {
    await first.putRating(id, 'fluency', sparse({ 0: 5, 1: 3 }), { rater: 'a' });
    const both = await first.putRating(id, 'fluency', sparse({ 0: 4, 1: 1, 5: 0 }), { rater: 'b' });
    expect(both).toMatchObject({
      owner: 'first',
      rows: 3,
      mean: 6.5 / 3,
      agreement: { units: 2 },
      warnings: [],
    });
    expect(await scoreOf(id, 'fluency')).toMatchObject({ score: 6.5 / 3, rows: 3, interval: both.interval });

    await first.putRating(id, 'fluency', sparse({ 1: 5 }), { rater: 'b' });
    expect(await valuesOf(id, 'fluency')).toEqual({ a: sparse({ 0: 5, 1: 3 }), b: sparse({ 1: 5 }) });
    await first.deleteRating(id, 'fluency', { rater: 'a' });
    expect(await scoreOf(id, 'fluency')).toMatchObject({ score: 5, rows: 1 });
    expect((await refusal(first.deleteRating(id, 'fluency', { rater: 'a' }))).status).toBe(404);
    await first.deleteRating(id, 'fluency');
    expect([await scoreOf(id, 'fluency'), (await first.listRatings(id)).items]).toEqual([undefined, []]);
  });

  it('takes a list, a mapping or lines, and keeps what it was told of the scale', async () => {
    const values = sparse({ 0: 0.25, 11: -0.5 });
    await put('comet', JSON.stringify({ values, rater: 'mapping', better: 'lower', modelLabelled: true }));
    await put('comet', `${values.map((value) => value ?? '').join('\r\n')}\r\n`, '?rater=lines');
    await put('comet', JSON.stringify(values));
    expect(await valuesOf(id, 'comet')).toEqual({ mapping: values, lines: values, unnamed: values });
    expect((await scoreOf(id, 'comet'))!.rating).toEqual({ better: 'lower', modelLabelled: true });
    const { warnings } = await site.client.putRating(id, 'comet', sparse({ 0: 70, 1: 90 }), {
      rater: 'percent',
    });
    expect(warnings).toEqual([expect.stringContaining('from 70 to 90, lie outside')]);
  });

  it.each([
    ['[1,2]', 400, '2 values came for 12 predictions'],
    [JSON.stringify(sparse({})), 400, 'no row is rated'],
    [JSON.stringify(sparse({ 3: 'good' as never })), 422, '/3: must be a number'],
    [JSON.stringify(sparse({ 3: 1e300 })), 422, '/3: must be at most'],
    ['{"value":[1]}', 422, 'did you mean "values"'],
    [JSON.stringify({ values: sparse({ 0: 1 }), rater: 'other' }), 400, 'differ in rater'],
    ['1\nfour\n', 400, 'line 2: "four" is not a number'],
  ])('refuses %s', async (body, status, cause) => {
    const response = await put('spoilt', body, '?rater=a');
    expect([response.status, (await response.json()).detail]).toEqual([
      status,
      expect.stringContaining(cause),
    ]);
    expect(await scoreOf(id, 'spoilt')).toBeUndefined();
  });

  it('refuses a name that means something else', async () => {
    for (const name of [
      '__proto__',
      'constructor',
      'BLEU',
      'entailment',
      'seed',
      'a.b',
      'a,b',
      '1st',
      'a'.repeat(41),
    ])
      expect([name, (await refusal(first.putRating(id, name, sparse({ 0: 1 })))).status]).toEqual([
        name,
        400,
      ]);
    const [row] = await site.client.listResults({ sweep: [sweep] });
    const rated = (await site.client.listRatings(id)).items.map(({ name }) => name);
    const { items } = await site.client.listPredictions(id);
    const free = Object.keys({ ...row, ...items[0] }).filter(
      (name) => ratingNameSchema.safeParse(name).success,
    );
    expect(free.filter((name) => !rated.includes(name))).toEqual([]);
  });

  it("leaves a name to its owner and admins, and keeps two users' studies apart", async () => {
    await first.putRating(id, 'adequacy', sparse({ 0: 5, 1: 4 }));
    for (const attempt of [
      () => second.putRating(id, 'adequacy', sparse({ 0: 1 }), { rater: 'another' }),
      () => second.deleteRating(id, 'adequacy'),
      () => reader.putRating(id, 'free', sparse({ 0: 1 })),
    ])
      expect((await refusal(attempt())).status).toBe(403);
    const byAdmin = await site.client.putRating(id, 'adequacy', sparse({ 0: 2, 1: 3 }));
    expect(byAdmin).toMatchObject({
      owner: 'first',
      mean: 2.5,
      warnings: [expect.stringContaining('belongs to first')],
    });

    await second.putRating(ids[1]!, 'adequacy', sparse({ 0: 80, 1: 90 }));
    const table = await reader.getTable(sweep, 'ratings', { metric: 'adequacy' });
    expect(table.warnings.join()).toContain('owner:second');
    expect(table.parts[1]!.rows.map(({ labels }) => labels[0])).toEqual([
      'adequacy of first',
      'adequacy of second',
    ]);
  });

  it('loses no rater and lets one owner win, where writes meet', async () => {
    const raters = ['a', 'b', 'c', 'd'];
    const outcomes = await Promise.allSettled(
      raters.map((rater, at) =>
        (at % 2 ? first : second).putRating(id, 'raced', sparse({ 0: at }), { rater }),
      ),
    );
    const stored = raters.filter((_, at) => outcomes[at]!.status === 'fulfilled');
    expect([
      ['a', 'c'],
      ['b', 'd'],
    ]).toContainEqual(stored);
    expect(Object.keys(await valuesOf(id, 'raced'))).toEqual(stored);
  });
});

describe('a study by sheets', () => {
  const folder = mkdtempSync(join(tmpdir(), 'verbalab-ratings-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  const ratings = (...args: string[]) =>
    startCommand(['ratings', ...args], { VERBALAB_SERVER: site.url }, folder).ended;
  const fill = (file: string, rows: string[][], rate: (output: string) => number | string) => {
    const lines = rows.map((row, at) => (at === 0 ? row : row.with(4, String(rate(row[3]!)))).join(';'));
    writeFileSync(join(folder, file), iconv.encode(lines.join('\r\n'), 'windows-1252'));
  };

  it('goes from a blind sheet to the table, with each rating on its own output', async () => {
    const { id: sweep, ids } = await uploadSystems(site, 'sheets');
    const written = await ratings('write', 'sheet.csv', sweep, '--rows', '10', '--name', 'fluency');
    expect(written.stdout).toContain('10 test rows of 4 systems, with 30 distinct outputs');
    const sheet = readFileSync(join(folder, 'sheet.csv'), 'utf8');
    expect(sheet).not.toMatch(/ex_|sw_|uploaded|seldom/);
    const [header, ...rows] = parse(sheet, { bom: true }) as string[][];
    fill('mild.csv', [header!, ...rows.toReversed()], ratingOf);
    fill('strict.csv', [header!, ...rows.slice(0, 24)], (output) => ratingOf(output, true));
    fill('slip.csv', [header!, ...rows], (output) => (output === rows[2]![3] ? 55 : 1));

    const refused = await ratings('read', 'sheet.key.json', 'mild.csv', 'slip.csv');
    expect([refused.code, refused.stderr]).toEqual([
      2,
      expect.stringContaining('slip.csv: row 3 (line 4): under fluency'),
    ]);
    expect((await site.client.listRatings(ids[0])).items).toEqual([]);
    const read = await ratings('read', 'sheet.key.json', 'mild.csv', 'strict.csv', '--model-labelled');
    expect(read.stdout).toMatch(/mild +30 of 30\nstrict +24 of 30/);

    const points = new Map<string, { x: number; y: number }>();
    const systems = [];
    for (const id of ids) {
      const { items } = await site.client.listPredictions(id);
      const { mild, strict } = await valuesOf(id, 'fluency');
      const rated = items.flatMap(({ row, question, hypothesis, sentenceBleu }, at) => {
        const place = rows.findIndex((one) => one[1] === question && one[3] === hypothesis);
        const due = [
          place < 0 ? null : ratingOf(hypothesis),
          place < 0 || place >= 24 ? null : ratingOf(hypothesis, true),
        ];
        expect([mild![at], strict![at]]).toEqual(due);
        if (place < 0) return [];
        const point = { x: sentenceBleu, y: (due[0]! + (due[1] ?? due[0]!)) / 2 };
        points.set(`${row} ${hypothesis}`, point);
        return point;
      });
      const mean = (side: 'x' | 'y') => rated.reduce((sum, point) => sum + point[side], 0) / rated.length;
      systems.push({ x: mean('x'), y: mean('y') });
    }

    const table = await site.client.getTable(sweep, 'ratings');
    const alpha = agreementOf(rows.slice(0, 24).map((row) => [ratingOf(row[3]!), ratingOf(row[3]!, true)]));
    const close = (values: (number | null)[]) => values.map((value) => expect.closeTo(value!, 9));
    const figures = (title: string, label: string) => cellsOf(table, title, label).map(({ value }) => value);
    const coefficients = (of: { x: number; y: number }[]) =>
      Object.values(correlate(of)!).map(({ value }) => value);
    expect(cellsOf(table, 'fluency', 'uploaded:bare')[0]).toMatchObject({
      value: systems[3]!.y,
      rows: 10,
      interval: [expect.any(Number), expect.any(Number)],
    });
    expect(figures('Agreement', 'fluency')).toEqual(close([2, 30, 24, alpha.ordinal, alpha.interval]));
    expect(figures('by sentence', 'sentence BLEU')).toEqual(
      close([30, ...coefficients([...points.values()])]),
    );
    expect(figures('by system', 'sentence BLEU')).toEqual(close([4, ...coefficients(systems)]));
    expect(cellsOf(table, 'by sentence', 'TER')[1].interval[1]).toBeLessThan(0);
    expect(table.notes.join()).toContain('Model-labelled');
    const { notes } = await site.client.getTable(sweep, 'systems', { metric: 'fluency' });
    expect(notes).toContainEqual(
      expect.stringContaining(`2 raters. Krippendorff's alpha is ${alpha.ordinal!.toFixed(2)} (ordinal)`),
    );

    // The rest of the strict rater's sheet comes later, beside a change of mind.
    fill('late.csv', [header!, ...rows.slice(23)], () => '2,5');
    const late = ['read', 'sheet.key.json', 'late.csv', '--rater', 'strict'];
    expect((await ratings(...late)).stderr).toContain(
      'late.csv, row 1 (line 2): the fluency is 2.5, but strict has given it',
    );
    expect((await ratings(...late, '--replace')).code).toBe(0);
    expect(cellsOf(await site.client.getTable(sweep, 'ratings'), 'Agreement', 'fluency')[2].value).toBe(30);
  });
});

describe('an archive', () => {
  const exported = async (id: string): Promise<any[]> =>
    gunzipSync(await (await site.client.exportSweep(id)).arrayBuffer())
      .toString()
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
  const load = (records: any[]) =>
    site.client.importSweep(records.map((one) => JSON.stringify(one)).join('\n'));

  it('takes version 3 only for ratings, and brings them back with their owners', async () => {
    const { id: sweep, ids } = await uploadSystems(site, 'travels');
    expect((await exported(sweep))[0].version).toBeLessThan(3);
    await first.putRating(ids[0], 'errors', sparse({ 0: 1, 4: 2 }), {
      rater: 'a',
      better: 'lower',
      modelLabelled: true,
    });
    await first.putRating(ids[0], 'errors', sparse({ 0: 2, 4: 2 }), { rater: 'b' });
    const [records, before, score] = [
      await exported(sweep),
      await first.getRating(ids[0], 'errors'),
      await scoreOf(ids[0], 'errors'),
    ];
    expect(records[0].version).toBe(3);
    await site.client.deleteSweep(sweep);

    for (const [cause, edit] of [
      ['/ratings/0/raters/0/values: it must have 12 rows', (rating) => rating.raters[0].values.pop()],
      ['/ratings/0/name: "bleu" is the name of a metric', (rating) => (rating.name = 'bleu')],
      ['/ratings/0/raters: one is there twice', (rating) => (rating.raters[1].rater = 'a')],
      ['no row is rated', (rating) => rating.raters[0].values.fill(null)],
    ] as [string, (rating: any) => unknown][]) {
      const copy = structuredClone(records);
      edit(copy.find(({ type }) => type === 'rating'));
      expect((await refusal(load(copy))).detail).toContain(cause);
    }
    expect(await load(records)).toMatchObject({ id: sweep, notes: [], merged: false });
    const raters = before.raters.map((rater) => ({ ...rater, imported: true }));
    expect([await first.getRating(ids[0], 'errors'), await scoreOf(ids[0], 'errors')]).toEqual([
      { ...before, raters },
      { ...score, imported: true },
    ]);
    expect((await refusal(second.deleteRating(ids[0], 'errors'))).status).toBe(403);
    expect((await refusal(load(records))).status).toBe(409);
  });

  it('merges into a sweep that is here, and loses nothing of either side', async () => {
    const { id: sweep, ids } = await uploadSystems(site, 'merges');
    const [one, other] = ids;
    await first.putRating(one, 'fluency', sparse({ 0: 1, 1: 2 }), { rater: 'a' });
    await first.putRating(one, 'fluency', sparse({ 0: 3 }), { rater: 'b' });
    await first.putRating(one, 'comet', sparse({ 0: 0.5 }));
    for (const id of [one, other]) await first.putRating(id, 'adequacy', sparse({ 0: 4 }));
    const records = await exported(sweep);

    await first.putRating(one, 'fluency', sparse({ 1: 2, 2: 5 }), { rater: 'a' });
    await first.deleteRating(one, 'fluency', { rater: 'b' });
    await first.putRating(one, 'fluency', sparse({ 3: 3 }), { rater: 'c' });
    await first.putRating(one, 'comet', sparse({ 0: 0.75 }));
    for (const id of [one, other]) await first.deleteRating(id, 'adequacy');
    await second.putRating(one, 'adequacy', sparse({ 0: 90 }));

    const { merged, notes } = await load(records);
    expect([merged, notes]).toEqual([
      true,
      [expect.stringContaining('"adequacy-2"'), expect.stringContaining('"comet-2"')],
    ]);
    expect(await valuesOf(one, 'fluency')).toEqual({
      a: sparse({ 0: 1, 1: 2, 2: 5 }),
      b: sparse({ 0: 3 }),
      c: sparse({ 3: 3 }),
    });
    const means = async (id: string) =>
      (await first.listRatings(id)).items.map(({ name, owner, mean }) => `${name} ${owner} ${mean}`);
    expect(await means(one)).toEqual([
      'adequacy second 90',
      'adequacy-2 first 4',
      'comet first 0.75',
      'comet-2 first 0.5',
      'fluency first 3',
    ]);
    expect(await means(other)).toEqual(['adequacy-2 first 4']);
    expect((await refusal(load(records))).status).toBe(409);
  });

  it('puts no rating on other outputs that this store has for the same settings', async () => {
    const { id: sweep, ids } = await uploadSystems(site, 'differs');
    await first.putRating(ids[0], 'fluency', sparse({ 0: 5 }));
    const records = await exported(sweep);
    await first.deleteRating(ids[0], 'fluency');
    await site.run(sweepOf('differs'));
    await site.client.deleteSweep(sweep);
    const { id: evaluationId } = await site.lab.store.db.evaluation.findUniqueOrThrow({
      where: { key: records.find(({ type }) => type === 'evaluation').key },
    });
    await site.lab.store.db.prediction.updateMany({
      where: { evaluationId, index: 0 },
      data: { hypothesis: 'Another.' },
    });
    expect((await load(records)).notes).toEqual([expect.stringContaining('of 1 result are left out')]);
    expect(await scoreOf(ids[0], 'fluency')).toBeUndefined();
  });

  it("carries a model's scores, prompts, and the settings and marks of language models", async () => {
    const { id: sweep, ids } = await uploadSystems(site, 'models');
    const { store } = site.lab;
    const { id: evaluationId } = await evaluationOf(store, ids[0]);
    const rows = Array.from({ length: ROWS }, (_, at) =>
      at % 4 ? [100, 0.7, 0.2, 0.1] : [0, 0.1, 0.2, 0.7],
    );
    await changeState(store, (tx) =>
      recordAddedScore(tx, evaluationId, { name: 'entailment', variant: '', signature: 'tiny', rows }),
    );
    // No cell of this sweep asks for it.
    const records = await exported(sweep);
    expect([records[0].version < 3, records.some(({ type }) => type === 'score')]).toEqual([true, false]);
    await site.client.deleteSweep(sweep);

    const firstOf = (all: any[], type: string) => all.find((record) => record.type === type);
    const [evaluation, predictions, experiment] = ['evaluation', 'predictions', 'experiment'].map((type) =>
      firstOf(records, type),
    );
    Object.assign(experiment.spec, {
      model: 'endpoint:lab',
      prompt: 'Q: {question}\nA: {answer}',
      shots: 3,
      adapter: 'lora',
      loraRank: 4,
      metrics: ['entailment'],
    });
    for (const row of predictions.rows) Object.assign(row.flags, { empty: row.index === 0, refused: false });
    Object.assign(evaluation.result.diagnostics, { empty: 1 / ROWS, refused: 0 });
    evaluation.result.endpoint = {
      models: ['tiny'],
      requests: ROWS,
      promptTokens: 80,
      completionTokens: null,
    };
    const added = [
      { type: 'prompts', start: '{"text":"Q: one"}', rows: [[0, 12, 'two"}']] },
      { type: 'score', name: 'entailment', variant: '', signature: 'tiny', rows },
    ];
    records.splice(records.indexOf(predictions) + 1, 0, ...added);
    records[0].version = 3;
    await load(records);
    expect(await scoreOf(ids[0], 'entailment')).toMatchObject({ score: 75, flagged: { contradicted: 3 } });
    const again = await exported(sweep);
    for (const type of ['evaluation', 'predictions', 'prompts', 'score', 'experiment'])
      expect(firstOf(again, type)).toEqual(firstOf(records, type));
    expect(again[0].version).toBe(3);
  });
});
