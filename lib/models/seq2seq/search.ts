import type { SpecialTokens } from './architecture.ts';

/** A decoder in the middle of a batch. It starts with one empty hypothesis for each source. */
export interface Stepper {
  /** Called between steps. Goes on with the hypotheses `parents`: equally many, in order, for each of `sources`. */
  rearrange(parents: readonly number[], sources: readonly number[]): void;
  /** Appends a token to each hypothesis, and gives the best one to follow it. */
  best(ids: readonly number[]): number[];
  /** The same with up to `count` candidates for each, best first: [hypotheses, candidates]. */
  likeliest(ids: readonly number[], count: number): { ids: number[]; logProbabilities: ArrayLike<number> };
}

export interface SearchSettings {
  tokens: SpecialTokens;
  beams: number;
  maxNewTokens: number;
}

export interface Generated {
  /** Without the start token; with the opening and end tokens where they were written. */
  ids: number[];
  /** `length` also when the end token was forced on a model that would have gone on. */
  stopReason: 'end' | 'length';
}

/** The token that must be written as number `length`, whatever the model prefers. */
export function forcedToken(length: number, { tokens, maxNewTokens }: SearchSettings): number | undefined {
  if (tokens.forcesEnd && length === maxNewTokens) return tokens.end;
  return length === 1 ? tokens.opening : undefined;
}
