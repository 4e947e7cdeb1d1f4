// LoRA (Hu et al. 2021): a frozen matrix W acts as W + scale·B·A, with thin matrices A and B that are trained.
import { differentiable, type Shape, type Tensor } from './graph.ts';
import * as op from './ops.ts';

/** What is trained in place of a model's own weights. Its tensors have the names that peft gives them. */
export interface Adapter {
  rank: number;
  scale: number;
  /** The rows that are trained all the same, for each table that has any. */
  rows: ReadonlyMap<string, readonly number[]>;
  read(name: string, shape: Shape): Float32Array;
}

export const ADAPTER_PREFIX = 'base_model.model.';
export const ADAPTER_SUFFIXES = {
  down: '.lora_A.weight',
  up: '.lora_B.weight',
  rows: '.token_adapter.trainable_tokens_delta',
} as const;

export function adapterName(module: string, part: keyof typeof ADAPTER_SUFFIXES): string {
  return ADAPTER_PREFIX + module + ADAPTER_SUFFIXES[part];
}

/**
 * The B matrices of joined projections, [all their outputs, rank], scaled and laid along a diagonal, so that one
 * product gives each projection's outputs from its own A's.
 */
export function alongDiagonal(ups: Tensor, outputs: readonly number[], scale: number): Tensor {
  const { graph } = ups;
  const [count, rank] = [outputs.length, ups.shape[1]!];
  if (count === 1) return differentiable(op.multiply(ups, scale), (dy) => [[ups, op.multiply(dy, scale)]]);
  const data = Float32Array.from(
    outputs.flatMap((size, owner) =>
      Array.from({ length: size * count }, (_, at) => (at % count === owner ? scale : 0)),
    ),
  );
  const blocks = graph.constant({ shape: [ups.shape[0]!, count, 1], data });
  const spread = op.reshape(op.multiply(op.reshape(ups, [-1, 1, rank]), blocks), [-1, count * rank]);
  return differentiable(spread, (dy) => [
    [ups, op.sum(op.multiply(op.reshape(dy, [-1, count, rank]), blocks), [1])],
  ]);
}
