// Makes stored weights that rest on a base into a folder that stands alone, as peft's `merge_and_unload` does.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { adapterName } from '../../engine/adapter.ts';
import type { Weights } from '../../engine/parameters.ts';
import { readManifest, writeManifest } from '../checkpoints/manifest.ts';
import { writeSafetensors } from '../checkpoints/safetensors.ts';
import { moduleOf } from './adapter.ts';
import { baseFiles, baseSchema } from './base.ts';
import { withDropout } from './checkpoint.ts';
import { ADAPTER_CONFIG, ADAPTER_WEIGHTS, type StoredAdapter } from './peft-files.ts';
import { readFolder, writeConfig } from './saved-folder.ts';

const restingSchema = z.looseObject({ base: baseSchema, tensors: z.array(z.string()) });

/** Adds `scale` times B·A to `matrix`, or to its transpose. */
function addProduct(
  matrix: Float32Array,
  [up, down]: [Float32Array, Float32Array],
  { rank, transposed }: StoredAdapter,
  scale: number,
): void {
  const [outputs, inputs] = [up.length / rank, down.length / rank];
  const [outputStride, inputStride] = transposed ? [1, outputs] : [inputs, 1];
  const row = new Float64Array(inputs);
  for (let output = 0; output < outputs; output++) {
    row.fill(0);
    for (let part = 0; part < rank; part++) {
      const factor = scale * up[output * rank + part]!;
      for (let input = 0; input < inputs; input++) row[input]! += factor * down[part * inputs + input]!;
    }
    for (let input = 0; input < inputs; input++)
      matrix[output * outputStride + input * inputStride]! += row[input]!;
  }
}

function merged(name: string, weights: Weights, stored: StoredAdapter | null): Float32Array {
  const matrix = weights.read(name);
  if (!stored) return matrix;
  const { rows, scale } = weights.adapter!;
  const read = (part: 'up' | 'down' | 'rows'): Float32Array =>
    stored.values.read(adapterName(moduleOf(name), part));
  const ids = rows.get(name);
  if (ids) {
    const [values, width] = [read('rows'), weights.shape(name)![1]!];
    ids.forEach((id, place) => matrix.set(values.subarray(place * width, (place + 1) * width), id * width));
  } else if (stored.values.shape(adapterName(moduleOf(name), 'up')))
    addProduct(matrix, [read('up'), read('down')], stored, scale);
  return matrix;
}

/** In place. It needs no engine, and holds one matrix at a time. False for a folder that already stands alone. */
export async function mergeWithBase(
  folder: string,
  dropout: number | null,
  report: (message: string) => void,
): Promise<boolean> {
  const found = await readManifest(folder);
  if (!found.base) return false;
  const { base, tensors, ...manifest } = restingSchema.parse(found);
  const { checkpoint, adapter } = await readFolder(folder, () => baseFiles(base, report));
  const { weights } = checkpoint;
  function* values(): Generator<Float32Array> {
    for (const name of tensors) yield merged(name, weights, adapter);
  }
  const shapes = tensors.map((name) => ({ name, shape: weights.shape(name)! }));
  await writeSafetensors(join(folder, 'model.safetensors'), shapes, values());
  await writeConfig(folder, withDropout(checkpoint, dropout));
  await writeManifest(folder, manifest);
  for (const file of [ADAPTER_CONFIG, ADAPTER_WEIGHTS]) await rm(join(folder, file), { force: true });
  return true;
}
