// `adapter: lora` on a checkpoint: every linear layer but the output layer is adapted, as by peft's "all-linear".
import { type Adapter, ADAPTER_SUFFIXES, adapterName } from '../../engine/adapter.ts';
import type { Weights } from '../../engine/parameters.ts';
import { sizeOf } from '../../engine/shape.ts';
import { InvalidInputError } from '../../platform/errors.ts';
import { seededRandom } from '../../platform/random.ts';
import type { Checkpoint } from './checkpoint.ts';

/** The same at every rank, so that the best learning rate hardly depends on the rank (Hu et al. 2021). */
export const LORA_ALPHA = 32;

export const HEAD = 'lm_head';
const HEAD_BIAS = 'final_logits_bias';

/** At this alpha the best rate is about ten times that of full fine-tuning (Schulman 2025, "LoRA Without Regret"). */
export function loraLearningRate(ofFullFineTuning: number): number {
  return Math.min(Number((10 * ofFullFineTuning).toPrecision(6)), 1e-3);
}

export const moduleOf = (tensor: string): string => tensor.replace(/\.weight$/, '');

/** The rows of the added tokens, which mean nothing until they are trained. */
function newRows({ blueprint, tokenizer, weights }: Checkpoint): Map<string, number[]> {
  const ids = tokenizer.newMarkers.map((marker) => tokenizer.markerIds[marker]);
  if (ids.length === 0) return new Map();
  const rows = new Map([[blueprint.embeddings, ids]]);
  // In another order, or peft takes an output matrix of its own for a copy of the embeddings, and ties their rows.
  if (weights.shape(`${HEAD}.weight`)) rows.set(`${HEAD}.weight`, ids.toReversed());
  return rows;
}

/** As peft starts them: A at random and B at 0, so that the model starts as it was. */
function firstValues(weights: Weights, rows: Adapter['rows'], seed: number): Adapter['read'] {
  return (name, shape) => {
    const values = new Float32Array(sizeOf(shape));
    const width = shape[1]!;
    if (name.endsWith(ADAPTER_SUFFIXES.down)) {
      const random = seededRandom(seed, 'adapter', name);
      return values.map(() => (2 * random() - 1) / Math.sqrt(width));
    }
    for (const [table, ids] of rows) {
      if (name !== adapterName(moduleOf(table), 'rows')) continue;
      const matrix = weights.read(table);
      ids.forEach((id, place) => values.set(matrix.subarray(id * width, (id + 1) * width), place * width));
    }
    return values;
  };
}

function storedValues(stored: Weights): Adapter['read'] {
  return (name, shape) => {
    if (stored.shape(name)?.join() === shape.join()) return stored.read(name);
    throw new InvalidInputError(
      `the adapter is not of this model: it holds no ${name} of ${shape.join(' × ')}`,
    );
  };
}

/** Frozen, with a new adapter or the one that was `stored`. */
export function withAdapter(
  checkpoint: Checkpoint,
  rank: number,
  start: { seed: number } | { stored: Weights },
): Checkpoint {
  const { weights, blueprint } = checkpoint;
  const rows = newRows(checkpoint);
  const read = 'stored' in start ? storedValues(start.stored) : firstValues(weights, rows, start.seed);
  return {
    ...checkpoint,
    weights: {
      shape: (name) => weights.shape(name),
      read(name) {
        const values = weights.read(name);
        // An adapter cannot hold this bias, and transformers gives a new token none.
        if (name === HEAD_BIAS) for (const id of rows.get(blueprint.embeddings) ?? []) values[id] = 0;
        return values;
      },
      adapter: { rank, scale: LORA_ALPHA / rank, rows, read },
    },
  };
}
