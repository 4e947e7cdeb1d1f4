import type { Tensor } from '../../engine/graph.ts';
import type { Heads } from '../../engine/grid.ts';
import type { OutputLayer } from '../../engine/loss.ts';
import type { TargetView, View } from '../../engine/view.ts';
import { InvalidInputError } from '../../platform/errors.ts';

export interface SpecialTokens {
  /** The decoder's first input, where no prompt gives it one. */
  start: number;
  end: number;
  /** Further tokens that end an output as `end` does. */
  stops?: readonly number[];
  /** Opens every source and target, and is forced as the first output. */
  opening?: number;
  /** Whether an output that reaches its cap spends its last token on `end`. */
  forcesEnd: boolean;
}

/** What a checkpoint's config says of its sequences. */
export interface SequenceRules {
  tokens: SpecialTokens;
  /** The longest sequence that it has positions for. In a decoder alone, a source and its target share them. */
  maxLength: number;
}

export interface EncoderDecoder {
  heads: Heads;
  /** For each decoder layer, what its cross-attention reads: [source tokens, keys ‖ values]. */
  encode(source: View): Tensor[];
  /** [target tokens, width], ready for the output layer. */
  decode(target: TargetView): Tensor;
  output(): OutputLayer;
}

/** It reads a source as the start of its target. */
export interface DecoderOnly {
  heads: Heads;
  /** How many attend, each once. */
  layers: number;
  /** [tokens, width], ready for the output layer. */
  decode(text: View): Tensor;
  output(): OutputLayer;
}

/** Layers over [tokens, width]. Batches, gradients and caches are not their concern. */
export type Layers = EncoderDecoder | DecoderOnly;

export type Architecture<Kind extends Layers = Layers> = Kind & SequenceRules;

/** Past its last position, a decoder alone would give wrong numbers and no error. */
export function checkPrompt(length: number, following: number, maxLength: number): void {
  if (length === 0) throw new InvalidInputError('a prompt is empty, so the model has nothing to continue');
  if (length + following <= maxLength) return;
  throw new InvalidInputError(
    `a prompt of ${length} tokens and ${following} more do not fit the model's ${maxLength} positions`,
  );
}
