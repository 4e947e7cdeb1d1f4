import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { expectedOf, TOLERANCE } from '../../bench/parity.ts';
import { split } from '../../lib/engine/parameters.ts';
import { folderFiles } from '../../lib/models/checkpoints/files.ts';
import { folderRevision } from '../../lib/models/checkpoints/folders.ts';
import { readSafetensors } from '../../lib/models/checkpoints/safetensors.ts';
import { cudaProblems } from '../support/cuda.ts';
import {
  ENGINE,
  ENGINES,
  largestDifference,
  modelFixture,
  RECIPE,
  sampleExamples,
  weightsOf,
} from '../support/models.ts';
import { mergedCopy, openAsTrainer } from '../support/pretrained.ts';
import { askOracle, hasPython } from '../support/python.ts';
import { scratchFolders } from './families/support.ts';

const newFolder = scratchFolders();

const LORA = { adapter: 'lora', loraRank: 3, dropout: 0 } as const;
const DECODING = { beams: 1, maxNewTokens: 8 };

const openAdapted = (name: string, settings = {}) => openAsTrainer(name, { ...LORA, ...settings });

// Tied and untied output matrices, grown and spare rows, transposed matrices, and joined ones of unequal sizes.
const CASES = [
  ['tiny-t5', ENGINE],
  ['tiny-flan-t5', ENGINES.at(-1)],
  ['tiny-bart', ENGINE],
  ['tiny-gpt2', ENGINE],
  ['tiny-llama', ENGINES.at(-1)],
  ['tiny-qwen2', ENGINE],
] as const;

describe.skipIf(!hasPython)('an exported adapter, trained on', { timeout: 600_000 }, () => {
  const jobs = new Map<string, any>();
  const results = new Map<string, any>();

  beforeAll(async () => {
    for (const [name] of CASES) {
      const verbalizer = await openAdapted(name, { learningRate: 0.003 });
      const markers = Object.values(verbalizer.checkpoint.tokenizer.markerIds);
      const { batches: plain, recipe } = expectedOf(name);
      const batches = plain.map((pairs) =>
        pairs.map(({ source, target }) => ({
          source: [...markers.slice(1), ...source],
          target: [...markers.slice(0, 3), ...target],
        })),
      );
      // Until B has left 0, A has no gradient.
      verbalizer.network.startTraining(batches[2]).step(0, 1).wait();
      const adapter = newFolder();
      await verbalizer.save(adapter);
      const { decoderOnly = false } = verbalizer.checkpoint.blueprint;
      jobs.set(name, {
        adapter,
        merged: await mergedCopy(adapter, newFolder()),
        batches,
        recipe,
        decoderOnly,
      });
    }
    const answers = await askOracle('adapters.py', [...jobs.values()]);
    [...jobs.keys()].forEach((name, at) => results.set(name, answers[at]));
  }, 600_000);

  test.each(CASES)("has peft's losses, gradients and weights: %s on %s", async (name, engine) => {
    const [{ adapter, batches, recipe }, peft] = [jobs.get(name), results.get(name)];
    const verbalizer = await openAdapted(name, { engine, weightsFolder: adapter });
    const { model } = verbalizer.network;
    model.plan(batches, 1);
    const feeds = model.feeds(batches[0], 1 / batches[0].flatMap(({ target }) => target).length, [0, 0]);
    const gradients = model.session.run(feeds, model.optimizer.gradients).flatMap((whole, index) => {
      const stored = model.parameters.trained[index];
      return split(whole, stored).map((values, part) => [stored.parts[part].name, values]);
    });
    const steps = batches.map((batch, step) => model.step(batch, 1, step, { ...RECIPE, ...recipe }).wait());
    const [losses, norms] = ['loss', 'gradientNorm'].map((key) => steps.map((step) => step[key]));
    expect(largestDifference(losses, peft.losses)).toBeLessThan(TOLERANCE);
    expect(
      largestDifference(
        norms.map((norm, at) => norm / peft.norms[at]),
        [1, 1, 1],
      ),
    ).toBeLessThan(TOLERANCE);
    for (const [kind, found] of Object.entries({
      gradients: new Map<string, Float32Array>(gradients),
      weights: weightsOf(verbalizer),
    })) {
      expect([...found.keys()].sort()).toEqual(Object.keys(peft[kind]).sort());
      for (const [tensor, values] of found) {
        expect(largestDifference(values, peft[kind][tensor]), `${kind} of ${tensor}`).toBeLessThan(TOLERANCE);
        expect(
          values.some((value) => value !== 0),
          `${kind} of ${tensor}`,
        ).toBe(true);
      }
    }
    expect(peft.unmatched).toEqual([]);
    expect(peft.mergedLogitDifference).toBeLessThan(TOLERANCE);
  });
});

describe.each(['tiny-flan-t5', 'tiny-llama'])('%s with an adapter', (name) => {
  const examples = sampleExamples('answer').slice(0, 8);

  test('resumes with its bits, and stores nothing but the adapter', async () => {
    const start = async () => {
      const verbalizer = await openAdapted(name, { dropout: 0.2, epochs: 4, learningRate: 0.01 });
      const training = verbalizer.startTraining(examples);
      return {
        verbalizer,
        training,
        run: (...steps) => steps.map((step) => training.step(step, 1).wait().loss),
      };
    };
    const [whole, resumed] = [await start(), await start()];
    const [checkpoint, stored, best] = [newFolder(), newFolder(), join(newFolder(), 'best.safetensors')];
    whole.run(0, 1);
    await whole.training.saveCheckpoint(checkpoint);
    await whole.training.saveWeights(best);
    const early = whole.verbalizer.decode(examples, DECODING);
    await resumed.training.loadCheckpoint(checkpoint);
    expect(resumed.run(2, 3)).toEqual(whole.run(2, 3));
    expect(weightsOf(resumed.verbalizer)).toEqual(weightsOf(whole.verbalizer));
    const late = whole.verbalizer.decode(examples, DECODING);
    expect(late).not.toEqual(early);
    await resumed.training.loadWeights(best);
    expect(resumed.verbalizer.decode(examples, DECODING)).toEqual(early);

    await whole.verbalizer.save(stored);
    expect(readdirSync(stored).filter((file) => file.endsWith('.safetensors'))).toEqual([
      'adapter_model.safetensors',
    ]);
    for (const file of [
      best,
      join(checkpoint, 'training.safetensors'),
      join(stored, 'adapter_model.safetensors'),
    ]) {
      const { names } = await readSafetensors([file]);
      expect(names.filter((tensor) => !/lora_[AB]|trainable_tokens/.test(tensor))).toEqual([]);
    }
    expect(JSON.parse(readFileSync(join(stored, 'verbalab.json'), 'utf8')).base).toEqual({
      name: modelFixture(name),
      revision: await folderRevision(folderFiles(modelFixture(name))),
    });
    for (const weightsFolder of [stored, await mergedCopy(stored, newFolder())])
      expect((await openAdapted(name, { weightsFolder })).decode(examples, DECODING)).toEqual(late);
  });

  test("computes no frozen weight's gradient, and runs on a card", async () => {
    const { parameters, optimizer } = (await openAdapted(name)).network.model;
    const [needed, open] = [new Set(), optimizer.gradients.map(({ node }) => node)];
    for (const node of open) {
      if (needed.has(node)) continue;
      needed.add(node);
      open.push(...node.inputs.map((input) => input.node));
    }
    // A weight's gradient is the product that sums over tokens. An adapter's has a side of at most three ranks.
    const sums = [...needed].filter(({ op, attributes }) => op === 'matMul' && attributes.transposeA);
    expect(sums.length).toBeGreaterThanOrEqual(parameters.trained.length - 1);
    for (const { inputs } of sums)
      expect(Math.min(...inputs.map(({ shape }) => shape[1]))).toBeLessThanOrEqual(3 * LORA.loraRank);
    expect(optimizer.adam.firstMoments).toHaveLength(parameters.trained.length);
    expect(cudaProblems(parameters.graph)).toEqual([]);
  });
});

test('an adapter starts as its model, from its seed, also with a restricted output', async () => {
  const examples = sampleExamples('answer').slice(0, 8);
  const firstStep = async (recipe) => {
    const verbalizer = await openAdapted('tiny-t5', { outputVocabulary: 'training', ...recipe });
    return verbalizer.startTraining(examples).step(0, 1).wait();
  };
  const [full, first, second] = [
    await firstStep({ adapter: 'none' }),
    await firstStep({}),
    await firstStep({ seed: 2 }),
  ];
  for (const { loss } of [first, second]) expect(loss).toBeCloseTo(full.loss, 5);
  expect(first.gradientNorm).not.toBeCloseTo(second.gradientNorm, 3);
});
