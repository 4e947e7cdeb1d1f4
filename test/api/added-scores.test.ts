import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { allItems, type Experiment } from '../../lib/client/index.ts';
import { criticalT } from '../../lib/metrics/student-t.ts';
import { mean, variance } from '../../lib/metrics/summary.ts';
import { renderTable } from '../../lib/reports/render.ts';
import { startCommand } from '../cli/command.ts';
import { cellsOf } from '../reports/sweeps.ts';
import { addScore, CONTRADICTED, ENTAILED, INDEXES, NEUTRAL, uploadRivers } from '../support/added-scores.ts';
import { openSite, refusal, type Site } from './server.ts';

let site: Site;
let sweep: string;
let file: object;
let [weak, weak2, strong, strong2]: Experiment[] = [];
let before: { header: string; tests: unknown[]; gain: any };

const weakRow = (index: number) => (index % 4 === 1 ? CONTRADICTED : index % 4 === 0 ? ENTAILED : NEUTRAL);
const strongRow = (index: number) => (index === 5 ? NEUTRAL : ENTAILED);
const meanOf = (rowOf: (index: number) => number[], indexes = INDEXES) =>
  mean(indexes.map((index) => rowOf(index)[0]!));
const intervalOf = (values: number[]) => {
  const half = criticalT(0.05, values.length - 1) * Math.sqrt(variance(values) / values.length);
  return [expect.closeTo(mean(values) - half, 9), expect.closeTo(mean(values) + half, 9)];
};

const systems = (query: object = {}) =>
  site.client.getTable(sweep, 'systems', { baseline: 'uploaded:weak', ...query });
const gainIn = async (query: object) => cellsOf(await systems(query), 'gain', 'uploaded:strong')[0];
const storedTests = () => site.lab.store.db.comparison.findMany({ orderBy: { key: 'asc' } });
const csv = async () => (await site.client.listResultsAs('csv', {})).split('\r\n');

beforeAll(async () => {
  site = await openSite();
  file = await uploadRivers(site);
  const { id, experiments } = await site.run(file);
  [sweep, [weak, weak2, strong, strong2]] = [id, experiments];
  before = { gain: await gainIn({ metric: 'bleu' }), tests: await storedTests(), header: (await csv())[0]! };
  for (const { id } of [weak, weak2]) await addScore(site, id, 'entailment', weakRow, { settings: {} });
  await addScore(site, strong.id, 'entailment', strongRow, { settings: {} });
});

afterAll(() => site.close());

describe("a model's metric", () => {
  it('is among the scores of an experiment and of its subsets', async () => {
    const { scores, subsets } = await site.client.getExperiment(weak.id);
    expect(scores).toMatchObject({
      ...weak.scores,
      entailment: {
        score: meanOf(weakRow),
        rows: 24,
        interval: intervalOf(INDEXES.map((index) => weakRow(index)[0]!)),
        flagged: { contradicted: 6 },
      },
    });
    expect(subsets!.unleaked.scores!.entailment!.score).toBe(meanOf(weakRow, INDEXES.slice(1)));
  });

  it('leaves the stored tests of the five as they were', async () => {
    expect(await gainIn({ metric: 'bleu' })).toEqual(before.gain);
    expect(await storedTests()).toEqual(before.tests);
  });

  it('is in a table unasked, which says where a seed lacks it', async () => {
    const table = await site.client.getTable(sweep, 'masking');
    expect(table.parts[0]!.columns).toEqual(expect.arrayContaining(['entailment', 'contradicted']));
    const [both, one] = ['uploaded:weak', 'uploaded:strong'].map((model) => cellsOf(table, 'rivers', model));
    // Its seeds agree, so only the sentences widen the interval.
    expect(both![3]).toMatchObject({
      n: 2,
      interval: intervalOf(INDEXES.map((index) => weakRow(index)[0]!)),
    });
    expect(one![3]).toMatchObject({ value: meanOf(strongRow), n: 1, of: 2, missing: { 'not scored': 1 } });
    expect([both!.at(-1), one!.at(-1)]).toMatchObject([{ value: 25 }, { kind: 'empty' }]);
    expect(table.warnings.join()).toContain('No entailment for 1 of 4 finished experiments');
    expect(renderTable(await systems(), 'md')).toMatch(/\+\d\d\.\d\d \[.*\(3 of 4 runs\)/);
  });

  it.each([
    ['unleaked', INDEXES.slice(1)],
    ['part=north', INDEXES.filter((index) => index < 10)],
  ])('has a tested gain on the subset %s', async (subset, indexes) => {
    const gain = await gainIn({ metric: 'entailment', subset });
    expect(gain.value).toBeCloseTo(meanOf(strongRow, indexes) - meanOf(weakRow, indexes), 9);
    expect(gain.test.interval).toEqual(intervalOf(indexes.map((at) => strongRow(at)[0]! - weakRow(at)[0]!)));
  });

  it('ranks a leaderboard and a list, with what lacks it last', async () => {
    const board = await site.client.getLeaderboard({ dataset: 'rivers', metric: 'entailment' });
    expect(board.parts[0]!.rows.map(({ labels }) => labels[0])).toEqual(['uploaded:strong', 'uploaded:weak']);
    const sorted = async (reverse: boolean) =>
      (
        await allItems(({ cursor }) =>
          site.client.findExperiments({ sort: 'entailment', reverse, cursor, limit: 1 }),
        )
      ).map(({ id }) => id);
    expect(await sorted(false)).toEqual([strong, weak, weak2, strong2].map(({ id }) => id));
    expect(await sorted(true)).toEqual([weak, weak2, strong, strong2].map(({ id }) => id));
    expect((await refusal(site.client.findExperiments({ sort: 'entailmnet' }))).detail).toContain(
      '"entailment"?',
    );
    expect((await refusal(site.client.findExperiments({ sort: 'constructor' }))).status).toBe(400);
    expect((await refusal(systems({ metric: 'entailment', best: 'epochs' }))).detail).toContain(
      'of test rows only',
    );
  });

  it('has the last columns of flat rows, which are empty where it is lacking', async () => {
    expect(before.header).toContain(',unmaskable,trainFraction,');
    expect((await csv())[0]).toMatch(
      new RegExp(`^${before.header},entailment,entailment.low,.*,contradicted$`),
    );
    const rows = await site.client.listResults({});
    expect(rows.map(({ contradicted }) => contradicted)).toEqual([0.25, 0.25, 0, null]);
    expect(rows[3]).toMatchObject({ entailment: null, 'unleaked.entailment': null });
  });

  it('flags, filters and sorts predictions', async () => {
    const listed = (query: object) =>
      allItems(({ cursor }) => site.client.listPredictions(weak.id, { ...query, cursor, limit: 5 }));
    const indexes = async (query: object) => (await listed(query)).map(({ index }) => index);
    const having = (row: number[]) => INDEXES.filter((index) => weakRow(index) === row);
    expect(await listed({ contradicted: true })).toMatchObject(
      having(CONTRADICTED).map((index) => ({
        index,
        flags: { contradicted: true },
        scores: { entailment: 0 },
        details: { entailment: { entailment: 0.02, neutral: 0.08, contradiction: 0.9 } },
      })),
    );
    expect(await indexes({ contradicted: false })).toHaveLength(18);
    expect(await indexes({ sort: 'worst', metric: 'entailment' })).toEqual(
      [CONTRADICTED, NEUTRAL, ENTAILED].flatMap(having),
    );
    const ters = (await listed({ sort: 'best', metric: 'ter' })).map(({ scores }) => scores!.ter!);
    expect([ters.length, new Set(ters).size]).toEqual([24, 3]);
    expect(ters).toEqual(ters.toSorted((first, second) => first - second));

    const download = await site.client.download(weak.id, 'predictions.jsonl', { contradicted: true });
    expect(
      (await download.text())
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    ).toEqual(await listed({ contradicted: true }));
    const unscored = await refusal(site.client.listPredictions(strong2.id, { contradicted: true }));
    expect(unscored.detail).toContain('not scored by entailment');
  });

  it('compares two experiments', async () => {
    const contrast = await site.client.compareExperiments(strong.id, {
      baseline: weak.id,
      metric: 'entailment',
    });
    expect(contrast.overall.at(-1)).toMatchObject({
      metric: 'entailment',
      system: meanOf(strongRow),
      significant: true,
    });
    expect(contrast.counts).toEqual({ wins: 16, losses: 0, ties: 8 });
    const { leftOut } = await site.client.compareExperiments(strong2.id, { baseline: weak.id });
    expect(leftOut).toMatchObject([{ metric: 'entailment', system: null }]);
  });

  it('is on the command line', async () => {
    const run = async (...args: string[]) =>
      (await startCommand([...args, '--server', site.url], {}).ended).stdout;
    const [predictions, shown] = await Promise.all([
      run('predictions', 'show', weak.id, '--contradicted'),
      run('show', weak.id),
    ]);
    expect(predictions.match(/, contradicted\n/g)).toHaveLength(6);
    expect(predictions).toContain('entailment 0.020, neutral 0.080, contradiction 0.900');
    expect(shown).toMatch(/entailment +29\.17 +of:entailment \(95% interval [^]*contradicted +25\.0%/);
  });
});

describe('a rating', () => {
  const rate = (id: string, from: number, to: number, rating: (index: number) => number, facts = {}) =>
    addScore(site, id, 'errors', (index) => (index >= from && index < to ? [rating(index)] : null), {
      rating: { better: 'lower', modelLabelled: true },
      ...facts,
    });

  it('gains on the rows rated on both sides, and is tested anew when it is replaced', async () => {
    await rate(weak.id, 0, 12, (index) => index / 10);
    await rate(strong.id, 8, 20, (index) => (index < 12 ? 0.5 : 0));
    expect(await gainIn({ metric: 'errors' })).toMatchObject({
      value: expect.closeTo(-0.45, 9),
      rows: 4,
      test: { interval: intervalOf([-0.3, -0.4, -0.5, -0.6]) },
    });
    // The same mean, from other rows.
    await rate(strong.id, 8, 20, (index) => (index < 16 ? 0 : 0.5));
    const table = await systems({ metric: 'errors' });
    expect(cellsOf(table, 'gain', 'uploaded:strong')[0].value).toBeCloseTo(-0.95, 9);
    const text = renderTable(table, 'md');
    expect(text).toMatch(/0\.167 \[0\.010, 0\.323\] \(n=1 of 2; 1 not rated; 12 rows rated\)/);
    expect(text).toMatch(
      /-0\.950 .*\(on 4 rows; 2 of 4 runs\)[^]*A lower errors is better[^]*Model-labelled/,
    );

    const contrast = await site.client.compareExperiments(strong.id, { baseline: weak.id, metric: 'errors' });
    expect(contrast.overall.at(-1)).toMatchObject({ gain: expect.closeTo(-0.95, 9), rows: 4 });
    expect(contrast.counts).toEqual({ wins: 4, losses: 0, ties: 0 });
    expect((await site.client.findExperiments({ sort: 'errors' })).items[0]!.id).toBe(strong.id);
    const worst = await allItems(({ cursor }) =>
      site.client.listPredictions(weak.id, { sort: 'worst', metric: 'errors', cursor, limit: 5 }),
    );
    expect(worst.map(({ index }) => index)).toEqual([
      ...INDEXES.slice(0, 11).toReversed(),
      ...INDEXES.slice(11),
    ]);
  });

  it('has no test without rows in common, and warns of other raters', async () => {
    await rate(strong.id, 12, 20, () => 1, { signature: 'others' });
    const table = await systems({ metric: 'errors' });
    expect(cellsOf(table, 'gain', 'uploaded:strong')[0].test).toBeNull();
    expect(table.warnings.join()).toMatch(/errors have several signatures.*No test is possible/);
    const { leftOut } = await site.client.compareExperiments(strong.id, { baseline: weak.id });
    expect(leftOut).toMatchObject([{ metric: 'errors', reason: 'no row is rated on both sides' }]);
  });
});

it('sweeps that share a result pool its scores, but never those of two encoders', async () => {
  const again = await site.run({ ...file, name: 'again' });
  const [first, , third] = again.experiments;
  expect(Object.keys(first!.scores!).slice(5)).toEqual(['errors']);
  for (const [{ id }, encoder, score] of [
    [weak, 'large', 90],
    [first, 'base', 80],
    [third, 'base', 85],
  ] as const)
    await addScore(site, id, 'bertScore', (index) => [score + (index % 2)], {
      settings: { bertScoreModel: encoder },
      signature: encoder,
    });

  const table = await site.client.getResultTable('systems', {
    baseline: 'uploaded:weak',
    metric: 'bertScore,entailment',
  });
  expect(table.parts[0]!.columns).toEqual([
    'rivers BERTScore (1)',
    'rivers BERTScore (2)',
    'rivers entailment',
  ]);
  expect(cellsOf(table, 'gain', 'uploaded:strong')).toMatchObject([
    { kind: 'empty' },
    { value: 5 },
    { kind: 'gain' },
  ]);
  expect(table.notes).toEqual(expect.arrayContaining(['BERTScore (1): large', 'BERTScore (2): base']));
  const board = await site.client.getLeaderboard({ dataset: 'rivers', metric: 'bertScore' });
  expect(board.warnings).toContain('Not ranked, for lack of BERTScore (1): uploaded:strong.');

  const { items } = await site.client.findExperiments({ model: 'uploaded:strong', seed: 1 });
  expect(items).toMatchObject([{ scores: { bertScore: { signature: 'base' }, entailment: { rows: 24 } } }]);
  const { leftOut } = await site.client.compareExperiments(third!.id, { baseline: weak.id });
  expect(leftOut[0]!.reason).toContain('signatures large and base');
});

it('an added score has no interval where all rows agree, for one seed or several', async () => {
  for (const { id } of [weak, weak2, strong])
    await addScore(site, id, 'flawless', () => [5], { rating: { better: 'higher' } });
  const [both, one] = (await systems({ metric: 'flawless' })).parts[0]!.rows.map(({ cells }) => cells[0]);
  expect([both, one]).toMatchObject([
    { value: 5, n: 2 },
    { value: 5, n: 1 },
  ]);
  for (const cell of [both, one]) expect(cell).not.toHaveProperty('interval');
});
