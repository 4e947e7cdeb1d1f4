import { readFileSync } from 'node:fs';
import { openOn, type OpenSettings } from '../../bench/parity.ts';
import { readDataset } from '../../lib/datasets/readers/read.ts';
import { prepareTraining } from '../../lib/datasets/training.ts';
import type { Masking } from '../../lib/domain/spec.ts';
import { engineChoice, type EngineName, enginesFor, loadBackend } from '../../lib/engine/runtime/engines.ts';
import { trainerEnvironment } from '../../lib/engine/runtime/environment.ts';
import type { ModelFiles } from '../../lib/models/checkpoints/files.ts';
import { packagePath } from '../../lib/platform/paths.ts';

export {
  largestDifference,
  modelFixture,
  RECIPE,
  TINY_DECODERS,
  TINY_MODELS,
  weightsOf,
} from '../../bench/parity.ts';

/** The CPU, unless `npm run test:gpu` asks for the card. */
export const DEVICE = process.env.VERBALAB_TEST_GPU ? 'gpu' : 'cpu';

/** The one that a worker would take here; VERBALAB_ENGINE names the other. */
export const [ENGINE] = enginesFor(engineChoice(), DEVICE);

/** For the tests that run on each. XLA's plugins are pinned for one platform, and two engines do not share a card. */
export const hasBothEngines = DEVICE === 'cpu' && process.platform === 'linux' && process.arch === 'x64';
export const ENGINES: EngineName[] = hasBothEngines ? ['tensorflow', 'xla'] : [ENGINE];

export function examplesIn(path: string, masking: Masking) {
  const settings = { masking, trainFraction: 1, validationFraction: 0, seed: 1 };
  return prepareTraining(readDataset(readFileSync(path)).rows, settings).examples;
}

export const sampleExamples = (masking: Masking) =>
  examplesIn(packagePath('examples', 'data', 'sample', 'train.jsonl'), masking);

export function testBackend(engine = ENGINE) {
  Object.assign(process.env, trainerEnvironment({ engine }));
  return loadBackend(engine, DEVICE, { report() {} });
}

export async function openModel(
  model: string | ModelFiles,
  settings: OpenSettings & { engine?: EngineName } = {},
) {
  return openOn(await testBackend(settings.engine), model, settings);
}
