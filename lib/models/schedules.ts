import type { Recipe } from '../domain/spec.ts';

/** The learning rate of a step, counted from 0. */
export type Schedule = (step: number, recipe: Recipe) => number;

export const warmUpThenConstant: Schedule = (step, { learningRate, warmupSteps }) =>
  learningRate * Math.min(1, (step + 1) / Math.max(1, warmupSteps));

/** Rises to `learningRate` over the warm-up, then falls with the root of the step. */
export const noam: Schedule = (index, { learningRate, warmupSteps }) => {
  const progress = (index + 1) / warmupSteps;
  return warmupSteps === 0 ? learningRate : learningRate * Math.min(progress, progress ** -0.5);
};

/** The share of the rate that is left, when so much of the run after its warm-up is done. */
const DECAYS: Record<NonNullable<Recipe['schedule']>, (done: number) => number> = {
  constant: () => 1,
  linear: (done) => 1 - done,
  cosine: (done) => (1 + Math.cos(Math.PI * done)) / 2,
};

/** The rate of a step in a run of `steps`. Where the recipe names no schedule, it is the family's `own`. */
export function rateAt(step: number, steps: number, recipe: Recipe, own = warmUpThenConstant): number {
  const { schedule, warmupSteps } = recipe;
  if (!schedule) return own(step, recipe);
  const done = Math.max(0, step - warmupSteps) / Math.max(1, steps - warmupSteps);
  return warmUpThenConstant(step, recipe) * DECAYS[schedule](done);
}

/**
 * Whether more epochs would only add steps, and leave the bits of these as they are. Batches, dropout, padding and a
 * family's own schedule never depend on a run's length.
 */
export function isStartOfLongerRuns({ schedule }: Pick<Recipe, 'schedule'>): boolean {
  return !schedule || schedule === 'constant';
}
