import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { meanOfSentences } from '../../lib/metrics/metric.ts';
import { scoreInterval } from '../../lib/metrics/significance.ts';
import { seededRandom } from '../../lib/platform/random.ts';
import { groupLetter, levelGroups } from '../../lib/reports/level-groups.ts';
import { renderTable } from '../../lib/reports/render.ts';
import type { Table } from '../../lib/reports/types.ts';
import { experimentOf, scoredSweep, scoresAt, specOf, sweepOf, tableFor } from './sweeps.ts';

/** The values under one heading of a board, by the first label of each measured row. */
function under(table: Table, heading: string, board = 0) {
  const { columns, rows } = table.parts[board]!;
  const measured = rows.filter(({ labels }) => labels.at(-1) === 'measured');
  return measured.map(({ labels, cells }): [string, any] => {
    const cell: any = cells[columns.indexOf(heading)];
    return [labels[0]!, cell.value ?? cell.text];
  });
}

describe('a leaderboard', () => {
  const ACCURACY: Record<string, number> = { weak: 0.5, good: 0.9, fine: 0.89, best: 1 };
  const { experiments, compare } = scoredSweep(
    { model: Object.keys(ACCURACY), seed: [1, 2, 3, 4, 5] },
    ({ model }) => ACCURACY[model]!,
    60,
  );

  it('ranks systems, and gives those that cannot be told apart a letter in common', async () => {
    const table = await tableFor('leaderboard', experiments, {}, compare);
    expect(Object.fromEntries(under(table, 'group'))).toEqual({ best: 'a', good: 'b', fine: 'b', weak: 'c' });
    expect(under(table, 'rank').map(([, rank]) => rank)).toEqual([1, 2, 3, 4]);
    expect(table.notes[1]).toMatch(
      /^vquanda, protocol standard: best is ahead of all others; (good and fine|fine and good) are level \(b\)\.$/,
    );
    const [, , score, gap]: any[] = table.parts[0]!.rows[3]!.cells;
    expect(score).toMatchObject({ n: 5, sd: expect.any(Number) });
    expect(score.interval[0]).toBeLessThan(score.value);
    expect((score.interval[0] + score.interval[1]) / 2).toBeCloseTo(score.value, 9);
    expect(gap.value).toBeCloseTo(score.value - 100, 9);
    expect(renderTable(table, 'md')).toContain(score.interval[1].toFixed(2));
  });

  it('warns where two seeds leave two systems level', async () => {
    const few = experiments.filter(({ spec }) => spec.seed <= 2 && ['good', 'fine'].includes(spec.model));
    const table = await tableFor('leaderboard', few, {}, compare);
    const [[higher, most], [lower, least]] = under(table, 'SacreBLEU') as any;
    expect(table.warnings).toContain(
      `Two seeds can tell little apart: on vquanda, protocol standard, ${higher} and ${lower} ` +
        `count as level at a gap of ${(most - least).toFixed(2)}. Run a third seed.`,
    );
    expect((await tableFor('leaderboard', experiments, {}, compare)).warnings.join()).not.toContain(
      'Two seeds',
    );
  });

  it('puts the lowest TER first', async () => {
    const ranked = under(await tableFor('leaderboard', experiments, { metric: 'ter' }, compare), 'TER');
    expect([ranked[0], ranked[3]![0]]).toEqual([['best', 0], 'weak']);
  });

  it('has no groups while a test is pending', async () => {
    const table = await tableFor('leaderboard', experiments, {}, async (requests) =>
      (await compare(requests)).map((outcome, at) => (at === 0 ? 'pending' : outcome)),
    );
    expect(table.pendingTests).toBe(2);
    expect(under(table, 'group').map(([, letters]) => letters)).toEqual(Array(4).fill(undefined));
    expect(table.notes.join()).not.toContain('ahead');
  });

  it('has a board for each protocol and each part of the test set, whole ones first', async () => {
    const cell = (settings: object, score: number, rows = 100) =>
      experimentOf(specOf(settings), score, { rows });
    const table = await tableFor('leaderboard', [
      cell({ model: 'part', testLimit: 10 }, 99, 10),
      cell({ model: 'whole' }, 50),
      cell({ model: 'limit-past-the-end', testLimit: 5000 }, 50),
      cell({ model: 'whole', protocol: 'published' }, 40),
      cell({ model: 'whole', scoreOn: 'template' }, 30),
      cell({ model: 'transfer', dataset: 'paraqa', testDataset: 'vquanda' }, 20),
    ]);
    expect(table.parts.map(({ title }, at) => [title, under(table, 'rank', at)])).toEqual([
      [
        'vquanda, protocol standard',
        [
          ['whole', 1],
          ['limit-past-the-end', 1],
          ['transfer', 3],
        ],
      ],
      ['vquanda, protocol published', [['whole', 1]]],
      ['vquanda, protocol standard, scoreOn template', [['whole', 1]]],
      ['vquanda, protocol standard, first 10 rows only', [['part', 1]]],
    ]);
    expect(under(table, 'setting')[2]![1]).toContain('dataset paraqa');
    const published = table.parts.map(({ rows }) =>
      rows.filter(({ labels }) => labels.includes('published')),
    );
    expect(published.map(({ length }) => length)).toEqual([6, 6, 6, 0]);
    expect(published[0]![0]).toMatchObject({ labels: ['bart-base', 'published'] });
    expect(published[0]![0]!.cells.filter(({ kind }) => kind !== 'empty')).toEqual([
      { kind: 'number', style: 'score', value: 43.9, published: true },
      { kind: 'number', style: 'score', value: 71.92, published: true },
    ]);
  });

  it('counts the settings that were tried, and warns where the test set chose among them', async () => {
    const tried = sweepOf({ epochs: [1, 2, 3, 4, 5], seed: [1, 2] }, ({ epochs }) =>
      epochs === 4 ? 'failed' : epochs === 5 ? 'queued' : epochs,
    );
    const table = await tableFor('leaderboard', tried);
    expect(
      ['SacreBLEU', 'settings tried', 'chosen on'].map((heading) => under(table, heading)[0]![1]),
    ).toEqual([3, 4, 'test']);
    expect(under(table, 'setting')[0]![1]).toContain('epochs 3');
    expect(table.warnings.join()).toMatch(/flattered.*t5-base, best of 4/);
  });

  it('chooses on validation where all settings share it', async () => {
    const cell = (epochs: number, validationFraction: number) =>
      experimentOf(specOf({ epochs, validationFraction }), epochs, { validation: scoresAt(10 - epochs) });
    const table = await tableFor('leaderboard', [cell(1, 0.1), cell(2, 0.1)]);
    expect([under(table, 'SacreBLEU')[0]![1], under(table, 'chosen on')[0]![1]]).toEqual([1, 'validation']);
    expect(table.warnings.join()).not.toContain('flattered');
    expect(under(await tableFor('leaderboard', [cell(1, 0.1), cell(2, 0.2)]), 'chosen on')[0]![1]).toBe(
      'test',
    );
  });

  it('makes a system of each value of a setting in rows', async () => {
    const arms = sweepOf({ masking: ['none', 'answer'] }, ({ masking }) => masking.length);
    const { parts } = await tableFor('leaderboard', arms, { rows: 'masking', metric: 'bleu' });
    expect(parts[0]!.rows.map(({ labels }) => labels[1])).toEqual(['answer', 'none']);
    await expect(tableFor('leaderboard', arms, { rows: 'protocol' })).rejects.toThrow(
      'protocol does not make a system',
    );
    await expect(tableFor('leaderboard', arms, { aggregate: 'median' })).rejects.toThrow(
      'does not take aggregate',
    );
  });
});

it('two systems share a group exactly when they do not differ, and no group could be larger', () => {
  const SYSTEMS = 7;
  const all = [...Array(SYSTEMS).keys()];
  const pairs = all.flatMap((second) => all.slice(0, second).map((first) => [first, second] as const));
  fc.assert(
    fc.property(fc.shuffledSubarray(pairs), (differing) => {
      const groups = levelGroups(SYSTEMS, differing);
      const together = (...systems: number[]) =>
        groups.some((group) => systems.every((one) => group.includes(one)));
      for (const pair of pairs) expect(together(...pair)).toBe(!differing.includes(pair));
      for (const group of groups) {
        expect(all.filter((one) => group.every((member) => together(one, member)))).toEqual(group);
      }
      expect(new Set(groups.map(String)).size).toBe(groups.length);
      expect(groups[0]).toContain(0);
    }),
    { seed: 18, numRuns: 200 },
  );
  expect([0, 25, 26, 27].map(groupLetter)).toEqual(['a', 'z', 'aa', 'ab']);
});

describe("a score's interval", () => {
  const metric = { count: () => [], score: meanOfSentences, signature: '' };
  const runOf = (seed: number, values: number[]) => ({
    seed,
    sentences: values.map((value) => [value, 1, 1, 1]),
  });

  it("is Student's for the mean of one run's sentences", () => {
    // The mean is 5 and its standard error sqrt(2); t is 2.7764 at four degrees.
    const { interval, coversSeeds } = scoreInterval(metric, [runOf(1, [1, 3, 5, 7, 9])])!;
    expect([interval[0], interval[1], coversSeeds]).toEqual([
      expect.closeTo(1.0735, 3),
      expect.closeTo(8.9265, 3),
      false,
    ]);
  });

  it('holds the true score about 95 times in 100, over sentences and seeds', () => {
    const random = seededRandom('interval');
    const noise = () => random() + random() + random() - 1.5;
    const trials = Array.from({ length: 500 }, () => {
      const hardness = Array.from({ length: 60 }, () => 10 * noise());
      const runs = [1, 2, 3, 4, 5].map((seed) => {
        const luck = 2 * noise();
        return runOf(
          seed,
          hardness.map((one) => 50 + one + luck + 5 * noise()),
        );
      });
      const [low, high] = scoreInterval(metric, runs)!.interval;
      return low < 50 && 50 < high;
    });
    const held = trials.filter(Boolean).length / trials.length;
    expect(held).toBeGreaterThan(0.94);
    expect(held).toBeLessThan(0.995);
  });
});
