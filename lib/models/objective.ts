import type { Feeds } from '../engine/backend.ts';
import type { Tensor } from '../engine/graph.ts';
import type { Room } from '../engine/room.ts';
import type { OpenOptions } from './family.ts';

/** Makes a batch's feeds. `seed` is for dropout. */
export type Feeder = (share: number, seed: readonly [number, number]) => Feeds;

/** A loss in a graph, and how examples are fed to it. */
export interface Objective<Example> {
  /** `share` times the sum over the fed examples' target tokens. */
  readonly loss: Tensor;
  tokens(example: Example): number;
  /** Asks `room` for every size of the batch. It runs for all batches before the first step, so the feeds come later. */
  layOut(examples: readonly Example[], room: Room): Feeder;
}

/** What a loss has only for the sake of training. */
export interface Regularizers {
  drops: boolean;
  smoothing: number;
}

/** `plain` has no regularizers. It doubles the forward graph, so it exists only where it was asked for. */
export interface Objectives<Kind> {
  trained: Kind;
  plain: Kind | null;
}

export function objectivesFor<Kind>(
  { labelSmoothing, measuresLoss }: OpenOptions['recipe'],
  define: (regularizers: Regularizers) => Kind,
): Objectives<Kind> {
  return {
    trained: define({ drops: true, smoothing: labelSmoothing ?? 0 }),
    plain: measuresLoss ? define({ drops: false, smoothing: 0 }) : null,
  };
}
