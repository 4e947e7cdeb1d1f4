import type { Dropout } from './dropout.ts';
import { differentiable, type Tensor } from './graph.ts';
import type { Grid } from './grid.ts';
import * as op from './ops.ts';

export interface AttentionSettings {
  /** Multiplies the scores. */
  scale: number;
  dropoutRate: number;
}

export interface PackedAttention extends AttentionSettings {
  dropout: Dropout;
  /** Added to the scores, [rows, heads or 1, queries, keys]. It hides keys and may hold a position bias. */
  bias: Tensor;
  /** [rows, 1, queries, 1]: 1 for a slot that holds a query, else 0. */
  occupied: Tensor;
}

const scaled = (x: Tensor, factor: Tensor | number | null): Tensor =>
  factor === null || factor === 1 ? x : op.multiply(x, factor);

/** Each is [rows, groups, length, head width]. */
export type KeysAndValues<Part = Tensor> = readonly [keys: Part, values: Part];

/** Sees [rows, any heads, length, n] as having `heads` heads, so that the queries of a group are one head's. */
function withHeads(x: Tensor, heads: number): Tensor {
  return x.shape[1] === heads ? x : op.reshape(x, [op.sizeAlong(x, 0), heads, -1, op.sizeAlong(x, 3)]);
}

/** [rows, heads, queries, keys] */
export function attentionWeights(queries: Tensor, keys: Tensor, bias: Tensor, scale: number): Tensor {
  const scores = op.batchMatMul(withHeads(queries, keys.shape[1]!), keys, { transposeB: true });
  return op.softmax(op.add(scaled(withHeads(scores, queries.shape[1]!), scale), bias));
}

interface GridAttention {
  output: Tensor;
  backward: (dOutput: Tensor) => Record<'queries' | 'keys' | 'values' | 'bias', Tensor>;
}

function attend(queries: Tensor, keys: Tensor, values: Tensor, settings: PackedAttention): GridAttention {
  const byHead = (x: Tensor): Tensor => withHeads(x, queries.shape[1]!);
  const byGroup = (x: Tensor): Tensor => withHeads(x, keys.shape[1]!);
  const weights = attentionWeights(queries, keys, settings.bias, settings.scale);
  const kept = scaled(weights, settings.dropout.mask(weights, settings.dropoutRate));
  return {
    output: byHead(op.batchMatMul(byGroup(kept), values)),
    backward(dSlots) {
      // Zeroing the rows of empty slots keeps whatever sits there out of every gradient.
      const dOutput = byGroup(op.multiply(dSlots, settings.occupied));
      const weighted = op.multiply(byHead(op.batchMatMul(dOutput, values, { transposeB: true })), kept);
      const dBias = op.subtract(weighted, op.multiply(weights, op.sum(weighted, [3], true)));
      const dScores = byGroup(scaled(dBias, settings.scale));
      return {
        queries: byHead(op.batchMatMul(dScores, keys)),
        keys: op.batchMatMul(dScores, byGroup(queries), { transposeA: true }),
        values: op.batchMatMul(byGroup(kept), dOutput, { transposeA: true }),
        bias: dBias,
      };
    },
  };
}

/** `projected` is [tokens, queries ‖ keys ‖ values]. The `earlier` keys come before a row's own. */
export function selfAttention(
  projected: Tensor,
  grids: Record<'queries' | 'keys', Grid>,
  settings: PackedAttention,
  earlier?: KeysAndValues,
): Tensor {
  const [heads, groups] = [grids.queries.heads.count, grids.keys.heads.count];
  const own = [heads, heads + groups].map((first) => grids.keys.spread(projected, first));
  const [keys, values] = own.map((part, index) => (earlier ? op.concat([earlier[index]!, part], 2) : part));
  const { output, backward } = attend(grids.queries.spread(projected), keys!, values!, settings);
  return differentiable(grids.queries.collect(output), (dy) => {
    const d = backward(grids.queries.spread(dy));
    const lengths = earlier && [earlier[0], own[0]!].map((part) => op.sizeAlong(part, 2));
    const pieces = [d.keys, d.values].map((gradient) =>
      lengths ? op.cut(gradient, 2, lengths) : [gradient],
    );
    const ofOwn = pieces.map((piece) => grids.keys.collect(piece.at(-1)!));
    return [
      [projected, op.concat([grids.queries.collect(d.queries), ...ofOwn], 1)],
      [settings.bias, d.bias],
      ...(earlier ?? []).map((part, index): [Tensor, Tensor] => [part, pieces[index]![0]!]),
    ];
  });
}

/** `memory` is [source tokens, keys ‖ values]. */
export function crossAttention(
  queries: Tensor,
  memory: Tensor,
  { target, source }: { target: Grid; source: Grid },
  settings: PackedAttention,
): Tensor {
  const part = (index: number): Tensor => source.spread(memory, index * source.heads.count);
  const { output, backward } = attend(target.spread(queries), part(0), part(1), settings);
  return differentiable(target.collect(output), (dy) => {
    const d = backward(target.spread(dy));
    return [
      [queries, target.collect(d.queries)],
      [memory, op.concat([source.collect(d.keys), source.collect(d.values)], 1)],
    ];
  });
}

/**
 * Adds a learned bias to `mask`, [rows, 1, queries, keys]. `table` is [2 · reach + 1, heads], and `distances` is
 * [queries, keys].
 */
export function withPositionBias(
  mask: Tensor,
  table: Tensor,
  distances: Tensor,
  reach: number,
  heads: number,
): Tensor {
  const entries = op.add(op.minimum(op.maximum(distances, -reach), reach), reach);
  const bias = op.transpose(op.gather(table, entries), [2, 0, 1]);
  return differentiable(op.add(mask, bias), (dy) => {
    const values = op.reshape(op.transpose(op.sum(dy, [0]), [1, 2, 0]), [-1, heads]);
    return [[table, { rows: entries, values }]];
  });
}
