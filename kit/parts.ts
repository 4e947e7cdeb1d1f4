// The tasks of each part.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { modelFixture, TINY_DECODERS, TINY_MODELS } from '../bench/parity.ts';
import { parseSweep } from '../lib/domain/sweep.ts';
import type { DeviceKind } from '../lib/engine/runtime/engines.ts';
import { trainerEnvironment } from '../lib/engine/runtime/environment.ts';
import { PORTABLE_ENGINE } from '../lib/engine/runtime/portable.ts';
import { readSweepFile } from '../lib/planning/sweep-file.ts';
import { InvalidInputError, messageOf } from '../lib/platform/errors.ts';
import { packagePath } from '../lib/platform/paths.ts';
import type { BenchmarkModels, Manifest } from './manifest.ts';
import { drawModel } from './random-model.ts';
import { runScript, type Task, writeJson } from './tasks.ts';

export interface Place {
  manifest: Manifest;
  device: DeviceKind;
  /** The unpacked weights. */
  large: string;
  /** What lasts from one call to the next: for this kit, and for this part on this kind of device. */
  kitState: string;
  partState: string;
  /** Where the part leaves its archive. */
  archive: string;
}

export const CLI = packagePath('dist', 'apps', 'cli', 'main.js');

/** Takes up what an earlier call left of it. The archive holds what there is, also when time has run out. */
function sweepTask(
  sweep: object,
  home: string,
  { manifest, partState, archive }: Place,
  flags: string[] = [],
): Task {
  const env = { ...process.env, VERBALAB_HOME: home };
  const verbalab = (args: string[], stop?: AbortSignal): Promise<unknown> =>
    runScript([CLI, ...args], env, stop);
  return async (stop) => {
    const file = join(partState, 'sweep.json');
    await writeJson(file, sweep);
    for (const { name, split, file: rows } of manifest.uploads)
      await verbalab(['datasets', 'upload', '--', name, split, packagePath('uploads', rows)], stop);
    const { id } = (await verbalab(['run', file, '--detach', '--json'], stop)) as { id: string };
    try {
      return await verbalab(['watch', id, ...flags, '--json'], stop);
    } finally {
      await verbalab(['archive', 'export', id, archive, '--force']);
    }
  };
}

export function parityTasks(place: Place): Record<string, Task> {
  const check = (name: string): [string, Task] => {
    const env = trainerEnvironment({ engine: PORTABLE_ENGINE, precision: name });
    return [
      name,
      (stop) => runScript([packagePath('dist', 'kit', 'parity.js'), place.device, name], env, stop),
    ];
  };
  const base = {
    model: modelFixture('tiny-t5'),
    dataset: 'sample',
    epochs: 10,
    learningRate: 0.01,
    maxNewTokens: 40,
  };
  return {
    ...Object.fromEntries([...TINY_MODELS, ...TINY_DECODERS, 'resuming', 'tf32', 'bf16'].map(check)),
    sweep: sweepTask({ name: 'kit-parity', base }, place.partState, place),
  };
}

/** The most telling first. PyTorch's compiler takes minutes, so the races against it come late. */
const BENCHMARKS = {
  step: 'masked --against stock',
  decoding: 'decoding --no-ctranslate',
  cell: 'cell',
  lora: 'lora',
  prompted: 'prompted',
  'step-tf32': 'masked --against stock --precision tf32',
  'step-bf16': 'masked --against stock --precision bf16',
  'cell-tf32': 'cell --precision tf32',
  best: 'masked --against tuned',
  'best-bf16': 'masked --against tuned --precision bf16',
  unmasked: 'unmasked --against stock',
  sharing: 'sharing',
};

const OF_LANGUAGE_MODELS = ['lora', 'prompted'];

export function benchmarkTasks(
  { manifest, device, kitState, archive }: Place,
  packed: Partial<BenchmarkModels>,
): Record<string, Task> {
  const { benchmark } = manifest;
  if (!benchmark) throw new InvalidInputError('this kit was packed with --no-benchmark');
  const task =
    (name: string, args: string): Task =>
    async (stop) => {
      const kind = OF_LANGUAGE_MODELS.includes(name) ? 'languageModel' : 'model';
      const model = packed[kind] ?? join(kitState, `random-${benchmark[kind]}`);
      if (!packed[kind]) await drawModel(packagePath('outline', kind), model);
      const flag = kind === 'model' ? '--model' : '--language-model';
      const where = device === 'gpu' ? ['--device', 'cuda'] : ['--rehearsal', '--rounds', '1'];
      const leaves = name === 'cell' ? ['--archive', archive] : [];
      const script = packagePath('dist', 'bench', 'main.js');
      return runScript(
        [script, ...args.split(' '), flag, model, ...where, ...leaves, '--json'],
        process.env,
        stop,
      );
    };
  return Object.fromEntries(Object.entries(BENCHMARKS).map(([name, args]) => [name, task(name, args)]));
}

/** A model's folder is named as it was where the kit was packed. */
export async function readSweep(file: string, { modelFolders }: Manifest, large: string): Promise<object> {
  if (!existsSync(file)) throw new InvalidInputError(`there is no sweep file ${file}`);
  try {
    const moved = (_: string, value: unknown): unknown =>
      typeof value === 'string' && Object.hasOwn(modelFolders, value)
        ? join(large, 'models', modelFolders[value]!)
        : value;
    return JSON.parse(JSON.stringify(parseSweep(readSweepFile(await readFile(file)))), moved) as object;
  } catch (error) {
    throw new InvalidInputError(`${file} is not a valid sweep: ${messageOf(error)}`);
  }
}

/** All sweeps share one store, so that they share their trainings. */
export const sweepTasks = (sweep: object, place: Place, slots: number): Record<string, Task> => ({
  sweep: sweepTask(sweep, place.kitState, place, ['--slots', String(slots)]),
});
