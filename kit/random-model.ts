// Speed needs only weights of the right shape. A kit brings each tensor's mean and spread, and the node draws the rest.
import { existsSync } from 'node:fs';
import { cp, mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { NamedShape } from '../lib/engine/parameters.ts';
import { sizeOf } from '../lib/engine/shape.ts';
import { CHAT_FILES, type ModelFiles, requiredFile, weightFiles } from '../lib/models/checkpoints/files.ts';
import { readSafetensors, writeSafetensors } from '../lib/models/checkpoints/safetensors.ts';
import { seededRandom } from '../lib/platform/random.ts';

const OUTLINE_FILE = 'outline.json';

interface Outline extends NamedShape {
  mean: number;
  deviation: number;
}

export async function writeOutline(files: ModelFiles, folder: string): Promise<void> {
  await mkdir(folder, { recursive: true });
  for (const file of ['config.json', 'tokenizer.json'])
    await cp(await requiredFile(files, file), join(folder, file), { dereference: true });
  for (const file of CHAT_FILES) {
    const path = await files.fetch(file);
    if (path) await cp(path, join(folder, file), { dereference: true });
  }
  const weights = await readSafetensors(await weightFiles(files));
  const outline = weights.names.map((name): Outline => {
    const values = weights.read(name);
    let [sum, squares] = [0, 0];
    for (let at = 0; at < values.length; at++) {
      sum += values[at]!;
      squares += values[at]! ** 2;
    }
    const mean = sum / values.length;
    return {
      name,
      shape: weights.shape(name)!,
      mean,
      deviation: Math.sqrt(Math.max(0, squares / values.length - mean ** 2)),
    };
  });
  await writeFile(join(folder, OUTLINE_FILE), JSON.stringify(outline));
}

function* drawn(outline: readonly Outline[]): Generator<Float32Array> {
  for (const { name, shape, mean, deviation } of outline) {
    const [random, values] = [seededRandom('weights', name), new Float32Array(sizeOf(shape))];
    for (let at = 0; at < values.length; at++)
      values[at] = mean + deviation * Math.sqrt(12) * (random() - 0.5);
    yield values;
  }
}

/** Makes a model folder, unless it is there. */
export async function drawModel(outlineFolder: string, folder: string): Promise<void> {
  if (existsSync(folder)) return;
  const partial = `${folder}.partial`;
  await cp(outlineFolder, partial, { recursive: true });
  const outline = JSON.parse(await readFile(join(outlineFolder, OUTLINE_FILE), 'utf8')) as Outline[];
  await writeSafetensors(join(partial, 'model.safetensors'), outline, drawn(outline));
  await rename(partial, folder);
}
