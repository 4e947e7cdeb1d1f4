import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { spell } from '../../lib/domain/marked-text.ts';
import { split } from '../../lib/engine/parameters.ts';
import { readSafetensors } from '../../lib/models/checkpoints/safetensors.ts';
import { anyPretrained } from '../../lib/models/pretrained/index.ts';
import { TextEncoder } from '../../lib/models/pretrained/text-encoder.ts';
import { batchSampler } from '../../lib/models/training.ts';
import { seededRandom } from '../../lib/platform/random.ts';
import {
  DEVICE,
  ENGINE,
  largestDifference,
  modelFixture,
  openModel,
  RECIPE,
  sampleExamples,
  testBackend,
  TINY_MODELS,
  weightsOf,
} from '../support/models.ts';

const root = mkdtempSync(join(tmpdir(), 'verbalab-training-'));
afterAll(() => rmSync(root, { recursive: true }));
const newFolder = () => mkdtempSync(join(root, 'folder-'));
const examples = sampleExamples('answer').slice(0, 20);

// mT5 has the layers of Flan-T5.
describe.each(TINY_MODELS.filter((name) => name !== 'tiny-mt5'))('%s', (name) => {
  test('with dropout on, the gradient matches a finite difference', async () => {
    const verbalizer = await openModel(name);
    const { model, objective } = verbalizer.network;
    const feeds = model.feeds(verbalizer.encoder.pairs(examples.slice(0, 4)), 0.01, [3, 4]);
    const gradients = model.session.run(feeds, model.optimizer.gradients);
    const byName = new Map(
      model.parameters.trained.flatMap((stored, index) =>
        split(gradients[index] as Float32Array, stored).map(
          (values, part) => [stored.parts[part]!.name, values] as const,
        ),
      ),
    );
    const norm = Math.sqrt(
      gradients.flatMap((values) => [...values]).reduce((sum, value) => sum + value ** 2, 0),
    );
    const start = weightsOf(verbalizer);
    const lossAt = (distance: number) => {
      const read = (weight: string) =>
        start.get(weight)!.map((value, at) => value + (distance * (byName.get(weight)?.[at] ?? 0)) / norm);
      model.weights.load(model.session, { shape: () => [], read });
      return model.session.run(feeds, [objective.loss])[0]![0]!;
    };
    // A longer step meets the loss's curvature under some masks, and a shorter one its rounding.
    expect((lossAt(5e-4) - lossAt(-5e-4)) / 1e-3 / norm).toBeCloseTo(1, 2);
  });

  // TensorFlow adds a GPU's embedding gradients in no fixed order.
  test.skipIf(DEVICE === 'gpu' && ENGINE === 'tensorflow')(
    'a run resumed from a checkpoint ends with the same bits',
    async () => {
      const [whole, resumed, folder] = [await openModel(name), await openModel(name), newFolder()];
      const [first, second] = [whole.startTraining(examples), resumed.startTraining(examples)];
      for (let step = 0; step < 8; step++) {
        if (step === 4) await first.saveCheckpoint(folder);
        first.step(step, 1).wait();
      }
      await second.loadCheckpoint(folder);
      for (let step = 4; step < 8; step++) second.step(step, 1).wait();
      expect(weightsOf(resumed)).toEqual(weightsOf(whole));
    },
  );

  test('markers take new rows, and the rows of old tokens stay as they were', async () => {
    const verbalizer = await openModel(name);
    const matrix = name === 'tiny-bart' ? 'model.shared.weight' : 'shared.weight';
    const stored = (await readSafetensors([modelFixture(name, 'model.safetensors')])).read(matrix);
    const { markerIds, size } = verbalizer.checkpoint.tokenizer;
    const loaded = weightsOf(verbalizer).get(matrix)!;
    expect(Object.values(markerIds)).toEqual([size - 4, size - 3, size - 2, size - 1]);
    expect(loaded.subarray(0, (size - 4) * 16)).toEqual(stored.subarray(0, (size - 4) * 16));
    expect(loaded.length).toBe(Math.max(stored.length, size * 16));
  });

  test.each(['full', 'training'] as const)(
    'with the %s vocabulary, it learns a long target whole and is saved whole',
    async (outputVocabulary) => {
      const recipe = { ...RECIPE, learningRate: 0.02, outputVocabulary };
      const verbalizer = await openModel(name, { dropout: false, recipe });
      const target = [
        'the quick brown fox jumps over a lazy dog, and then it says ',
        { marker: 'answer' as const },
        "'s name twice.",
      ];
      const example = { ...examples[0]!, target };
      expect(verbalizer.encoder.pairs([example])[0]!.target.length).toBeGreaterThan(40);
      const training = verbalizer.startTraining([example]);
      for (let step = 0; step < 300 && training.step(step, 1).wait().loss > 0.01; step++);
      const expected = [{ template: target, stopReason: 'end', damaged: false }];
      expect(verbalizer.decode([example], { beams: 1, maxNewTokens: 100 })).toEqual(expected);
      const [cut] = verbalizer.decode([example], { beams: 1, maxNewTokens: 19 });
      expect([cut!.stopReason, spell(target).startsWith(spell(cut!.template))]).toEqual(['length', true]);

      const weightsFolder = newFolder();
      await verbalizer.save(weightsFolder);
      const options = {
        model: name,
        revision: '',
        recipe,
        weightsFolder,
        backend: testBackend,
        report() {},
      };
      const reopened = await anyPretrained.open(options);
      expect(reopened.decode([example], { beams: 2, maxNewTokens: 100 })).toEqual(expected);
      const { outputIds } = JSON.parse(readFileSync(join(weightsFolder, 'verbalab.json'), 'utf8'));
      const { source, target: ids } = verbalizer.encoder.pairs([example])[0]!;
      expect(outputIds && new Set(outputIds)).toEqual(
        outputVocabulary === 'full' ? null : new Set([...source, ...ids]),
      );
    },
  );
});

test('a row that stands for no token is never decoded, even when it scores highest', async () => {
  const verbalizer = await openModel('tiny-flan-t5');
  const { model } = verbalizer.network;
  const { size } = verbalizer.checkpoint.tokenizer;
  const weights = weightsOf(verbalizer);
  const [head, random] = [weights.get('lm_head.weight')!, seededRandom('spare rows')];
  for (let at = size * 16; at < head.length; at++) head[at] = 100 * (random() - 0.5);
  model.weights.load(model.session, { shape: () => [], read: (name) => weights.get(name)! });
  for (const beams of [1, 3]) {
    const outputs = verbalizer.network.generate(verbalizer.encoder.sources(examples), {
      beams,
      maxNewTokens: 10,
    });
    expect(Math.max(...outputs.flatMap(({ ids }) => ids))).toBeLessThan(size);
  }
});

test('bf16 products change the loss, but only a little', async () => {
  const losses = [];
  for (const precision of ['fp32', 'bf16'] as const) {
    const training = (await openModel('tiny-t5', { recipe: { precision } })).startTraining(examples);
    losses.push([0, 1, 2].map((step) => training.step(step, 1).wait().loss));
  }
  expect(largestDifference(losses[0]!, losses[1]!)).toBeGreaterThan(0);
  expect(largestDifference(losses[0]!, losses[1]!)).toBeLessThan(0.02);
});

test('memory is flat over 200 steps and 5 checkpoints', async () => {
  const backend = await testBackend();
  const model = await openModel('tiny-t5', { recipe: { batchSize: 8, epochs: 10 } });
  const training = model.startTraining(sampleExamples('answer'));
  for (const compile of training.programs(1)) compile();
  const resident = [];
  const tensors = [];
  for (let step = 0; step < 200; step++) {
    training.step(step, 1).wait();
    if (step % 40 < 39) continue;
    await training.saveCheckpoint(newFolder());
    resident.push(process.memoryUsage.rss());
    tensors.push(backend.liveTensors());
  }
  expect(new Set(tensors).size).toBe(1);
  expect(resident[4]! - resident[1]!).toBeLessThan(50e6);
});

test('each epoch takes every example once, in an order that follows from the seed', () => {
  const epoch = (seed: number, first: number) =>
    [0, 1, 2].flatMap((step) => batchSampler(20, { ...RECIPE, seed })(first + step));
  expect(epoch(1, 3).sort((a, b) => a - b)).toEqual([...Array(20).keys()]);
  expect(epoch(1, 3)).toEqual(epoch(1, 3));
  expect(epoch(1, 3)).not.toEqual(epoch(1, 0));
  expect(epoch(1, 3)).not.toEqual(epoch(2, 3));
});

test('a text past the limit is cut, keeps its end token and is reported', async () => {
  const { checkpoint } = await openModel('tiny-bart');
  const reports: string[] = [];
  const [long] = new TextEncoder(checkpoint, (line) => reports.push(line)).sources([
    { source: ['so '.repeat(500)] },
    { source: ['so'] },
  ]);
  expect([long!.length, long![0], long!.at(-1)]).toEqual([128, 0, 2]);
  expect(reports).toEqual(['1 of 2 sources are cut to 128 tokens']);
});
