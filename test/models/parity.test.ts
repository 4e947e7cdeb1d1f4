import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import {
  compareDecoding,
  compareGradients,
  compareSteps,
  expectedOf,
  hasNoEffect,
} from '../../bench/parity.ts';
import { split } from '../../lib/engine/parameters.ts';
import { relativeBucket } from '../../lib/models/families/t5/t5.ts';
import { rateAt } from '../../lib/models/schedules.ts';
import {
  ENGINE,
  largestDifference,
  modelFixture,
  openModel,
  RECIPE,
  testBackend,
  TINY_DECODERS,
  TINY_MODELS,
  weightsOf,
} from '../support/models.ts';

const TOLERANCE = 1e-4;

function expectAgreement(differences: Record<string, number>) {
  for (const [name, difference] of Object.entries(differences))
    expect(difference, name).toBeLessThan(TOLERANCE);
}

/** Each costs XLA many compilations, and the Qwens have no op that Llama lacks. */
const decoders = TINY_DECODERS.filter(
  (name) => ENGINE !== 'xla' || process.env.VERBALAB_TEST_ALL || !name.includes('qwen'),
);

describe.each([...TINY_MODELS, ...decoders].map((name) => [name, ENGINE] as const))(
  '%s on %s',
  (name, engine) => {
    const { parameters, norms, recipe, decoded } = expectedOf(name);

    test('logits, loss and every gradient agree', async () => {
      const differences = await compareGradients(await testBackend(engine), name);
      expectAgreement(differences);
      expect(Object.keys(differences).sort()).toEqual(['logits', 'loss', ...parameters].sort());
    });

    test.each([1, 3])('the weights agree after three clipped Adam steps, each in %i parts', async (parts) => {
      expectAgreement(await compareSteps(await testBackend(engine), name, parts));
      expect(Math.min(...norms)).toBeGreaterThan(recipe.clipNorm + TOLERANCE);
    });

    test('greedy and beam search give the same ids', async () => {
      const differing = await compareDecoding(await testBackend(engine), name);
      expect(Object.values(differing), JSON.stringify(differing)).toEqual(decoded.map(() => 0));
    });
  },
);

const recipes = JSON.parse(readFileSync(modelFixture('recipes.json'), 'utf8'));

/** Against evenly spaced values of each tensor. */
function sampledDifferences(found: Map<string, Float32Array>, expected: Record<string, number[]>) {
  return Object.fromEntries(
    Object.entries(expected).map(([name, samples]) => {
      const values = found.get(name)!;
      const picked = samples.map(
        (_, at) => values[Math.floor((at * (values.length - 1)) / (samples.length - 1))]!,
      );
      return [name, largestDifference(picked, samples)];
    }),
  );
}

test.each([
  ['tiny-mt5', 2],
  ['tiny-bart', 1],
])(
  `%s on ${ENGINE} follows the Trainer's decay, schedule and smoothing, in %i parts`,
  async (name, parts) => {
    const { recipe, losses, norms, gradients, weights, plainLoss } = recipes.trained[name];
    const pairs = expectedOf(name).batches[0]!;
    const verbalizer = await openModel(name, { recipe: { ...recipe, measuresLoss: true } });
    const { model } = verbalizer.network;
    const feeds = model.feeds(pairs, 1 / pairs.flatMap(({ target }) => target).length, [0, 0]);
    const found = model.session.run(feeds, model.optimizer.gradients).flatMap((whole, index) => {
      const stored = model.parameters.trained[index]!;
      return split(whole as Float32Array, stored).map(
        (values, part) => [stored.parts[part]!.name, values] as const,
      );
    });
    expectAgreement(sampledDifferences(new Map(found), gradients));

    const training = verbalizer.network.startTraining(pairs);
    const steps = losses.map((_, step) => training.step(step, parts).wait());
    const comparable = Object.entries(weights).filter(([weight]) => !hasNoEffect(weight));
    expectAgreement({
      losses: largestDifference(
        steps.map(({ loss }) => loss),
        losses,
      ),
      norms: largestDifference(
        steps.map(({ gradientNorm }) => gradientNorm),
        norms,
      ),
      plainLoss: Math.abs(model.meanLoss(pairs, parts) - plainLoss),
      ...sampledDifferences(weightsOf(verbalizer), Object.fromEntries(comparable)),
    });
  },
);

test("each schedule gives transformers' rates, but for a warm-up that is a step ahead", () => {
  expect(recipes.schedules).toHaveLength(9);
  for (const { rates, ...settings } of recipes.schedules) {
    const { warmupSteps } = settings;
    const recipe = { ...RECIPE, ...settings, learningRate: 1 };
    const expected = rates.map((rate, step) => (step < warmupSteps ? rate + 1 / warmupSteps : rate));
    const found = rates.map((_, step) => rateAt(step, rates.length, recipe));
    expect(largestDifference(found, expected)).toBeLessThan(1e-12);
  }
});

test("T5's position buckets agree at its real size", () => {
  const expected = JSON.parse(readFileSync(modelFixture('t5-buckets.json'), 'utf8'));
  for (const stack of ['encoder', 'decoder'] as const) {
    const buckets = Array.from({ length: 401 }, (_, at) => relativeBucket(at - 200, stack, 32, 128));
    expect(buckets).toEqual(expected[stack]);
  }
});
