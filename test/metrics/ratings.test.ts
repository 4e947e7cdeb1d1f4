import { describe, expect, it } from 'vitest';
import { agreementOf } from '../../lib/metrics/agreement.ts';
import { COEFFICIENT_NAMES, correlate, correlateClustered } from '../../lib/metrics/correlation.ts';
import { type Random, seededRandom } from '../../lib/platform/random.ts';
import { askOracle, hasPython } from '../support/python.ts';

const times = <Value>(count: number, make: (at: number) => Value) =>
  Array.from({ length: count }, (_, at) => make(at));

const normal = (random: Random) => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());

const given = (units: (number | null)[][]) => units.map((unit) => unit.filter((value) => value !== null));

const closeTo = (values: number[]) => values.map((value) => expect.closeTo(value, 9));

it.runIf(hasPython)('alpha equals that of krippendorff, and the correlations those of scipy', async () => {
  const random = seededRandom('ratings');
  // From two coarse steps with many ties to steps so fine that few values repeat.
  const stepOf = (at: number) => [2, 1, 0.5, 0.125][at % 4]!;
  const rounded = (value: number, at: number) => Math.round(value / stepOf(at)) * stepOf(at);
  const studies = times(16, (at) =>
    times(12 + 3 * at, () => {
      const truth = normal(random);
      return times(2 + (at % 5), () => (random() < 0.3 ? null : rounded(truth + normal(random), at)));
    }),
  );
  const samples = times(8, (at) =>
    times(20 + 30 * at, (place) => {
      const x = normal(random);
      return {
        x: rounded(x, at >> 1),
        y: rounded((at - 3) * x * 0.3 + normal(random), at),
        cluster: place % 11,
      };
    }),
  );
  const { alphas, correlations } = await askOracle('ratings.py', { studies, samples });

  studies.forEach((units, at) => {
    const { interval, ordinal } = agreementOf(given(units));
    expect([interval, ordinal]).toEqual(closeTo([alphas[at].interval, alphas[at].ordinal]));
  });
  samples.forEach((points, at) => {
    const [plain, clustered, expected] = [correlate(points)!, correlateClustered(points)!, correlations[at]];
    expect(plain.pearson.interval).toEqual(closeTo(expected.fisher));
    for (const name of COEFFICIENT_NAMES) {
      expect([plain[name].value, clustered[name].value]).toEqual(
        closeTo(times(2, () => expected.values[name])),
      );
      expect(clustered[name].interval).toEqual(closeTo(expected.jackknife[name]));
    }
  });
});

describe('alpha', () => {
  it('counts only what several have rated, and is not defined without a difference', () => {
    expect(agreementOf([[1, 1], [5, 5, 5], [3], []])).toEqual({ units: 2, interval: 1, ordinal: 1 });
    expect(agreementOf([[4, 4], [4, 4], [1]])).toEqual({ units: 2, interval: null, ordinal: null });
    expect(agreementOf([[1], [2]])).toEqual({ units: 0, interval: null, ordinal: null });
  });
});

describe('a correlation', () => {
  const line = (ys: number[]) => ys.map((y, x) => ({ x, y, cluster: x }));

  it('is none where a side has one value, and has no interval where it is perfect or of few points', () => {
    expect(correlate(line([0.1, 0.1, 0.1]))).toBeNull();
    expect(correlate(line([6, 5, 4, 3, 2, 1]))!.kendall).toEqual({ value: -1 });
    expect(correlate(line([1, 3, 2]))!.pearson).toEqual({ value: expect.closeTo(0.5, 12) });
    expect(correlateClustered(line([1, 3, 2, 4]))!.spearman).toEqual({ value: expect.closeTo(0.8, 12) });
  });

  it('has intervals that hold the truth as often as they say, where outputs of one row are alike', () => {
    const random = seededRandom('coverage');
    const TRIALS = 300;
    // x and y share half their variance, and most of each belongs to the row.
    const truth = { pearson: 0.5, spearman: (6 / Math.PI) * Math.asin(0.25), kendall: 1 / 3 };
    const held = { pearson: 0, spearman: 0, kendall: 0, naive: 0 };
    const holds = ([low, high]: number[], value: number) => Number(low! <= value && value <= high!);
    for (let trial = 0; trial < TRIALS; trial++) {
      const points = times(30, (cluster) => {
        const ofRow = times(3, () => 2 * normal(random));
        return times(4, () => {
          const [both, x, y] = ofRow.map((part) => part + normal(random));
          return { x: both! + x!, y: both! + y!, cluster };
        });
      }).flat();
      const found = correlateClustered(points)!;
      for (const name of COEFFICIENT_NAMES) held[name] += holds(found[name].interval!, truth[name]);
      held.naive += holds(correlate(points)!.pearson.interval!, truth.pearson);
    }
    for (const name of COEFFICIENT_NAMES) expect(Math.abs(held[name] / TRIALS - 0.95)).toBeLessThan(0.035);
    expect(held.naive / TRIALS).toBeLessThan(0.85);
  });
});
