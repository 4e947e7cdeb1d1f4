// The tiny models beside Python transformers, whose results test/oracle/tiny_models.py has stored. The tests and the
// kit both judge by these differences.
import { readFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Recipe, settingsOf } from '../lib/domain/spec.ts';
import type { Backend } from '../lib/engine/backend.ts';
import { split, type Weights } from '../lib/engine/parameters.ts';
import { folderFiles, type ModelFiles } from '../lib/models/checkpoints/files.ts';
import { readSafetensors } from '../lib/models/checkpoints/safetensors.ts';
import type { OpenOptions } from '../lib/models/family.ts';
import { withAdapter } from '../lib/models/pretrained/adapter.ts';
import { type Checkpoint, readCheckpoint, withDropout } from '../lib/models/pretrained/checkpoint.ts';
import { readConfig } from '../lib/models/pretrained/config.ts';
import { PretrainedVerbalizer } from '../lib/models/pretrained/verbalizer.ts';
import { openPrompting } from '../lib/models/prompts/open.ts';
import type { GenerationSettings } from '../lib/models/seq2seq/network.ts';
import type { Pair } from '../lib/models/seq2seq/objective.ts';
import { packagePath } from '../lib/platform/paths.ts';

export const TINY_MODELS = ['tiny-t5', 'tiny-flan-t5', 'tiny-bart', 'tiny-mt5'];
export const TINY_DECODERS = ['tiny-gpt2', 'tiny-llama', 'tiny-qwen2', 'tiny-qwen3'];

export const TOLERANCE = 1e-4;

export const RECIPE: Recipe = {
  ...settingsOf({}, ['recipe']),
  epochs: 1,
  batchSize: 8,
  learningRate: 1e-3,
  warmupSteps: 0,
  clipNorm: 5,
};

export interface Expected {
  recipe: Partial<Recipe> & Pick<Recipe, 'clipNorm'>;
  batches: Pair[][];
  losses: number[];
  norms: number[];
  parameters: string[];
  sources: number[][];
  decoded: (GenerationSettings & { ids: number[][] })[];
}

/** The largest difference of each thing compared, by its name. */
export type Differences = Record<string, number>;

export interface OpenSettings {
  dropout?: boolean;
  recipe?: Partial<OpenOptions['recipe']>;
}

export const modelFixture = (...parts: string[]): string =>
  packagePath('test', 'fixtures', 'models', ...parts);

export const expectedOf = (name: string): Expected =>
  JSON.parse(readFileSync(modelFixture(`${name}.expected.json`), 'utf8')) as Expected;

const tensorsOf = (name: string): Promise<Weights> =>
  readSafetensors([modelFixture(`${name}.expected.safetensors`)]);

export function withConfig(checkpoint: Checkpoint, changes: object): Checkpoint {
  const { blueprint } = readConfig({ ...JSON.parse(checkpoint.configText), ...changes }, 'the model');
  return { ...checkpoint, blueprint };
}

export async function openOn(
  backend: Backend,
  model: string | ModelFiles,
  { dropout = true, recipe }: OpenSettings = {},
): Promise<PretrainedVerbalizer> {
  const checkpoint = await readCheckpoint(
    typeof model === 'string' ? folderFiles(modelFixture(model)) : model,
  );
  const whole = { ...RECIPE, ...recipe };
  const adapted = whole.adapter === 'lora' ? withAdapter(checkpoint, whole.loraRank, whole) : checkpoint;
  const prompting = await openPrompting({ recipe: whole }, checkpoint);
  const opened = withDropout(adapted, dropout ? whole.dropout : 0);
  return new PretrainedVerbalizer(backend, opened, whole, undefined, prompting);
}

/** NaN where either holds one. */
export function largestDifference(a: ArrayLike<number>, b: ArrayLike<number>): number {
  if (a.length !== b.length) throw new Error(`${a.length} values against ${b.length}`);
  let largest = 0;
  for (let index = 0; index < a.length; index++) largest = Math.max(largest, Math.abs(a[index]! - b[index]!));
  return largest;
}

export function weightsOf({ network: { model } }: PretrainedVerbalizer): Map<string, Float32Array> {
  const values = [...model.weights.values(model.session)];
  return new Map(model.weights.shapes.map(({ name }, index) => [name, values[index]!]));
}

/** The logits, the loss and each weight's gradient. */
export async function compareGradients(backend: Backend, name: string): Promise<Differences> {
  const [{ batches, losses }, tensors] = [expectedOf(name), await tensorsOf(name)];
  const { objective, model } = (await openOn(backend, name, { dropout: false })).network;
  const tokens = batches[0]!.flatMap(({ target }) => target).length;
  const fetches = [objective.logits, objective.loss, ...model.optimizer.gradients];
  const [logits, loss, ...gradients] = model.session.run(
    model.feeds(batches[0]!, 1 / tokens, [0, 0]),
    fetches,
  );
  const differences: Differences = {
    // Any further rows are padding.
    logits: largestDifference(
      logits!.subarray(0, tokens * objective.logits.shape[1]!),
      tensors.read('logits'),
    ),
    loss: Math.abs(loss![0]! - losses[0]!),
  };
  for (const [index, stored] of model.parameters.trained.entries()) {
    for (const [part, gradient] of split(gradients[index] as Float32Array, stored).entries()) {
      const weight = stored.parts[part]!.name;
      differences[weight] = largestDifference(gradient, tensors.read(`gradient/${weight}`));
    }
  }
  return differences;
}

/**
 * A key's bias that is not turned by its position moves all of a query's scores alike. Its gradient is rounding noise,
 * which Adam scales up to a full step.
 */
export const hasNoEffect = (name: string): boolean => /(coder\..*k_proj|c_attn)\.bias$/.test(name);

/** The losses and norms of three clipped Adam steps, and the weights after them. */
export async function compareSteps(
  backend: Backend,
  name: string,
  parts: number,
  precision = RECIPE.precision,
): Promise<Differences> {
  const [{ batches, losses, norms, parameters, recipe }, tensors] = [expectedOf(name), await tensorsOf(name)];
  const verbalizer = await openOn(backend, name, { dropout: false, recipe: { precision } });
  const { model } = verbalizer.network;
  model.plan(batches, parts);
  // All are started before one is waited for, as a trainer starts them.
  const steps = batches
    .map((batch, step) => model.step(batch, parts, step, { ...RECIPE, ...recipe }))
    .map((step) => step.wait());
  const weights = weightsOf(verbalizer);
  const compared = parameters.filter((weight) => !hasNoEffect(weight));
  return {
    losses: largestDifference(
      steps.map(({ loss }) => loss),
      losses,
    ),
    norms: largestDifference(
      steps.map(({ gradientNorm }) => gradientNorm),
      norms,
    ),
    ...Object.fromEntries(
      compared.map((weight) => [
        weight,
        largestDifference(weights.get(weight)!, tensors.read(`trained/${weight}`)),
      ]),
    ),
  };
}

/** For each of the decoding settings, how many outputs have other ids. */
export async function compareDecoding(backend: Backend, name: string): Promise<Differences> {
  const { sources, decoded } = expectedOf(name);
  const { network } = await openOn(backend, name);
  return Object.fromEntries(
    decoded.map(({ ids, ...settings }) => {
      const outputs = network.generate(sources, settings);
      return [
        JSON.stringify({ ...settings, stops: settings.stops && [...settings.stops].length }),
        ids.filter((own, row) => own.join() !== outputs[row]?.ids.join()).length,
      ];
    }),
  );
}

/** Six steps, shared out among `backends`. Each but the first starts from a checkpoint of the one before it. */
export async function trainInLegs(
  backends: readonly Backend[],
  dropout: boolean,
): Promise<Record<'losses' | 'weights', number[]>> {
  const folder = await mkdtemp(join(tmpdir(), 'verbalab-checkpoint-'));
  const pairs = expectedOf('tiny-t5').batches.flat();
  const losses: number[] = [];
  let weights: number[] = [];
  try {
    for (const backend of backends) {
      const verbalizer = await openOn(backend, 'tiny-t5', { dropout, recipe: { epochs: 6 } });
      const training = verbalizer.network.startTraining(pairs);
      if (losses.length > 0) await training.loadCheckpoint(folder);
      const steps = Array.from({ length: 6 / backends.length }, (_, step) =>
        training.step(losses.length + step, 1),
      );
      losses.push(...steps.map((step) => step.wait().loss));
      await training.saveCheckpoint(folder);
      weights = [...weightsOf(verbalizer).values()].flatMap((values) => [...values]);
    }
  } finally {
    await rm(folder, { recursive: true });
  }
  return { losses, weights };
}
