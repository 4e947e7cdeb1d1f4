import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openOn } from '../../bench/parity.ts';
import { openRnn } from '../../lib/models/families/rnn/network.ts';
import { openTransformer } from '../../lib/models/families/transformer/network.ts';
import { openVogue } from '../../lib/models/families/vogue/network.ts';
import { anyPretrained } from '../../lib/models/pretrained/index.ts';
import { isStartOfLongerRuns, noam, rateAt } from '../../lib/models/schedules.ts';
import { cudaProblems } from '../support/cuda.ts';
import { modelFixture, openModel, RECIPE, sampleExamples, testBackend } from '../support/models.ts';
import { openOptions, scratchFolders } from './families/support.ts';

const newFolder = scratchFolders();
const all = sampleExamples('answer').map((example, index) => ({
  ...example,
  subject: 'it',
  relation: `r${index % 9}`,
}));
const examples = all.slice(0, 8);
const heldOut = all.slice(8, 19);

const SIZE = { width: 8, heads: 2, layers: 1, feedForward: 8, dropout: 0.1 };
const bartFolder = newFolder();
await (await openModel('tiny-bart')).save(bartFolder);
const SYSTEMS = {
  bart: (options) => anyPretrained.open({ ...options, weightsFolder: bartFolder }),
  rnn: (options) => openRnn(options, { embedding: 4, hidden: 4, layers: 1, dropout: 0.1 }),
  transformer: (options) => openTransformer(options, { ...SIZE, positions: 'learned' }),
  vogue: (options) => openVogue(options, undefined, { ...SIZE, positions: 'sinusoidal' }),
};

function weightsOf({ network: { model } }) {
  const values = [...model.weights.values(model.session)];
  return Object.fromEntries(model.weights.shapes.map(({ name }, index) => [name, values[index]]));
}

describe.each(Object.entries(SYSTEMS))('%s', (name, open) => {
  async function start(recipe) {
    const verbalizer = await open(openOptions(name, { batchSize: 16, epochs: 4, ...recipe }));
    const training = verbalizer.startTraining(examples);
    const run = (...steps: number[]) => steps.map((step) => training.step(step, 1).wait().loss);
    return { verbalizer, training, run };
  }

  test('a tuned run keeps its bits through measuring, putting weights back and resuming', async () => {
    const recipe = { weightDecay: 0.5, schedule: 'cosine', labelSmoothing: 0.1, dropout: 0.3 };
    const [whole, broken] = [await start(recipe), await start({ ...recipe, measuresLoss: true })];
    const [folder, file] = [newFolder(), join(newFolder(), 'best.safetensors')];
    const losses = broken.run(0, 1);
    const measured = broken.verbalizer.meanLoss(heldOut, 1);
    expect(broken.verbalizer.meanLoss(heldOut, 5)).toBeCloseTo(measured, 4);
    await broken.training.saveWeights(file);
    await broken.training.saveCheckpoint(folder);
    broken.run(2, 3);
    expect(broken.verbalizer.meanLoss(heldOut, 1)).not.toBe(measured);
    await broken.training.loadWeights(file);
    expect(broken.verbalizer.meanLoss(heldOut, 1)).toBe(measured);
    await broken.training.loadCheckpoint(folder);
    expect([...losses, ...broken.run(2, 3)]).toEqual(whole.run(0, 1, 2, 3));
    expect(weightsOf(broken.verbalizer)).toEqual(weightsOf(whole.verbalizer));
    expect(cudaProblems(broken.verbalizer.network.model.parameters.graph)).toEqual([]);
  });

  test('each setting acts, and the measured loss has neither dropout nor smoothing', async () => {
    const bare = await start({ dropout: 0 });
    const before = weightsOf(bare.verbalizer);
    const [loss] = bare.run(0);
    const [smoothed] = (await start({ dropout: 0, labelSmoothing: 0.5 })).run(0);
    const dropping = await start({ labelSmoothing: 0.5, measuresLoss: true });
    expect(dropping.verbalizer.meanLoss(examples, 1)).toBeCloseTo(loss, 4);
    expect(smoothed).not.toBeCloseTo(loss, 4);
    expect(dropping.run(0)[0]).not.toBeCloseTo(smoothed, 4);

    const decaying = await start({ dropout: 0, weightDecay: 100 });
    decaying.run(0);
    const [decayed, kept] = [weightsOf(decaying.verbalizer), weightsOf(bare.verbalizer)];
    for (const [weight, values] of Object.entries(before)) {
      const share = /bias$|norm|^positions$/.test(weight) ? 0 : 100 * RECIPE.learningRate;
      const errors = values.map((value, at) =>
        Math.abs(kept[weight][at] - share * value - decayed[weight][at]),
      );
      expect(Math.max(...errors), weight).toBeLessThan(1e-6);
    }
  });
});

test("a saved config.json says the recipe's dropout, and otherwise the checkpoint's", async () => {
  const configOf = (folder: string) => JSON.parse(readFileSync(join(folder, 'config.json'), 'utf8'));
  const rates = {
    'tiny-t5': { dropout_rate: 0.25 },
    'tiny-bart': { dropout: 0.25, attention_dropout: 0.25, activation_dropout: 0.25 },
  };
  for (const [name, expected] of Object.entries(rates)) {
    const folder = newFolder();
    await (await openModel(name, { recipe: { dropout: 0.25 } })).save(folder);
    expect(configOf(folder)).toMatchObject(expected);
  }
  expect(configOf(bartFolder).dropout).toBe(configOf(modelFixture('tiny-bart')).dropout);
});

test('a token that the output layer lacks does not count in the measured loss', async () => {
  const recipe = { outputVocabulary: 'training', measuresLoss: true } as const;
  const { network } = await openModel('tiny-t5', { recipe });
  network.startTraining([{ source: [5, 1], target: [6, 1] }]);
  const lossOf = (...target: number[]) => network.model.meanLoss([{ source: [5, 1], target }], 1);
  expect(lossOf(6, 7)).toBeCloseTo(lossOf(6), 5);
});

describe('a shorter run', () => {
  test("has a longer one's rates just where that is said", () => {
    for (const schedule of [null, 'constant', 'linear', 'cosine'] as const) {
      const recipe = { ...RECIPE, schedule, warmupSteps: 2 };
      const [short, long] = [5, 9].map((steps) =>
        [0, 1, 2, 3, 4].map((step) => rateAt(step, steps, recipe, noam)),
      );
      expect(short!.join() === long!.join()).toBe(isStartOfLongerRuns(recipe));
      expect(short![4]! < RECIPE.learningRate).toBe(schedule !== 'constant');
    }
  });

  test('is padded as a longer one is, and only to shapes that were compiled beforehand', async () => {
    const backend = await testBackend('tensorflow');
    // The long ones seldom meet in a batch.
    const pairs = Array.from({ length: 24 }, (_, at) => ({
      source: Array(at < 4 ? 40 : 2).fill(5),
      target: [6, 1],
    }));
    async function shapesOf(epochs: number) {
      const { network } = await openOn({ ...backend, compiles: true }, 'tiny-t5', {
        recipe: { epochs, batchSize: 4 },
      });
      const training = network.startTraining(pairs);
      const shapes: string[] = [];
      const note = (feeds) => void shapes.push(feeds.map(([, value]) => value.shape).join(' '));
      Object.assign(network.model.optimizer, {
        prepare: (_, feeds) => note(feeds),
        step: (_, [feeds]) => ({ finished: !note(feeds) }),
      });
      for (const compile of training.programs(1)) compile();
      const compiled = shapes.splice(0);
      for (let step = 0; step < epochs * training.stepsPerEpoch; step++) training.step(step, 1);
      expect(new Set(shapes)).toEqual(new Set(compiled));
      return shapes;
    }
    const longest = await shapesOf(60);
    expect(new Set(longest).size).toBeGreaterThan(new Set(longest.slice(0, 60)).size);
    for (const epochs of [1, 11, 41]) expect(await shapesOf(epochs)).toEqual(longest.slice(0, 6 * epochs));
  });
});
