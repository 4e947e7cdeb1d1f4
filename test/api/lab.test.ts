/** The results of all sweeps together. */
import { parse } from 'csv-parse/sync';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { allItems } from '../../lib/client/index.ts';
import { scoreExamples } from '../../lib/metrics/scores.ts';
import { cellsOf } from '../reports/sweeps.ts';
import { copySweep, openSite, refusal, type Site } from './server.ts';

const FORMULA = '=1+1,"x"';
const PLACES = ['ghana', 'peru', 'nepal', 'chad', 'fiji', 'oman'];

const rowsOf = (verb: string, domainOf = (at: number) => (at % 2 === 0 ? 'even' : 'odd')) =>
  PLACES.map((place, at) =>
    JSON.stringify({
      question: `what is the capital of ${place}?`,
      answer: `town${at}`,
      // A row without a sentence has no prediction, so later rows' places and indexes differ.
      sentence: at === 1 ? '' : `the capital of ${place} ${verb} town${at}.`,
      domain: domainOf(at),
    }),
  ).join('\n');

const outputsOf = (wrong: number[]) =>
  PLACES.map((place, at) =>
    wrong.includes(at) ? 'no idea at all' : `the capital of ${place} is town${at}.`,
  ).join('\n');

let site: Site;
let first: Awaited<ReturnType<Site['run']>>;
let second: typeof first;

beforeAll(async () => {
  site = await openSite();
  await site.lab.startWorker();
  first = await site.run({ ...copySweep({ testLimit: [5, 10, null] }), name: FORMULA, tags: ['old'] });
  second = await site.run({ ...copySweep({ testLimit: [10, 20] }), name: 'second', tags: ['new'] });
  await site.client.uploadSplit('towns', 'train', rowsOf('was'));
  await site.client.uploadSplit('towns', 'test', rowsOf('is'));
});
afterAll(() => site.close());

const limitsOf = async (query: object) =>
  (await site.client.findExperiments({ dataset: 'sample', ...query })).items.map(
    ({ spec }) => spec.testLimit,
  );

describe('one query for all sweeps', () => {
  it('gives each result once, the newest sweep first, with the sweeps that have it', async () => {
    const { items, total } = await site.client.findExperiments();
    expect([total, ...items.map(({ spec, sweeps }) => [spec.testLimit, sweeps.length])]).toEqual([
      4,
      [20, 1],
      [5, 1],
      [10, 2],
      [null, 1],
    ]);
    expect(items[2]).toEqual({
      ...(await site.client.getExperiment(first.experiments[1]!.id)),
      sweeps: [
        { id: first.id, name: FORMULA },
        { id: second.id, name: 'second' },
      ],
    });
  });

  it('filters by sweep, tag, status and any setting', async () => {
    expect(await limitsOf({ sweep: second.id })).toEqual([10, 20]);
    expect(await limitsOf({ sweep: FORMULA, testLimit: [null, 20, 5] })).toEqual([5, null]);
    expect(await limitsOf({ tag: 'new', learningRate: '1e-4', status: ['succeeded', 'failed'] })).toEqual([
      10, 20,
    ]);
    expect(await limitsOf({ status: 'failed' })).toEqual([]);
    expect(await limitsOf({ model: "copy' OR 1=1" })).toEqual([]);
  });

  it('names what is wrong with a query', async () => {
    const detailOf = async (query: object) => (await refusal(site.client.findExperiments(query))).detail;
    expect(await detailOf({ modle: 'copy' })).toContain('did you mean "model"?');
    expect(await detailOf({ masking: 'all' })).toContain('must be one of');
    expect(await detailOf({ sweep: 'thrid' })).toBe('there is no sweep thrid');
    expect(await detailOf({ cursor: 'x' })).toContain('cursor');
    expect((await refusal(site.client.getLeaderboard({ dataset: 'sampel' }))).detail).toContain('sample');
  });

  it.each([
    ['bleu', false, -1],
    ['ter', false, 1],
    ['bleu', true, 1],
  ] as const)('sorts by %s, reversed %s, page by page', async (sort, reverse, sign) => {
    const items = await allItems((page) => site.client.findExperiments({ ...page, limit: 1, sort, reverse }));
    const scores = items.map(({ scores }) => scores![sort].score);
    expect(new Set(scores).size).toBe(4);
    expect(scores).toEqual(scores.toSorted((one, other) => sign * (one - other)));
  });

  it('follows a new tag at once, and counts the choices of a filter under the others', async () => {
    await site.client.updateSweep(second.id, { tags: ['newer'] });
    const { tag, testLimit } = await site.client.getResultChoices({ tag: 'newer' });
    expect(tag.map(({ value, results }) => [value, results])).toEqual([
      ['newer', 2],
      ['old', 3],
    ]);
    expect(testLimit.map(({ value }) => value)).toEqual(['10', '20']);
  });

  it('gives the same flat rows as JSON and CSV, with text that stays text', async () => {
    const rows = await site.client.listResults({ sweep: first.id });
    const { id, scores, spec, subsets } = first.experiments[2]!;
    expect(rows[2]).toMatchObject({
      ...spec,
      metrics: null,
      id,
      sweep: FORMULA,
      tags: 'old',
      bleu: scores!.bleu.score,
      'unleaked.ter': subsets!.unleaked.scores!.ter.score,
      'validation.bleu': null,
    });
    const asText = (value: unknown) => (value === FORMULA ? `'${FORMULA}` : `${(value as string) ?? ''}`);
    expect(parse(await site.client.listResultsAs('csv', { sweep: first.id }), { columns: true })).toEqual(
      rows.map((row) =>
        Object.fromEntries(Object.entries(row).map(([name, value]) => [name, asText(value)])),
      ),
    );
    expect(await site.client.listResults({ model: 'none' })).toEqual([]);
    expect(await site.client.listResultsAs('csv', { model: 'none' })).toMatch(/^id,status,.*\r\n$/);
  });

  it('links a page of rows to the next', async () => {
    const ids: string[] = [];
    for (let next: string | undefined = '/v1/results?limit=3&sort=chrf'; next;) {
      const response: Response = await site.send(next);
      ids.push(...(await response.json()).map(({ id }: any) => id));
      next = /^<(.+)>; rel="next"$/.exec(response.headers.get('Link') ?? '')?.[1];
    }
    expect(ids).toEqual((await site.client.listResults({ sort: 'chrf' })).map(({ id }) => id));
  });

  it("makes a sweep's table the same as that of its filter", async () => {
    for (const name of ['masking', 'datasets', 'leaderboard'] as const) {
      expect(await site.client.getResultTable(name, { sweep: first.id })).toEqual(
        await site.client.getTable(first.id, name),
      );
    }
  });

  it('follows a result from queued to cancelled to done, and forgets a deleted sweep', async () => {
    const idle = await openSite();
    try {
      const statuses = async () =>
        (await idle.client.listResults({ sort: 'bleu', reverse: true })).map(({ status }) => status);
      const cancelled = await idle.client.submitSweep(copySweep({ testLimit: [3, 4] }));
      expect(await statuses()).toEqual(['queued', 'queued']);
      await idle.client.cancelSweep(cancelled.id);
      expect(await statuses()).toEqual(['cancelled', 'cancelled']);
      const again = await idle.client.submitSweep(copySweep({ testLimit: [4] }));
      expect(await statuses()).toEqual(['queued', 'cancelled']);
      await idle.lab.startWorker();
      await idle.lab.finished(again.id);
      expect(await statuses()).toEqual(['succeeded', 'cancelled']);
      await idle.client.deleteSweep(again.id);
      expect(await statuses()).toEqual(['cancelled', 'cancelled']);

      // So many rows are streamed, in several pieces.
      await idle.client.submitSweep(copySweep({ seed: [...Array(401).keys()] }, { testLimit: 1 }));
      const many = await idle.client.listResults({ testLimit: 1 });
      expect(many.map(({ seed }) => seed)).toEqual([...Array(401).keys()]);
    } finally {
      await idle.close();
    }
  });
});

describe('an uploaded test set', () => {
  const systems = { base: { dataset: 'towns' }, grid: { model: ['uploaded:right', 'uploaded:slips'] } };
  const bleuOf = (...indexes: number[]) =>
    scoreExamples(
      indexes.map((at) => ({
        hypothesis: outputsOf([2]).split('\n')[at]!,
        references: [`the capital of ${PLACES[at]} is town${at}.`],
      })),
      2,
    ).scores.bleu.score;
  let sweep: string;

  beforeAll(async () => {
    await site.client.uploadPredictions('right', 'towns', outputsOf([]));
    await site.client.uploadPredictions('slips', 'towns', outputsOf([2]));
    sweep = (await site.run(systems)).id;
  });

  it('has subsets by its own columns, with their scores and tests', async () => {
    expect((await site.client.listTables(sweep)).columns).toEqual([
      { name: 'domain', subsets: ['domain=even', 'domain=odd'] },
    ]);
    const table = await site.client.getTable(sweep, 'subsets', { subset: 'domain' });
    expect(table.parts[0]!.columns).toEqual(['whole test set', 'domain=even', 'domain=odd']);
    expect(cellsOf(table, 'towns: SacreBLEU', 'uploaded:slips').map(({ value }) => value)).toEqual([
      bleuOf(0, 2, 3, 4, 5),
      bleuOf(0, 2, 4),
      bleuOf(3, 5),
    ]);
    expect(cellsOf(table, 'towns: test rows', 'uploaded:slips').map(({ value }) => value)).toEqual([5, 3, 2]);

    const gainOn = async (subset: string) =>
      cellsOf(
        await site.client.getTable(sweep, 'systems', { subset, metric: 'bleu', baseline: 'uploaded:right' }),
        'gain',
        'uploaded:slips',
      )[0];
    const even = await gainOn('domain=even');
    expect((even.test.interval[0] + even.test.interval[1]) / 2).toBeCloseTo(bleuOf(0, 2, 4) - 100, 9);
    expect(await gainOn('domain=odd')).toMatchObject({ value: 0, test: { interval: [0, 0] } });
  });

  it('refuses a subset that it does not have', async () => {
    const detailOf = async (id: string, name: any, subset: string) =>
      (await refusal(site.client.getTable(id, name, { subset }))).detail;
    expect(await detailOf(sweep, 'masking', 'domain=evn')).toContain('did you mean "domain=even"?');
    expect(await detailOf(sweep, 'masking', 'domain')).toContain('domain=even, domain=odd');
    expect(await detailOf(first.id, 'subsets', 'domain')).toContain('these results have none');
    expect(await detailOf(first.id, 'masking', 'unseen')).toContain('unseenAnswers');
  });

  it('gets new subsets from a corrected column, with nothing run again', async () => {
    await site.client.uploadSplit(
      'towns',
      'test',
      rowsOf('is', (at) => (at < 3 ? 'early' : 'late')),
    );
    const table = await site.client.getTable(sweep, 'subsets', { subset: 'domain' });
    expect(cellsOf(table, 'towns: SacreBLEU', 'uploaded:slips')[1].value).toBe(bleuOf(0, 2));
  });

  it('gets a board for each version, which a pin finds', async () => {
    const [{ version }] = (await site.client.listDatasetVersions('towns')).items as any;
    await site.client.uploadSplit('towns', 'test', rowsOf('is called'));
    await site.client.uploadPredictions('right', 'towns', outputsOf([]));
    await site.run({ base: { dataset: 'towns', model: 'uploaded:right' } });

    const { parts, warnings } = await site.client.getLeaderboard({ dataset: 'towns' });
    expect(parts.map(({ rows }) => rows.length)).toEqual([2, 1]);
    expect(parts[0]!.title).toBe(`towns@${version}, protocol standard`);
    expect(warnings[0]).toContain('towns had other test rows in some sweeps');
    const pinned = await site.client.getLeaderboard({ dataset: `towns@${version}` });
    expect(pinned.parts.map(({ rows }) => rows)).toEqual([parts[0]!.rows]);
  });
});
